#' Predict curves at any node and any x
#'
#' `pgp_ancestors()` reconstructs the curve of every ancestor, in ape's order.
#' `predict()` does the same for the nodes that you choose. Those may be
#' ancestors, tips that were measured with gaps or noise, or tips that were
#' never measured. Each estimate uses all the data, and comes with a band.
#'
#' A pointwise band holds the true curve at any one x with the probability
#' `level`. A simultaneous band holds the whole curve, at all the x that you
#' asked for, with that probability. Use a simultaneous band for a claim about a
#' curve's shape, and [pgp_draws()] for a feature such as its peak. The width of
#' a simultaneous band comes from 1,000 random draws, so call [set.seed()] to
#' repeat it exactly.
#'
#' Bands include the uncertainty of the mean curve and, by default, that of the
#' estimated parameters. The estimate itself always uses the parameters' best
#' values.
#'
#' With `derivative = 1` you get the curve's slope along x. It is the slope of a
#' cubic spline through the curve, so there is none beyond the ends of the data.
#' Its band also comes from 1,000 draws. It includes the error of the spline,
#' which is large near the ends of a coarse grid.
#'
#' @param object,fit A `pgp_fit`.
#' @param nodes The nodes: ape's node numbers; labels; a list in which each
#'   element is a vector of tips and stands for their most recent common
#'   ancestor; or `NULL` for every tip.
#' @param x A numeric vector of positions, which may lie outside the data, or
#'   `NULL` for those of the data. If the taxa have their own x, over 200 in
#'   all, `NULL` is 200 evenly spaced positions.
#' @param type A string. `"curve"` is the curve that the node really had,
#'   `"heritable"` leaves out its `specific` part, and `"observation"` adds
#'   measurement error, and a new individual's own term if the model has one.
#' @param level A number between 0 and 1: the probability of the band.
#' @param band A string: `"pointwise"` or `"simultaneous"`.
#' @param parameter_uncertainty `TRUE` or `FALSE`: whether bands include the
#'   uncertainty of the estimated parameters.
#' @param newdata A data frame of covariates, or `NULL`. It has one row for all
#'   the nodes, a row for each in order, or rows named as those of `data` are.
#'   Covariates that neither it nor the fit holds are reconstructed on the tree:
#'   see [pgp_effects()]. With `nodes = NULL`, rows that name no node are
#'   typical taxa: each is a new taxon with those covariates and no relative on
#'   the tree. Its band holds such a taxon's curve; for that of the mean curve,
#'   see [pgp_groups()]. A covariate that varies within taxa is at its average
#'   unless it is given, and a study's curve is added only if it is named.
#' @param scale A string: `"response"` for the scale of the data, or `"link"`
#'   for the latent curve. They differ only under some [families].
#' @param derivative A number: 0 for the curve, or 1 for its slope along x, in
#'   units of y for each unit of x.
#' @param ... For `pgp_ancestors()`, arguments of `predict()`. Otherwise unused.
#' @return A list of class `pgp_prediction`, with [plot()][plot.pgp_prediction]
#'   and [as.data.frame()][as.data.frame.pgp_prediction] methods:
#'
#'   * `mean`, `sd`, `lower` and `upper`: matrices with a row for each node and
#'     a column for each x, both in the order asked. A tip's row is named by its
#'     label, and an ancestor's by its number.
#'   * `node`, `label` and `x`: the rows' node numbers and labels, and the
#'     columns' positions.
#'   * `channel`: where the curves have channels, that of each column. Channels
#'     stand side by side, so `x` repeats.
#' @examples
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree)
#'
#' pgp_ancestors(fit)
#' ancestor <- predict(fit, nodes = list(c("t1", "t2")), band = "simultaneous")
#' head(as.data.frame(ancestor))
#' @rawNamespace S3method(predict,pgp_components,predict.pgp_fit)
#' @export
predict.pgp_fit <- function(
  object,
  nodes = NULL,
  x = NULL,
  type = c("curve", "heritable", "observation"),
  level = 0.95,
  band = c("pointwise", "simultaneous"),
  parameter_uncertainty = TRUE,
  newdata = NULL,
  scale = c("response", "link"),
  derivative = 0,
  ...
) {
  check_dots_empty(...)
  scale <- check_scale(scale)
  check_level(level)
  band <- check_choice(band, c("pointwise", "simultaneous"))
  if (asks_typical(object, nodes, newdata)) {
    return(predict_typical(
      object,
      newdata,
      x,
      type,
      level,
      band,
      parameter_uncertainty,
      scale = scale,
      derivative = derivative
    ))
  }
  if (needs_whole_curves(object, x, scale, derivative)) {
    return(predict_from_whole(as.list(environment())))
  }
  request <- local_request(
    object,
    nodes,
    x,
    type,
    parameter_uncertainty,
    newdata
  )
  bands <- with_band(request_bands(request, level), band, request, level)
  prediction <- new_prediction(bands, request, level, band)
  reported_bands(prediction, object, scale)
}

