#' What the default model estimates, and why
#'
#' Real curves do not follow a kernel. A spectrum has a few broad ways to vary,
#' and a model that takes its 2,000 wavelengths for hundreds of independent
#' traits is far too sure of itself. So [pgp_model()] learns the covariance
#' along x from the curves, unless `amplitude` is given.
#'
#' @section The covariance along x:
#' The kernel, times a smooth amplitude, is the centre of an inverse-Wishart
#' prior. Its weight and `lambda` maximise the marginal likelihood of the
#' phylogenetic contrasts. Curves that follow the kernel give it a large weight,
#' and others overrule it. Individuals get a covariance of their own in the same
#' way, and channels stand side by side in both. [pgp_plot_covariance()] draws
#' the result.
#'
#' This is done once, under an Ornstein-Uhlenbeck process with a specific part,
#' so fits that differ only in their process share it. Where branches or the
#' tree are estimated, it is learned from the curves alone.
#'
#' @section The tree's side:
#' `sigma`, `mu`, `specific` and any branches maximise a weighted sum of the
#' likelihoods of each x alone. Each of those is right whatever the covariance
#' along x is. The weights add up to the number of independent traits that the
#' curves are worth, which `print()` gives. So intervals and tests do not narrow
#' when an instrument reads more often. As far as the kernel is borne out, the
#' curves are first whitened by it, which recovers its efficiency.
#'
#' `logLik()` is the log-likelihood of unrelated curves under the kernel, plus
#' what the tree gains in that weighted sum. It ranks processes and kernels on
#' one tree, and trees whose branches are estimated. It cannot be compared with
#' the kernel model's: use [pgp_compare()].
#'
#' @section Predictions:
#' Given the learned covariances, a prediction is the exact Gaussian one. Its
#' band is then widened by the uncertainty of `mu` and the heritable share. The
#' uncertainty of the covariance itself is left out, so with few taxa a band for
#' a long hidden stretch, or for a species with many individuals, can be too
#' narrow.
#'
#' The mean curve and each effect have a smooth prior whose variances are
#' estimated. Outliers are discounted before anything is learned: see
#' [pgp_outliers()].
#'
#' @section Long curves:
#' Curves of over 64 positions are reduced to their least-squares values at
#' knots, and the fit says so. Knots are added until what they miss is under 5%
#' of the noise's variance. There are at most 512 over all channels, and fewer
#' if many curves have gaps; the fit then says how much is missed. A curve that
#' lacks under 5% of its readings, none of them many in a row, counts as whole.
#'
#' @section The kernel model:
#' With `amplitude = 1`, or any other given amplitude, the covariance is exactly
#' the kernel's and is fitted by exact ML or REML. So it is for a single x, and
#' with [process_se()], [process_general()] or [kernel_warped()].
#'
#' @name learning
NULL
