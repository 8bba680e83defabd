#' Check a fit by predicting each taxon from the others
#'
#' Leaves out one taxon's whole curve at a time, and predicts it from the rest.
#' If the model suits the data, about 95% of the readings lie inside their 95%
#' bands. The printed result gives three figures:
#'
#' * The **RMSE** is the root mean square error of the predictions, in the units
#'   of y.
#' * The **score** is the mean negative log predictive density. It rewards
#'   predictions that are both close and honest about their error. Lower is
#'   better, but it has meaning only beside another model's score on the same
#'   data.
#' * The **coverage** is the share of the readings that lie inside their bands.
#'   If it is far below 95%, the bands are too narrow: see [troubleshooting].
#'
#' The mean curve is estimated again without each taxon, but the parameters and
#' the learned covariance stay those of the full fit. So the figures are a
#' little kinder than they would be for a new taxon. [pgp_compare()] fits
#' everything again. Studies and other terms that vary within taxa are first
#' taken out of the readings. To check those too, hold out some readings and
#' predict them with [augment()][augment.pgp_result].
#'
#' @inheritParams predict.pgp_fit
#' @param fit A `pgp_fit`, or another [pgp_result].
#' @param object A `pgp_loo`.
#' @param ... Unused.
#' @return `pgp_loo()` returns a [prediction][predict.pgp_fit] of type
#'   `"observation"` and class `pgp_loo`, with a row for each measured taxon in
#'   the order of the curves. It has one more matrix, `observed`, which holds
#'   the first reading of each cell, or `NA`. A cell has no prediction if its
#'   taxon alone determines the mean there. If the taxa have their own x, over
#'   200 in all, each row holds only its own positions, and `x` is a matrix too.
#'
#'   `summary()` returns a data frame with the `rmse`, `coverage` and `score` of
#'   each taxon. Both it and `print()` count every replicate, and every outlier.
#' @examples
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree)
#'
#' loo <- pgp_loo(fit)
#' loo
#' head(summary(loo))
#' plot(loo)
#' @export
pgp_loo <- function(fit, ...) {
  UseMethod("pgp_loo")
}

#' @export
pgp_loo.default <- function(fit, ...) {
  abort_argument("fit", "made by pgp_fit()", fit)
}

#' @rdname pgp_loo
#' @rawNamespace S3method(pgp_loo,pgp_components,pgp_loo.pgp_fit)
#' @export
pgp_loo.pgp_fit <- function(
  fit,
  level = 0.95,
  parameter_uncertainty = TRUE,
  scale = c("response", "link"),
  ...
) {
  check_dots_empty(...)
  scale <- check_scale(scale)
  check_level(level)
  problem <- member_problem(fit)
  if (length(problem$measured) <= max(ncol(problem$design), 1L)) {
    abort("design", "Leaving a curve out needs at least two curves.")
  }
  check_no_sole_taxa(problem)
  loo <- leave_one_out(fit, level, parameter_uncertainty)
  reported_bands(loo, fit, scale)
}

# A member's prediction of each measured taxon from the others.
leave_one_out <- function(member, level, uncertain) {
  UseMethod("leave_one_out")
}

#' @export
leave_one_out.pgp_fit <- function(member, level, uncertain) {
  problem <- fit_to_problem(member)
  # Leaving out needs the tree route's rotation. On that route only two of the
  # sigma points ask for a new one.
  if (problem$route == "curve") {
    member <- with_problem(member, with_route(problem, "tree"))
  }
  nodes <- measured_nodes(problem)
  request <- new_request(member, nodes, problem$x, "observation", uncertain)
  request$curves <- adjusted_curves(problem)
  own <- has_own_positions(problem)
  loo <- if (own) loo_at_own_x(request, level) else loo_at_all_x(request, level)
  loo$removed <- problem$settings$removed
  loo
}

loo_at_all_x <- function(request, level) {
  problem <- request$problem
  curves <- request$curves
  bands <- engine_leave_one_out(
    local_engine(problem),
    request$mixture,
    quantile = normal_reach(level),
    dimnames = list(
      curves$taxa[problem$measured],
      column_names(problem, problem$x)
    )
  )
  cells <- point_cells(problem)
  if (!is.null(curves$se)) {
    known <- first_by_cell(curves$se, cells, 0 * bands$sd)
    bands$sd <- sqrt(bands$sd^2 + known^2)
  }
  if (!on_grid_route(problem) && problem$mean_basis != "smooth") {
    bands <- without_vast(bands, length(problem$x), level)
  }
  bands$observed <- first_by_cell(curves$y, cells, NA * bands$sd)
  new_prediction(bands, request, level, "pointwise", class = "pgp_loo")
}

