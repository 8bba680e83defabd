#' evocurve: Gaussian processes for curves on a phylogeny
#'
#' Fit curves with [pgp_fit()], reconstruct ancestors with [pgp_ancestors()],
#' and check the fit with [pgp_loo()]. [pgp_model()] defines the model and its
#' symbols. `vignette("evocurve")` walks through an analysis.
#'
#' @section Threads:
#' `options(evocurve.threads = )` sets the number of threads. The default is 2,
#' and a forked process always uses 1. Results do not depend on it.
#'
#' @section Errors:
#' Every error has the class `evocurve_error` and a narrower one, such as
#' `evocurve_error_tree`.
#'
#' @keywords internal
#' @useDynLib evocurve, .registration = TRUE
#' @importFrom Rcpp sourceCpp
"_PACKAGE"
