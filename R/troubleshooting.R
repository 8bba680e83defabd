#' Troubleshooting, and limits of size
#'
#' What to do about the errors and notes that you may meet.
#'
#' @section Errors:
#' | It says | Do this |
#' |---|---|
#' | Names match no node | Correct them. The error lists near matches. |
#' | The covariance is singular | Leave `noise` at `NULL`, or give it a value. |
#' | A single curve has no mean | Use `pgp_model(mean = ~0)`. |
#' | A cell is not a number | Mend it, or name it in [read_curves()]'s `na`. |
#' | The fit did not converge | Fit again from `start = coef(fit)`. |
#'
#' @section Notes on a fit:
#' * **No clear phylogenetic signal.** Ancestors are then close to the mean
#'   curve, with wide bands. [pgp_test_signal()] gives a p-value.
#' * **Cannot be told from Brownian motion.** Predictions are sound, but `sigma`
#'   and `mu` are not determined one by one. [process_bm()] fits the rate.
#' * **At its boundary.** The data need no such term. Nothing need be done.
#' * **The kernel does not suit the fine detail.** Compare kernels with
#'   [pgp_compare()].
#'
#' If the leave-one-out bands of [pgp_loo()] miss whole taxa, look for a
#' covariate or a mislabelled curve. If they miss parts of every curve, try
#' another scale for y or x, such as the logarithm.
#'
#' @section Limits:
#' Work past a limit is refused before it starts.
#'
#' | What | Limit |
#' |---|---|
#' | Curves on a common grid | 10,000 positions, for any number of taxa |
#' | The same, with a Matern kernel | or 10,000 taxa, at any number of x |
#' | Curves with gaps or their own x | 4 GB of working memory |
#' | [process_se()], [process_general()], [kernel_warped()] | 6,000 points |
#' | [process_general()] | 2,000 nodes |
#' | Simulation, joint draws and [pgp_loo()] | 10,000 positions |
#' | One prediction, or one set of draws | 250 million numbers |
#' | [pgp_topologies()] | 6 taxa |
#' | [pgp_search()] | 5,000 taxa |
#' | [pgp_components()] | 50 components |
#' | [read_curves()] | a file of 1 GB |
#'
#' @name troubleshooting
NULL
