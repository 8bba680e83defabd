#' What the default model estimates, and why
#'
#' A spectrum with 2,000 wavelengths is not 2,000 independent traits. Real
#' curves vary in only a few broad ways, and a model that overlooks this gives
#' intervals that are far too narrow. No simple formula, or [kernel][kernels],
#' describes those ways well. So [pgp_fit()] learns from the curves how their
#' positions vary together. This page says what that means for your results.
#' `vignette("methods", "evocurve")` has the equations, the priors and a
#' paragraph for a paper.
#'
#' @section The covariance along x:
#' The curves' own sample covariance is noisy when species are few. So the
#' estimate is a compromise between it and a smooth Matern kernel. The data
#' decide how much weight the kernel gets, how smooth it is, and how much of the
#' curves' fine detail is noise. [pgp_plot_covariance()] draws the result. If
#' there are individuals, their variation gets a covariance of its own in the
#' same way. Each covariance spans all the channels.
#'
#' The covariance is always learned under an Ornstein-Uhlenbeck process with a
#' specific part. So fits that differ only in their process share it, and can be
#' compared. If you estimate the branches or the tree, it is learned from the
#' curves without any tree.
#'
#' @section The evolutionary parameters:
#' Imagine fitting a PGLS model at each x separately, with the same `sigma`,
#' `mu` and `specific` at all of them. The fit maximises a weighted sum of those
#' log-likelihoods, which is called a composite likelihood. Each term is valid
#' whatever the covariance along x is. Any branch lengths are estimated in the
#' same way.
#'
#' Neighbouring positions repeat each other, so a plain sum would count the same
#' evidence many times. The weights therefore add up to the number of
#' independent traits that the curves are worth, which the printed fit gives.
#' Curves that are worth two traits give intervals as wide as two ordinary
#' traits would, however many readings the instrument took.
#'
#' `logLik()` is the amount by which that likelihood exceeds the one for
#' unrelated species. Use it and `AIC()` to compare processes, or regimes of
#' rate, on one tree. It also compares trees whose branches were estimated. To
#' compare kernels, means or families, use [pgp_compare()].
#'
#' @section Predictions:
#' A band includes the uncertainty of the mean curve, of `mu` and of the
#' heritable share. If a taxon's curve is unusual where it was measured, it also
#' gets a wider band in its gaps. A band leaves out the uncertainty of the
#' kernel's smoothness, so with only a dozen sparse curves a 95% band may cover
#' about 90%.
#'
#' A gap is filled from the curves that were measured both inside and outside
#' it. If fewer than about a dozen were, its band may be far too narrow, so fit
#' only the range of x that enough curves cover. A narrow peak that only one
#' taxon in a hundred has may be taken for noise, and flattened. Look for such
#' peaks in `residuals()`.
#'
#' The mean curve and the effects of covariates are assumed to be smooth. Where
#' one group was not measured, its curve follows those of the others, with a
#' wide band. Gross errors are set aside before anything is learned: see
#' [pgp_outliers()].
#'
#' @section Long curves:
#' Curves of over 64 positions are held as their values at knots, which the
#' summary counts. Knots are added wherever the curves have visible detail
#' beyond their noise. Channels that were read at different x each have their
#' own knots.
#'
#' Most curves need 30 to 70 knots. Leaf spectra need 200 to 300, but they share
#' their detail, so they are held as a coarse curve plus a few shared shapes.
#' That takes about 50 numbers for each curve. A fit of 200 such spectra takes a
#' tenth of a second, or about a second if they all have gaps or known errors.
#' Shapes are used only over the parts of x that enough curves span.
#'
#' Learning takes time in proportion to the cube of those numbers. So there are
#' at most 512 of them over all channels, and fewer if many curves have gaps or
#' known errors: 200 for 30 such curves, and 64 for 1,000. Only rough curves,
#' each with fine detail of its own, need so many. Any detail that is left out
#' counts as noise, and the fit says how much.
#'
#' @section The kernel model:
#' If you give [pgp_model()] `covariance = "kernel"` or an `amplitude`, nothing
#' is learned. The covariance along x is then exactly the kernel's, and the fit
#' is by ordinary ML or REML. The same holds for data with a single x, and under
#' [process_se()], [process_general()] or [kernel_warped()].
#'
#' @name learning
NULL
