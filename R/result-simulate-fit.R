#' Simulate new data from a fit
#'
#' Simulates other data sets that the fitted model might have produced, at the
#' same taxa and positions as yours, and about the same estimated mean curve.
#' Use them for a parametric bootstrap or a study of power. For curves that your
#' own taxa and their ancestors might really have, use [pgp_draws()].
#'
#' The default model simulates from its learned covariance. Whatever all the
#' taxa inherited from the root cannot be told from the mean curve, so it is the
#' same in every data set. So are studies, and other terms that vary within
#' taxa.
#'
#' The kernel model has two special cases. If an Ornstein-Uhlenbeck fit has a
#' `mu` of over ten times the tree's height, each data set keeps the average
#' curve of the measured taxa, and only their differences are new. If the fit
#' used a reduced basis, the heritable part is drawn from that basis.
#'
#' @param object A `pgp_fit`.
#' @param nsim A whole number: how many data sets.
#' @param seed A number for [set.seed()], which holds for this call only, or
#'   `NULL`.
#' @param ... Unused.
#' @return A list of `nsim` sets of curves, each of class `pgp_curves`. Its
#'   attribute `seed` lets you repeat them, as in [stats::simulate()].
#' @examples
#' tree <- ape::rcoal(10)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree)
#' simulate(fit, nsim = 2, seed = 1)
#' @importFrom stats simulate
#' @rawNamespace S3method(simulate,pgp_components,simulate.pgp_fit)
#' @export
simulate.pgp_fit <- function(object, nsim = 1, seed = NULL, ...) {
  check_dots_empty(...)
  nsim <- check_count(nsim)
  seed <- local_given_seed(seed)
  local_ticker("Simulating")
  sets <- draw_data(object, nsim)
  family <- family_of(object)
  if (!is.null(family)) {
    sets <- lapply(sets, function(latent) {
      draw_readings(family, family$curves, latent$y)
    })
  }
  new_simulations(sets, seed)
}

# R prints a "listof" without its attributes, and a seed may be 626 numbers.
new_simulations <- function(sets, seed) {
  structure(sets, seed = seed, class = c("listof", "list"))
}

# A member's sets of working curves. Under a family they lack their known
# errors, which the readings add.
draw_data <- function(object, nsim) {
  UseMethod("draw_data")
}

# They have their `known` errors unless that is FALSE.
kernel_data <- function(object, nsim, known) {
  problem <- fit_to_problem(object)
  centre <- mean_at_points(object)
  reduced <- !is.null(problem$knots)
  x <- problem$knots %||% problem$x
  draws <- mixed_draws(problem$channels, function() {
    engine_simulate(
      problem$phylo,
      problem$model,
      object$values,
      measured_nodes(problem),
      x,
      if (reduced) "heritable" else "curve",
      nsim
    )
  })
  if (has_loose_root(object, exactly(object$values))) {
    draws <- with_common_curve(draws, object, x, nsim)
  }
  values <- object$values
  if (reduced) {
    draws <- from_knots(draws, problem, values)
    values <- values[names(values) != "within"]
  }
  cells <- nsim *
    (if (reduced) seq_along(centre) else point_cells(problem)) -
    nsim
  lapply(seq_len(nsim), function(draw) {
    curves <- problem$curves
    curves$se <- if (known) curves$se
    curves$y <- centre + draws[cells + draw]
    with_errors(curves, problem$model, values, problem$channels)
  })
}

# Gives each data set the fit's own average departure from the mean curve.
# `draws` runs over the `count` sets, then the taxa, x and the channels.
with_common_curve <- function(draws, fit, x, count) {
  problem <- fit_to_problem(fit)
  engine <- local_engine(problem)
  values <- exactly(fit$values)
  nodes <- measured_nodes(problem)
  average <- function(layer) {
    colMeans(engine_predict(engine, values, nodes, x, layer)$mean)
  }
  common <- average("curve") - average("mean")
  dim(draws) <- c(count, length(nodes), length(common))
  sweep(draws, c(3L, 1L), colMeans(aperm(draws, c(2L, 3L, 1L))) - common)
}
