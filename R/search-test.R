#' Is the best tree better than a given one?
#'
#' The likelihood ratio test that Kerr (2012) proposes. Trees are not nested
#' models, and the best is chosen by the data, so no chi-squared distribution
#' applies. The p-value comes from curves simulated on the given tree, at the
#' same points as the data, each of which gets its own search.
#'
#' The given tree's branches and the model's parameters are first fitted to the
#' curves. The statistic is twice the log-likelihood that a search then gains
#' over that tree. Every tree gets its own branch lengths. In the kernel model
#' the covariance along x and `noise` stay at that fit, for the data and the
#' simulations alike.
#'
#' Under the default model each simulation learns them afresh, as the data did.
#' Two things would make such simulations gain less than the data do, and are
#' corrected. The learned covariance leans towards its kernel, so the curves'
#' own principal components take its place, each with its share of variance. And
#' branches that are fitted to few traits are too uneven, so they are averaged
#' with evenly spaced ones, which count as one more trait.
#'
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
  given <- given_form(tree, setting, fit$problem$height)
  null <- fit_on_form(fit_form(fit_modes(fit), given), setting, fit$values)
  form <- fit_to_form(null, setting)
  basis <- mode_basis(null)
  modes <- curves_to_modes(fit$curves, basis)
  observed <- gain_over_form(modes, form, setting$tip_ages)
  simulated <- unlist(map_repeats(
    lengths(in_batches(seq_len(simulations), 10L)),
    simulated_gains,
    fit_to_simulate(null, given, setting$rooted),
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

# The help says why curves are not simulated from the null `fit` as it stands.
fit_to_simulate <- function(fit, given, rooted) {
  problem <- fit_to_problem(fit)
  learned <- problem$learned
  if (is.null(learned)) {
    return(fit)
  }
  learned <- with_own_axes(learned, problem)
  tree <- fit$tree
  even <- form_to_phylo(given, problem$curves$taxa, rooted)
  tree$edge.length <- (learned$traits * tree$edge.length +
    proportions(even$edge.length) * sum(tree$edge.length)) /
    (learned$traits + 1)
  with_problem(fit, with_learned(with_tree(problem, tree), learned))
}

# What was `learned`, turned to the principal axes of the curves themselves. The
# errors are white with a variance of 1 on either set of axes. To each principal
# variance they add that, and the number of axes over that of the contrasts.
with_own_axes <- function(learned, problem) {
  curves <- t(engine_completed_curves(problem, learned$knots))
  scale <- rep(learned$scale, each = length(learned$knots))
  scores <- t(learned$analysis %*% (curves / scale))
  own <- eigen(stats::var(scores), symmetric = TRUE)
  shown <- pmax(own$values - 1 - ncol(scores) / (nrow(scores) - 1), 1e-3)
  total <- sum(colSums(learned$loadings^2) * learned$variances)
  for (name in c("analysis", "mean", "average")) {
    learned[[name]][] <- crossprod(own$vectors, learned[[name]])
  }
  learned$mean_variances[] <- crossprod(own$vectors^2, learned$mean_variances)
  learned$loadings <- learned$loadings %*% own$vectors
  learned$variances <- shown * total / sum(colSums(learned$loadings^2) * shown)
  learned
}

# Simulating ten sets of curves costs little more than simulating one.
simulated_gains <- function(count, null, basis, form, tip_ages) {
  gain <- function(curves) {
    modes <- if (is_learned(null$problem)) {
      table_modes(relearned(null, curves), basis)
    } else {
      curves_to_modes(curves, basis)
    }
    gain_over_form(modes, form, tip_ages)
  }
  vapply(stats::simulate(null, count), gain, 0)
}

# The problem of a search's fit, had its points had the values of `curves`.
relearned <- function(fit, curves) {
  problem <- unfitted(with_readings(fit_to_problem(fit), curves$y))
  with_learned(problem, engine_learn(problem, fit$method))
}

gain_over_form <- function(modes, form, tip_ages) {
  null <- fit_form(modes, form)
  best <- max(
    climb_form(modes, null)$loglik,
    climb_form(modes, distance_form(modes, tip_ages))$loglik
  )
  2 * max(best - null$loglik, 0)
}