# A column for each of all the taxa's x would be quadratic in the taxa. So each
# row holds its own, and `x` is a matrix too.
loo_at_own_x <- function(request, level) {
  problem <- request$problem
  curves <- request$curves
  at <- problem_points(problem)
  errors <- engine_point_errors(local_engine(problem), request$mixture)
  column <- own_columns(at$taxon, at$position)
  request$x <- seq_len(max(column))
  empty <- matrix(
    NA_real_,
    length(problem$measured),
    max(column) * channel_count(problem),
    dimnames = list(curves$taxa[problem$measured], NULL)
  )
  column <- channel_columns(curves, column, max(column))
  cells <- at$taxon + nrow(empty) * (column - 1)
  lay_out <- function(values) first_by_cell(values, cells, empty)
  y <- curves$y
  bands <- list(mean = lay_out(y - c(errors$mean)), sd = lay_out(c(errors$sd)))
  bands <- without_vast(bands, length(request$x), level)
  bands$observed <- lay_out(y)
  loo <- new_prediction(bands, request, level, "pointwise", class = "pgp_loo")
  loo$x <- lay_out(problem$x[at$position])
  loo
}

# The rank of each point's `x` among the distinct ones of its `row`.
own_columns <- function(row, x) {
  rank <- data.table::frank(list(row, x), ties.method = "dense")
  rank - cumsum(c(0L, tabulate(row[!duplicated(rank)])))[row]
}

# Where a taxon alone determines the mean the engine gives a vast variance,
# which stands for no prediction. Each channel has `width` columns.
without_vast <- function(bands, width, level) {
  channel <- (col(bands$sd) - 1L) %/% width
  typical <- tapply(bands$sd, channel, stats::median, na.rm = TRUE)
  bands$mean[which(bands$sd > 1e3 * c(typical[channel + 1L]))] <- NA
  new_bands(bands$mean, bands$sd + 0 * bands$mean, normal_reach(level))
}

# Puts `values` in those `cells` of `result`. Where a cell has several
# measurements it holds the first, since the bands are those of one measurement.
first_by_cell <- function(values, cells, result) {
  result[rev(cells)] <- rev(values)
  result
}

#' @rdname pgp_loo
#' @export
summary.pgp_loo <- function(object, ...) {
  check_dots_empty(...)
  points <- loo_points(object)
  taxa <- rownames(object$mean)
  by_taxon <- function(values) {
    as.vector(tapply(values, factor(points$row, seq_along(taxa)), mean))
  }
  data.frame(taxon = taxa, point_scores(points, by_taxon))
}

# The place in the matrices of each measurement.
loo_cells <- function(loo) {
  curves <- loo$curves
  row <- match(loo$curve_node, loo$node)[curves$taxon]
  column <- if (is.matrix(loo$x)) {
    own_columns(row, curves$x[curves$column])
  } else {
    match(curves$x, loo$x)[curves$column]
  }
  if (!is.null(loo$channel)) {
    column <- column - 1L + match(curves$channel, loo$channel)
  }
  row + (column - 1) * length(loo$node)
}

# Every measurement that has a prediction, or `all` of them, as
# held_out_points() gives it, with its `x` and the `row` of its taxon.
loo_points <- function(loo, all = FALSE) {
  curves <- loo$curves
  cell <- loo_cells(loo)
  latent <- loo[["latent"]]
  if (is.null(latent)) {
    latent <- list(mean = loo$mean[cell], sd = loo$sd[cell])
    if (!is.null(curves$se)) {
      # A cell's band holds the known error of its first measurement.
      own <- pmax(latent$sd^2 - curves$se[match(cell, cell)]^2, 0)
      latent$sd <- sqrt(own + curves$se^2)
    }
  }
  family <- latent$family
  points <- data.frame(
    row = as.integer((cell - 1) %% length(loo$node)) + 1L,
    x = curves$x[curves$column],
    held_out_points(
      family,
      family$curves %||% curves,
      latent$mean,
      latent$sd,
      loo$level
    )
  )
  lost <- !all & is.na(points$outside)
  if (any(lost)) points[!lost, ] else points
}

#' @export
print.pgp_loo <- function(x, ...) {
  all <- point_scores(loo_points(x))
  writeLines(c(
    sprintf(
      "%s, each predicted from the others.",
      count_of(nrow(x$mean), "taxon", "taxa")
    ),
    sprintf(
      "RMSE %s, score %s. The %s%% bands cover %.1f%% of the points.",
      format_number(all$rmse),
      format_number(all$score),
      format(100 * x$level),
      100 * all$coverage
    ),
    if (!is.null(x[["discounted"]])) {
      "These count the readings that the fit set aside: see pgp_outliers()."
    }
  ))
  invisible(x)
}
