#' Methods for components
#'
#' These functions take the result of [pgp_components()] just as they take a
#' fit: [predict()][predict.pgp_fit], [pgp_ancestors()], [pgp_draws()],
#' [pgp_path()], [pgp_effects()], [pgp_groups()], [pgp_loo()],
#' [simulate()][simulate.pgp_fit], [pgp_check()] and [stats::update()].
#'
#' Bands include the uncertainty of the weights, of their parameters and of the
#' mean. They also include the variance that the basis leaves out, though the
#' part of it that is mere noise counts only towards `type = "observation"`.
#' Standard errors and `pgp_loo()` take the basis as known. Between the measured
#' positions the basis is interpolated by straight lines, and beyond them it is
#' constant.
#'
#' What the basis leaves out has no likelihood, so `logLik()`, `AIC()`,
#' `anova()` and `profile()` are errors. To use them on one component, give them
#' its element of `fits`.
#'
#' @param object,x A `pgp_components`.
#' @param level A number between 0 and 1: the probability of the intervals.
#' @param ... For `tidy()`, the arguments in [tidiers]. Otherwise unused.
#' @return
#' * `fitted()`, `residuals()`, `nobs()` and `augment()`: as for a fit. The
#'   fitted curves are the measured ones within the basis.
#' * `summary()`: a data frame with a row for each component: `sigma`, `mu`,
#'   `specific`, the `rate` \eqn{2 \sigma^2 / \mu} at which its weight gains
#'   variance, and `half_life` and `heritable_share` as in [summary.pgp_fit()].
#'   The share has an interval from `share_lower` to `share_upper`: see
#'   [pgp_components()].
#' * `coef()` and `vcov()`: the estimates, with names such as `sigma_1`, and
#'   their covariance matrix.
#' * `tidy()`: a data frame with a row for each `component` and estimate.
#' * `glance()`: one row, with `k`, `heritable` (how many components are),
#'   `explained`, `nobs`, `taxa` and `converged`.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(40)
#' x <- seq(0, 1, by = 0.05)
#' rates <- data.frame(sigma = c(2, 1), mu = c(3, 0.3), specific = 0.1)
#' curves <- pgp_simulate_components(tree, x, rbind(x, sin(pi * x)), rates)
#' fit <- pgp_components(curves, tree)
#'
#' tidy(fit)
#' pgp_loo(fit)
#' predict(fit, nodes = list(c("t1", "t2")), x = c(0.25, 0.5))
#' @aliases predict.pgp_components pgp_draws.pgp_components
#' @aliases pgp_loo.pgp_components simulate.pgp_components
#' @name components-methods
NULL

#' @export
print.pgp_components <- function(x, ...) {
  rotation <- c(
    likelihood = "separated by likelihood",
    ica = "by IPCA",
    pca = "by PCA"
  )
  writeLines(c(
    sprintf("Phylogenetic components, %s", rotation[[x$rotation]]),
    sprintf(
      "Data:  %s at %s",
      count_of(nrow(x$weights), "taxon", "taxa"),
      count_of(length(x$x), "position")
    ),
    sprintf(
      "Basis: %s, with %.1f%% of the variance",
      count_of(nrow(x$basis), "curve"),
      100 * x$explained
    ),
    ""
  ))
  table <- as.matrix(summary(x))
  colnames(table)[6:8] <- c("share", "2.5 %", "97.5 %")
  print_numbers(table)
  write_notes(component_notes(x))
  invisible(x)
}

# Among fewer than ten taxa, one may hold most of a weight's variance by chance.
note_lone_taxa <- function(weights) {
  shares <- prop.table(scale(weights, scale = FALSE)^2, 2L)
  lone <- which(shares > 0.85 & nrow(weights) >= 10L, arr.ind = TRUE)
  sprintf(
    paste(
      "Component %d is little but the departure of %s. Components set no",
      "outliers aside: pgp_outliers() on a pgp_fit() finds them."
    ),
    lone[, 2L],
    rownames(weights)[lone[, 1L]]
  )
}