#' @rdname predict.pgp_fit
#' @export
pgp_ancestors <- function(fit, nodes = NULL, ...) {
  fit <- opened(fit)
  if (!is.list(fit) || !"tree" %in% names(fit)) {
    abort_argument("fit", "made by pgp_fit()", fit)
  }
  check_has_tree(fit, "ancestors")
  stats::predict(fit, nodes = nodes %||% internal_nodes(fit$tree), ...)
}

# What is asked of a member about some nodes, until the calling function
# returns. request_bands(), request_drawer() and standard_draws() answer it.
local_request <- function(member, ...) {
  UseMethod("local_request")
}

#' @export
local_request.pgp_fit <- function(member, ...) {
  with_engine(new_request(member, ...), parent.frame())
}

with_engine <- function(request, frame) {
  request$engine <- local_engine(request$problem, frame)
  structure(request, class = "fit_request")
}

# The engine sees each node once: `distinct`, of which `rows` gives the order
# asked.
new_request <- function(
  fit,
  nodes,
  x,
  type,
  parameter_uncertainty,
  newdata = NULL
) {
  problem <- fit_to_problem(fit)
  nodes <- resolve_nodes(nodes, problem$phylo)
  problem <- with_node_covariates(problem, nodes, newdata)
  if (length(problem$model$covariates$settled) > 0L) {
    check_optima_placed(fit)
  }
  x <- if (is.null(x)) default_positions(problem) else check_numbers(x)
  distinct <- unique(nodes)
  list(
    problem = problem,
    curves = problem$curves,
    nodes = nodes,
    distinct = distinct,
    rows = if (length(distinct) < length(nodes)) match(nodes, distinct),
    x = x,
    type = check_choice(type, c("curve", "heritable", "observation")),
    values = fit$values,
    mixture = if (check_flag(parameter_uncertainty)) {
      parameter_mixture(fit)
    } else {
      exactly(fit$values)
    }
  )
}

default_positions <- function(problem) {
  if (has_own_positions(problem)) {
    return(seq(problem$x[1L], max(problem$x), length.out = 200L))
  }
  unique(problem$curves$x)
}

# Pointwise bands, with a row for each distinct node.
request_bands <- function(request, level) {
  UseMethod("request_bands")
}

#' @export
request_bands.fit_request <- function(request, level) {
  bands <- engine_predict(
    request$engine,
    request$mixture,
    request$distinct,
    request$x,
    request$type,
    quantile = normal_reach(level),
    dimnames = band_names(request$problem, request$distinct, request$x)
  )
  widen_bands(bands, request, level)
}

band_names <- function(problem, nodes, x) {
  names <- unname(problem$phylo$tip.label)[nodes]
  names[is.na(names)] <- as.character(nodes[is.na(names)])
  list(names, column_names(problem, x))
}
