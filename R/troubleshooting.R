#' Troubleshooting, and limits of size
#'
#' What to do about the errors, notes and odd results that you may meet.
#'
#' @section Errors and warnings:
#' * **... is not a finite number.** Correct that cell. If it is your code for
#'   missing data, list it in the `na` of [read_curves()]. If its column is no
#'   part of the curves, name the columns that are, as in
#'   `read_curves(file, taxon = "Bird", x = "Hz", y = "dB")`.
#' * **The column name ... is not a position.** Give each column's position in
#'   `x`. If the columns have no natural order, they are not a curve, and a
#'   multivariate method suits them better.
#' * **... names are not in the tree.** Correct the names, for which the error
#'   lists near matches. To leave those taxa out, fit
#'   `curves[curves$taxa %in% tree$tip.label, ]`.
#' * **The covariance is singular**, or **The curves repeat a measurement.** The
#'   model needs some measurement error. Leave `noise` at `NULL`, or give it a
#'   value above zero.
#' * **A single curve cannot give both a mean curve and the variation.** Use
#'   `pgp_model(mean = ~0)`.
#' * **The fit did not converge.** Try `update(fit, start = coef(fit))`.
#' * **The fits have different means.** Test a covariate with
#'   [pgp_test_effects()].
#' * **The likelihoods cannot be compared**, or **These fits learned different
#'   covariances.** Use [pgp_compare()], which ranks models by how well they
#'   predict.
#'
#' @section Notes on a fit:
#' * **No clear phylogenetic signal.** Relatives are about as alike as any two
#'   species. The ancestors are then close to the mean curve, with wide bands.
#'   [pgp_test_signal()] gives a p-value.
#' * **Cannot be told from Brownian motion.** This is common, and is no fault.
#'   The data show no pull towards a mean curve, so the half-life has no upper
#'   limit. Report the rate, and the lower limit of the half-life.
#' * **Set aside as gross errors.** Look at those readings with
#'   [pgp_outliers()], and correct them in your data if you can.
#' * **The curves have finer detail than their knots can hold.** Long curves are
#'   stored at fewer positions, so the estimated curves are smoother than yours.
#'   If that detail matters, fit the part of x that has it. See [learning].
#' * **These are not identified.** The data cannot separate the ages from
#'   `sigma` or `mu`, so [coef()] gives `NA` for them. Fix one of those two in
#'   the model, or give more `ages`.
#' * **At its boundary.** That source of variation is estimated as zero. You
#'   need do nothing.
#'
#' @section Results that look wrong:
#' * **The bands of [pgp_loo()] miss whole taxa.** Look for a covariate that
#'   explains those taxa, or for a mislabelled curve.
#' * **The bands miss one part of every curve, or [pgp_check()] fails.** Compare
#'   kernels with [pgp_compare()], or try another scale for x. A kernel is
#'   equally smooth everywhere, so with few taxa, frequencies and doses usually
#'   need `log(x)`. Under the kernel model, curves that were each centred or
#'   scaled fail the check at long lags.
#' * **A band crosses zero, though y cannot.** Choose one of the [families].
#' * **All the ancestors look alike.** Plot them with `departure = TRUE`, which
#'   subtracts the curve that they share.
#' * **The mean curve is jagged.** If each study used its own x, the differences
#'   between studies can pass for the shape of the curve. Fit them, with
#'   `pgp_model(mean = ~ (1 | study))`. If you do not know which study made each
#'   reading, give `mean_basis = "spline"`.
#' * **The estimates follow the steps of coarse scores.** If the curves differ
#'   by only about one step, rounding passes for real detail. Give `noise` as
#'   0.29 times the step, which is the standard deviation of rounding error.
#' * **A band flares at one end.** Few taxa were measured there. Give a narrower
#'   `x` to [predict()][predict.pgp_fit] or [pgp_effects()].
#'
#' @section Limits:
#' A job that is past a limit is refused before it starts. For timings within
#' the limits, see `vignette("performance", "evocurve")`.
#'
#' | What | Limit |
#' |---|---|
#' | The default model, on whole curves | 62 channels; any taxa and positions |
#' | The same, with gaps or known errors | 4 GB: 60,000 taxa with one channel |
#' | Studies, sites and other groupings | 2,000 levels in all |
#' | The kernel model, on a common grid | 10,000 positions, any taxa |
#' | The same, with a Matern kernel | or 10,000 taxa, at any number of x |
#' | The same, with gaps or their own x | 4 GB of working memory |
#' | [process_se()], [process_general()], [kernel_warped()] | 6,000 points |
#' | [process_general()] | 2,000 nodes |
#' | Simulation, joint draws and [pgp_loo()] | 10,000 positions |
#' | One prediction, or one set of draws | 250 million numbers |
#' | One set of joint draws, on the dense route | 6,000 nodes times positions |
#' | [pgp_covariance()] | 10,000 nodes |
#' | [pgp_expand()] | 2,000 positions |
#' | [pgp_topologies()] | 6 taxa |
#' | [pgp_search()] | 5,000 taxa, and 10,000 positions |
#' | [pgp_components()] | 50 components |
#' | [read_curves()] | a file of 1 GB |
#'
#' @name troubleshooting
NULL