component_notes <- function(fit) {
  note <- function(applies, text) {
    which <- which(vapply(fit$fits, applies, NA))
    if (length(which) > 0L) {
      sprintf(
        text,
        ngettext(length(which), "component", "components"),
        toString(which)
      )
    }
  }
  c(
    note_lone_taxa(fit$weights),
    sprintf(
      paste(
        "Components %s cannot be told apart: they evolve so alike that other",
        "mixtures of their curves fit as well."
      ),
      vapply(alike_components(fit), toString, "")
    ),
    note(
      function(part) part$values[["sigma"]] == 0,
      paste(
        "There is no clear heritable part in %s %s: relatives are no more",
        "alike than chance allows."
      )
    ),
    note(
      function(part) !is.null(part$notes$brownian),
      paste(
        "Brownian motion fits %s %s about as well, so only the rate",
        "2 sigma^2 / mu is well determined."
      )
    ),
    note(function(part) !part$converged, "The fit of %s %s did not converge.")
  )
}

#' @rdname components-methods
#' @export
summary.pgp_components <- function(object, level = 0.95, ...) {
  check_dots_empty(...)
  values <- object$parameters
  cbind(
    values,
    rate = 2 * values$sigma^2 / values$mu,
    half_life = log(2) * values$mu,
    share_table(object, level)
  )
}

#' @rdname components-methods
#' @export
coef.pgp_components <- function(object, ...) {
  parts <- unname(lapply(object$fits, stats::coef))
  values <- unlist(parts)
  names(values) <- paste0(
    names(values),
    "_",
    rep(seq_along(parts), lengths(parts))
  )
  values
}

#' @rdname components-methods
#' @export
vcov.pgp_components <- function(object, ...) {
  names <- names(stats::coef(object))
  blocks <- lapply(object$fits, stats::vcov)
  owner <- rep(seq_along(blocks), vapply(blocks, nrow, 0L))
  result <- matrix(
    0,
    length(names),
    length(names),
    dimnames = list(names, names)
  )
  result[outer(owner, owner, "==")] <- unlist(blocks)
  result
}

#' @export
confint.pgp_components <- function(object, parm = NULL, level = 0.95, ...) {
  stats::confint.default(object, check_parm(parm, object), check_level(level))
}

# The row and column of each measured point in a matrix of weights' rows by x.
component_cells <- function(fit) {
  curves <- fit$curves
  cbind(
    match(curves$taxa, rownames(fit$weights))[curves$taxon],
    match(curves$x, fit$x)[curves$column]
  )
}

# The measured points of the curves that have these weights.
assemble_points <- function(fit, weights) {
  request <- measured_request(fit)
  assemble_curves(request, request$distinct, weights)[component_cells(fit)]
}

# nolint start: object_name_linter. The generics are in other files.
#' @export
fitted_points.pgp_components <- function(result) {
  assemble_points(result, result$weights)
}

#' @export
mean_at_points.pgp_components <- function(member) {
  assemble_points(member, do.call(cbind, lapply(member$fits, mean_at_points)))
}

#' @export
draw_data.pgp_components <- function(object, nsim) {
  request <- measured_request(object)
  cells <- component_cells(object)
  sets <- lapply(object$fits, draw_data, nsim)
  lapply(seq_len(nsim), function(draw) {
    weights <- do.call(cbind, lapply(sets, function(set) set[[draw]]$y))
    y <- assemble_curves(request, request$distinct, weights) +
      draw_left_out(request, nrow(weights))
    replace(object$curves, "y", list(y[cells]))
  })
}
# nolint end

#' @rdname components-methods
#' @export
tidy.pgp_components <- function(x, ...) {
  do.call(
    rbind,
    lapply(seq_along(x$fits), function(component) {
      cbind(component, tidy(x$fits[[component]], ...))
    })
  )
}

#' @rdname components-methods
#' @export
glance.pgp_components <- function(x, ...) {
  data.frame(
    k = nrow(x$basis),
    heritable = sum(x$parameters$sigma > 0),
    explained = x$explained,
    nobs = nobs(x),
    taxa = nrow(x$weights),
    converged = all(vapply(x$fits, `[[`, NA, "converged"))
  )
}
