#' Is the best tree better than a given one?
#'
#' The likelihood ratio test that Kerr (2012) proposes. Trees are not nested
#' models, and the best is chosen by the data, so no chi-squared distribution
#' applies. The p-value comes from curves simulated on the given tree, at the
#' same points as the data, each of which gets its own search.
#'
#' The given tree's branches and the model's parameters are first fitted to the
#' curves. The statistic is twice the log-likelihood that a search then gains
#' over that tree. The covariance along x and `noise` stay at that fit, for the
#' data and the simulations alike, while every tree gets its own branch lengths.
#' Like any test by simulation it trusts the model: curves that fit it badly can
#' reject a true tree.
#'
#' Simulations are spread over the [future::plan()], follow [set.seed()], and
#' show progress.
#'
#' @param fit A fit made by [pgp_search()].
#' @param tree An ape `phylo` with a tip for each taxon; other tips are dropped.
#'   Only its topology counts, and with a clock its root. Polytomies are kept,
#'   so a star tests whether the curves show any tree at all.
#' @param simulations A whole number. The smallest possible p-value is
#'   1 / (`simulations` + 1).
#' @return An `htest`, which also holds `simulated`, the simulated statistics,
#'   and `null`, the fit on the given tree. Its `estimate` is the maximised
#'   log-likelihoods of `fit` and of `null`.
#' @inherit pgp_model references
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):2,(C:2,D:2):1);")
#' truth <- pgp_model(kernel_matern(1, 0.1), process_bm(), noise = 0.05)
#' fit <- pgp_search(pgp_simulate(tree, seq(0, 1, by = 0.04), truth))
#' rival <- ape::read.tree(text = "((A,C),(B,D));")
#' pgp_tree_test(fit, rival, simulations = 39)
#' @export
pgp_tree_test <- function(fit, tree, simulations = 199) {
  name <- deparse1(substitute(tree))
  fit <- working_fit(check_fit(fit))
  setting <- search_setting(fit)
  simulations <- check_count(simulations)
  form <- given_form(tree, setting, fit$problem$height)
  form <- fit_form(fit_modes(fit), form)
  null <- fit_on_form(form, setting, fit$values)
  form <- fit_to_form(null, setting)
  basis <- mode_basis(null)
  observed <- gain_over_form(fit$curves, basis, form, setting$tip_ages)
  simulated <- unlist(map_repeats(
    lengths(in_batches(seq_len(simulations), 10L)),
    simulated_gains,
    null,
    basis,
    form,
    setting$tip_ages
  ))
  structure(
    list(
      statistic = c("likelihood ratio" = observed),
      parameter = c(simulations = simulations),
      # Gains that differ by the optimiser's error are ties.
      p.value = (1 + sum(simulated >= observed - 0.01)) / (1 + simulations),
      estimate = c(
        "best log-likelihood" = fit$loglik,
        "given tree's" = null$loglik
      ),
      method = "Test of a given tree against the best, by simulation",
      alternative = "another tree gave rise to the curves",
      data.name = name,
      simulated = simulated,
      null = null
    ),
    class = "htest"
  )
}

# Simulating ten sets of curves costs little more than simulating one.
simulated_gains <- function(count, null, basis, form, tip_ages) {
  vapply(stats::simulate(null, count), gain_over_form, 0, basis, form, tip_ages)
}

gain_over_form <- function(curves, basis, form, tip_ages) {
  modes <- curves_to_modes(curves, basis)
  null <- fit_form(modes, form)
  best <- max(
    climb_form(modes, null)$loglik,
    climb_form(modes, distance_form(modes, tip_ages))$loglik
  )
  2 * max(best - null$loglik, 0)
}
