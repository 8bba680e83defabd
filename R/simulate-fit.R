#' Simulate new data from a fit
#'
#' Draws from the fitted model about its estimated mean curve, at the same taxa
#' and positions as the data. For curves given the data, see [pgp_draws()].
#'
#' If an Ornstein-Uhlenbeck fit's `mu` is over ten times the tree's height, the
#' data do not tell the root's curve from the mean curve. Each data set is then
#' centred on the estimated mean, which changes no estimate of the parameters.
#'
#' @param object A `pgp_fit`.
#' @param nsim A whole number: how many data sets.
#' @param seed A number for [set.seed()], which holds for this call only, or
#'   `NULL`.
#' @param ... Unused.
#' @return A list of `nsim` sets of curves, each of class `pgp_curves`.
#' @examples
#' tree <- ape::rcoal(10)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree)
#' simulate(fit, nsim = 2, seed = 1)
#' @importFrom stats simulate
#' @export
simulate.pgp_fit <- function(object, nsim = 1, seed = NULL, ...) {
  check_dots_empty(...)
  nsim <- check_count(nsim)
  problem <- fit_to_problem(object)
  if (!is.null(seed)) {
    withr::local_seed(check_numbers(seed))
  }
  centre <- predict_points(object, "mean")
  draws <- mixed_draws(problem$channels, function() {
    engine_simulate(
      problem$phylo,
      problem$model,
      object$values,
      measured_nodes(problem),
      problem$x,
      "curve",
      nsim
    )
  })
  if (has_loose_root(object)) {
    draws <- without_common_curve(draws, problem, nsim)
  }
  cells <- nsim * (point_cells(problem) - 1)
  lapply(seq_len(nsim), function(draw) {
    curves <- problem$curves
    curves$y <- centre + draws[cells + draw]
    with_errors(curves, problem$model, object$values, problem$channels)
  })
}

# Near the Brownian limit sigma is as large as mu lets it be, so a stationary
# root would move all the curves far from the data, by an arbitrary amount.
has_loose_root <- function(fit) {
  problem <- fit$problem
  problem$model$process$family == "ou" &&
    "mu" %in% fit$estimated &&
    fit$values[["mu"]] > 10 * problem$height &&
    any(colSums(problem$design != 1) == 0L)
}

# Takes from each data set as much of its average curve as the mean can absorb.
# `draws` runs over the `count` sets, then the taxa, x and the channels.
without_common_curve <- function(draws, problem, count) {
  size <- length(problem$x)
  taxa <- length(problem$measured)
  dim(draws) <- c(count, taxa, length(draws) / (count * taxa))
  common <- matrix(colMeans(aperm(draws, c(2L, 3L, 1L))), size)
  if (problem$mean_basis == "spline") {
    splines <- engine_basis_matrix(problem$basis, problem$x)
    common <- qr.fitted(qr(splines), common)
  }
  sweep(draws, c(3L, 1L), matrix(common, ncol = count))
}
