#' Test the effects of covariates, and phylogenetic signal
#'
#' `pgp_test_effects()` asks whether a covariate affects the curves, and at
#' which x. `pgp_test_signal()` asks whether relatives have more similar curves
#' than chance would give.
#'
#' Both are randomisation tests, which keep your curves as they were measured
#' and shuffle the covariates or the taxa. So their p-values stay valid with few
#' taxa and on curves that fit the model only roughly, where those of a
#' likelihood ratio test do not. Call [set.seed()] to repeat them exactly.
#'
#' @section Reading the test of effects:
#' There is a row for each term of the fit's `mean`. The null hypothesis is that
#' the term has no effect at any x, or at any x in the range that you give. A
#' term is tested after all the terms that do not contain it, so a main effect
#' is tested without its interactions. Under `~ 0 + diet` the question is
#' whether the diets differ.
#'
#' Report the `p_value` and the number of `draws`. The `statistic` only orders
#' the data among those draws, and has no meaning of its own.
#'
#' `where` lists the stretches of x that hold an effect. The chance that any
#' listed stretch holds none is at most about `level`. The effect need not fill
#' a stretch, and may reach beyond it. [pgp_effects()] and [pgp_groups()] show
#' its shape.
#'
#' If the groups were measured at different x, only the x at which they overlap
#' are tested. If a state arose just once on the tree, a note names it. No test
#' can tell its effect from whatever else changed on that branch.
#'
#' @section Covariates that vary within taxa:
#' A sex or a treatment is tested by comparing the readings of the same taxon,
#' allowing for their studies. It asks whether these taxa respond in the same
#' direction. Each taxon's comparison is one piece of evidence, and the
#' reference reverses those at random. So at least six taxa must have a
#' comparison before a p-value can fall below 0.05. If the covariate differs
#' only between studies, or has a slope for each, as in `(sex | study)`, the
#' studies' comparisons are reversed instead.
#'
#' @section How effects are tested:
#' The default model is fitted without the term, even if `fit` is of a kernel
#' model. Any gaps are filled from each taxon's own readings. The test then
#' looks at windows of x: the whole range, its halves, its quarters, and so on
#' down to a 32nd.
#'
#' In each window the curves are reduced to their principal components under the
#' learned covariance, each scaled to the same variance. That lets a narrow
#' effect show beneath broad variation. A MANOVA statistic, Pillai's trace, is
#' computed on the first 1, 2, 4, ... components, up to one for every two taxa.
#' Apart from the first, components that are over a quarter noise are left out.
#' The test's statistic is minus the logarithm of the smallest of all these
#' p-values, after an allowance for their number.
#'
#' To see how large that statistic is by chance, the test repeats it with
#' made-up covariates, called surrogates. For each, we simulate a trait on the
#' tree that has the same phylogenetic signal as the real term. We then give the
#' taxa the term's own values, less what the other terms explain, in that
#' trait's rank order. The test is valid if either the model of the curves or
#' that of the covariate is about right. [pgp_groups()] and [pgp_rates()] use
#' surrogates in the same way, and the regime of an [optimum][regimes] is tested
#' like any other term.
#'
#' Each window also gets a p-value of its own, which allows for all the other
#' windows. The stretches are the smallest windows that are significant at
#' `level`, joined where they touch.
#'
#' @section The test of signal:
#' The null hypothesis is that the curves are independent of the tree, once any
#' covariates are allowed for. The parameter `mu` has no meaning under that
#' hypothesis, so a few fixed strengths of signal are tried. The statistic is
#' twice the REML log-likelihood ratio of the best of those against independent
#' curves. It is negative if independent curves fit better. Its p-value comes
#' from permuting the taxa over the tree, each with its own curve and
#' covariates.
#'
#' @section The number of draws:
#' The smallest possible p-value is `1 / (n_draws + 1)`. Drawing stops early
#' once 5% of `n_draws` have reached the statistic of the data. That saves time
#' when the p-value is large, and keeps it valid (Besag and Clifford 1991). A
#' draw costs a small part of a fit.
#'
#' If a kernel model has a common grid of over 128 positions, the test of signal
#' uses 128 of them, evenly spaced.
#'
#' @param fit A `pgp_fit`, a sample of trees or a posterior: see [pgp_result].
#' @param terms A character vector of the terms to test, or `NULL` for all.
#' @param n_draws A whole number: the most draws from the reference.
#' @param x Two numbers, the ends of the range of x to test, or `NULL` for all.
#' @param channel A character vector of the channels to test together, or `NULL`
#'   for all.
#' @param level A number between 0 and 1: the error rate of the stretches.
#' @return A data frame with the columns `statistic`, `p_value` and `draws`, the
#'   number made. For effects it has a row for each `term`; `df`, the number of
#'   the term's effect curves; and `where`, its stretches as text. Its attribute
#'   `stretches` has their `term`, `from` and `to`, and `once` names the states
#'   that arose once. It has a [plot][plot.pgp_effect_tests].
#' @references Besag, J. and Clifford, P. (1991) Sequential Monte Carlo
#'   p-values. *Biometrika* 78, 301-304.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(20)
#' data <- data.frame(taxon = tree$tip.label, diet = c("fruit", "insects"))
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' fit <- pgp_fit(curves, tree, pgp_model(mean = ~diet), data)
#'
#' pgp_test_effects(fit, n_draws = 199)
#' pgp_test_signal(fit, n_draws = 199)
#' @name pgp_tests
NULL

# A Monte Carlo test of a `statistic` that is large under the alternative.
# `draw` gives one from the reference.
monte_carlo_test <- function(statistic, draw, n_draws) {
  enough <- max(ceiling(n_draws / 20), 10)
  tick <- local_ticker("Testing", total = n_draws)
  # A draw that only relabels equivalent taxa differs by rounding, and is a tie.
  bar <- statistic - 1e-8 * (1 + abs(statistic))
  reached <- draws <- 0L
  while (reached < enough && draws < n_draws) {
    reached <- reached + (draw() >= bar)
    draws <- draws + 1L
    tick()
  }
  # The data count as a draw, unless drawing stopped early.
  own <- reached < enough
  data.frame(statistic, p_value = (reached + own) / (draws + own), draws)
}

# The surrogates of a test that also gives an interval.
interval_draws <- 399L

# `variable` is the one that has these `levels`, unless they say so themselves.
describe_single_origins <- function(levels, variable = NULL) {
  if (length(levels) > 0L) {
    if (!is.null(variable)) {
      levels <- paste(toString(variable), "=", levels)
    }
    paste(
      paste0(some_of(levels), if (length(levels) > 1L) " each"),
      "arose only once on this tree. A test can show that such a clade differs",
      "from the rest, but not why, since whatever else changed on its branch",
      "would look the same."
    )
  }
}

# Which of the measured taxa's `values` arose only once, if they are states.
arisen_once <- function(values, problem) {
  state <- as_regimes(values)
  most <- if (is.numeric(values)) 2L else most_regimes
  if (is.null(problem$tree) || !nlevels(state) %in% 2:most) {
    return(character())
  }
  phylo <- problem$phylo
  state <- state[match(seq_len(node_count(phylo)), measured_nodes(problem))]
  single_origins(node_regimes(state_history("", state, phylo)), phylo)
}
