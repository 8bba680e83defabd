#' evocurve: Gaussian processes for curves on a phylogeny
#'
#' Fit curves with [pgp_fit()], reconstruct ancestors with [pgp_ancestors()],
#' and check the fit with [pgp_loo()]. [pgp_model()] defines the model and its
#' symbols. `vignette("evocurve")` walks through an analysis.
#'
#' @section The thesis and the talk:
#' | Source | Topic | Function |
#' |---|---|---|
#' | Kerr 2.1 | Curves in space alone | [pgp_fit()] with `tree = NULL` |
#' | Kerr 2.2 | Curves along a lineage | [lineage()], [pgp_simulate()] |
#' | Kerr 2.3 | Checking the model | [pgp_check()], [pgp_compare()] |
#' | Kerr 3 and 4 | Node ages | [pgp_fit()] with `branches = "clock"` |
#' | Kerr 2 to 5 | Intervals and profile plots | `confint()`, `profile()` |
#' | Kerr 4.4 | Ancestral curves | [pgp_ancestors()] |
#' | Kerr 5 | Trying every tree | [pgp_topologies()] |
#' | Kerr 6 | Searching and testing trees | [pgp_search()], [pgp_tree_test()] |
#' | Kerr 6 | Bayes factors | [pgp_mcmc()], [pgp_bayes_factor()] |
#' | Kerr 6 | Curves with loops | [kernel_periodic()] |
#' | Moriarty | Properties 1 to 3 | [pgp_covariance()], [process_markov()] |
#' | Moriarty | Property 4 | [pgp_expand()] |
#' | Moriarty | The simulation study | [pgp_components()] |
#' | Moriarty | Time warping | [kernel_warped()] |
#'
#' @references
#' Kerr, M. (2012) *Evolutionary inference for functional data: using Gaussian
#' processes on phylogenies of functional data objects*. MSc(R) thesis,
#' University of Glasgow.
#'
#' Moriarty, J. (2012) Gaussian process regression on a phylogeny. Talk at the
#' workshop on high dimensional and dependent functional data, Bristol.
#'
#' @section Threads:
#' `options(evocurve.threads = )` sets the number of threads. The default is 2,
#' and a forked process always uses 1. Results do not depend on it.
#'
#' @section Errors:
#' Every error has the class `evocurve_error` and a narrower one, such as
#' `evocurve_error_tree`. See [troubleshooting].
#'
#' @keywords internal
#' @useDynLib evocurve, .registration = TRUE
#' @importFrom Rcpp sourceCpp
"_PACKAGE"
