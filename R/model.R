#' Define a model for curves on a tree
#'
#' Says what [pgp_fit()] should fit. The default suits most data, so you need
#' this function only to add covariates (`mean`), to choose another `process` of
#' evolution, to give groups their own `rate` or `optimum`, or to say that the
#' readings are positive or are counts (`family`).
#'
#' Each species' curve is a mean curve, plus a part that it inherited, plus a
#' part of its own. A reading adds measurement error to that. For node \eqn{i}
#' at position \eqn{x},
#' \deqn{y_i(x) = m(x) + a(x) [h_i(x) + s_i(x)] + e.}
#'
#' | Term | Meaning | Covariance |
#' |---|---|---|
#' | \eqn{m} | The mean curve | |
#' | \eqn{h} | The heritable part | `sigma`\eqn{^2 k_T(i, j) c(x, x')} |
#' | \eqn{s} | The species' own part | `specific`\eqn{^2 [i = j] c(x, x')} |
#' | \eqn{w} | An individual's own part | `within`\eqn{^2 c(x, x')} |
#' | \eqn{e} | Measurement error | `noise`\eqn{^2}, uncorrelated |
#' | \eqn{a} | How much curves vary at x | Learned, or fixed by `amplitude` |
#'
#' Here \eqn{k_T} is the phylogenetic covariance matrix, as in PGLS, and the
#' [process][processes] sets it. \eqn{c} is the correlation between two
#' positions on a curve, which the [kernel][kernels] sets. A parameter that you
#' give is held fixed, and one that you leave `NULL` is estimated. All are in
#' the units of your data.
#'
#' `kerr_model()` is the model of Kerr (2012). It has a squared exponential
#' kernel, an Ornstein-Uhlenbeck process, a mean of zero, an amplitude of 1, and
#' neither `specific` nor `noise`.
#'
#' @section The default model and the kernel model:
#' By default the covariance along x, \eqn{a(x) c(x, x') a(x')}, is learned from
#' the curves, and the kernel is only a first guess at it: see [learning]. With
#' `covariance = "kernel"` the covariance is exactly the kernel's. This manual
#' calls that the kernel model. It gives narrower intervals, which are right
#' only if the curves really follow the kernel. Simulated curves do, but real
#' ones seldom do.
#'
#' @section The mean curve:
#' `mean_basis` sets the form of the mean curve along x.
#'
#' * `"auto"` makes it as smooth as the curves show it to be.
#' * `"pointwise"` gives it a free value at each measured x.
#' * `"spline"` makes it a cubic spline, with knots at quantiles of the measured
#'   x. For \eqn{m} readings it has \eqn{0.4 \sqrt m} coefficients, but at least
#'   4 and at most 30.
#'
#' Under the kernel model `"auto"` chooses one of the other two. It is pointwise
#' if the median x was measured in at least three taxa, and every x in enough
#' taxa to tell the mean's terms apart.
#'
#' Beyond the ends of the data the mean is constant, unless the kernel is
#' periodic. Every band includes the uncertainty of the mean.
#'
#' @section Replicates:
#' Readings that share a taxon and an x are taken as independent measurements.
#' If the curves have an `individual` column, each individual also has a smooth
#' curve of its own, \eqn{w}. Without that column `within` is not used.
#'
#' If the curves have an `se` column, a reading's error has the variance
#' `noise`\eqn{^2} + `se`\eqn{^2}. So give `noise = 0` if the standard errors
#' are all the error that there is.
#'
#' @section Shapes:
#' You may know that a body never shrinks, or that a thermal performance curve
#' has one peak. With a `shape`, every predicted curve is replaced by the
#' nearest curve of that shape, and so is each edge of its band and each draw.
#' The method is isotonic regression (Lin and Dunson 2014, *Biometrika* 101,
#' 303), in which the parts of a curve that are best known move least. The peak
#' may lie at an end of the range. With channels, each channel has the shape.
#'
#' A shape does not change the estimates of the parameters. It does not apply to
#' new or simulated readings, which have noise, nor to effects and differences.
#' `scale = "link"` gives the curves as they were before the shape was imposed.
#'
#' @section Channels:
#' Curves may have a `channel` column, such as the two coordinates of an
#' outline. Each channel then has its own mean curve. By default the covariance
#' is learned over all the channels together.
#'
#' Under the kernel model, every point must be measured in all the channels. One
#' covariance matrix between the channels then multiplies every other term,
#' including the noise. It is the covariance of the channels about their means,
#' scaled to a mean variance of 1.
#'
#' @param kernel A `pgp_kernel`: see [kernels].
#' @param process A `pgp_process`: see [processes].
#' @param specific,within,noise Numbers, zero or more: the standard deviations
#'   of a species' own part, of an individual's own part, and of measurement
#'   error. `NULL` estimates them.
#' @param covariance A string: `"learned"` for the default model, or `"kernel"`.
#'   `NULL` is `"kernel"` if `amplitude` is given, and otherwise `"learned"`.
#' @param amplitude For the kernel model, a positive number, or a function that
#'   gives one for each x in a vector. `NULL` is 1 there.
#' @param mean A formula: `~1` for a mean curve, `~0` for a mean of zero, or one
#'   such as `~ diet + log(mass)` for a curve per term: see [pgp_effects()].
#'   It may have terms such as `(1 | study)` and `(forcing | taxon)`: see
#'   `vignette("studies")`.
#' @param mean_basis A string: the form of the mean along x.
#' @param channels A covariance matrix with a named column for each channel, or
#'   `NULL` to estimate it.
#' @param family A string: `"gaussian"`, `"positive"`, `"binomial"` or
#'   `"poisson"`. `NULL` is binomial if the curves have `trials`, and otherwise
#'   Gaussian. See [families].
#' @param rate A formula: `~1` for one rate of evolution, or one such as
#'   `~habitat` for a rate in each regime: see [regimes].
#' @param optimum A formula such as `~habitat`, for an optimum curve in each
#'   regime that [process_ou()] pulls towards; or `NULL`.
#' @param ratios A numeric vector named by regime: the multiples of
#'   `sigma`\eqn{^2} at which to hold their rates. `NULL` estimates them.
#' @param robust `FALSE` keeps every reading. `NULL` sets gross errors aside,
#'   except in the kernel model: see [pgp_outliers()].
#' @param shape A string: `"increasing"`, `"decreasing"` or `"peaked"`, if you
#'   know that every true curve is so. `NULL` allows any curve.
#' @param running `TRUE` or `FALSE`: whether readings are running totals of the
#'   same individuals. `NULL` decides that from the data: see [families].
#' @param sigma,lambda,mu Positive numbers, or `NULL` to estimate them: see
#'   [kernels] and [processes].
#' @return A model, of class `pgp_model`.
#' @references Kerr, M. (2012) *Evolutionary inference for functional data:
#'   using Gaussian processes on phylogenies of functional data objects*. MSc(R)
#'   thesis, University of Glasgow.
#' @examples
#' pgp_model()
#' pgp_model(kernel_matern(nu = 5 / 2), process_bm(), specific = 0)
#' kerr_model(sigma = 1, lambda = 2, mu = 3)
#' @export
pgp_model <- function(
  kernel = kernel_matern(),
  process = process_ou(),
  specific = NULL,
  within = NULL,
  noise = NULL,
  amplitude = NULL,
  mean = ~1,
  mean_basis = c("auto", "pointwise", "spline"),
  channels = NULL,
  rate = ~1,
  optimum = NULL,
  family = NULL,
  robust = NULL,
  ratios = NULL,
  covariance = NULL,
  shape = NULL,
  running = NULL
) {
  new_model(list(
    kernel = kernel,
    process = process,
    values = c(
      specific = given_or_na(specific, check_non_negative),
      within = if (!is.null(within)) given_or_na(within, check_non_negative),
      noise = given_or_na(noise, check_non_negative)
    ),
    amplitude = chosen_amplitude(covariance, amplitude, kernel, process),
    mean = mean,
    mean_basis = mean_basis,
    channels = channels,
    family = family,
    rate = rate,
    optimum = optimum,
    ratios = ratios,
    robust = robust,
    shape = shape,
    running = running
  ))
}

# A model is the kernel model if it has an amplitude.
chosen_amplitude <- function(covariance, amplitude, kernel, process) {
  if (is.null(covariance)) {
    return(amplitude)
  }
  if (check_choice(covariance, c("learned", "kernel")) == "kernel") {
    return(amplitude %||% 1)
  }
  dense <- function(part) is.list(part) && isTRUE(part$dense)
  if (!is.null(amplitude) || dense(kernel) || dense(process)) {
    abort(
      "model",
      c(
        "The covariance cannot be learned with a given {.arg amplitude}, nor
         with {.fn process_se}, {.fn process_general} or {.fn kernel_warped}.",
        i = "Leave those out, or give {.code covariance = \"kernel\"}."
      )
    )
  }
}

#' @rdname pgp_model
#' @export
kerr_model <- function(sigma = NULL, lambda = NULL, mu = NULL) {
  pgp_model(
    kernel_se(sigma, lambda),
    process_ou(mu),
    specific = 0,
    noise = 0,
    amplitude = 1,
    mean = ~0
  )
}

is_kerr_model <- function(model) {
  all(
    model$kernel$family == "se",
    !is_warped(model),
    model$process$family == "ou",
    identical(unname(model$values[c("specific", "noise")]), c(0, 0)),
    identical(model$mean[[2L]], 0),
    identical(model$amplitude, 1)
  )
}

# Every parameter of the model, NA where it is to be estimated.
model_values <- function(model) {
  c(
    model$kernel$values,
    model$process$values,
    model$values,
    model$regimes$rate$values
  )
}

# Independent curves have no process, and nothing to tell `specific` from h.
model_without_tree <- function(model) {
  model$process <- process_none()
  model$regimes <- NULL
  model$values <- model$values[names(model$values) != "specific"]
  model
}

# The model as the verbs that estimate nothing read it.
specified_model <- function(model) {
  check_ratios_given(model)
  model$values[is.na(model$values)] <- 0
  if (is.null(model$amplitude)) {
    model$amplitude <- 1
  }
  missing <- names(which(is.na(model_values(model))))
  if (length(missing) > 0L) {
    abort(
      "model",
      c(
        "The model must give {.arg {missing}}, since nothing is estimated
         here.",
        i = "For example {.code pgp_model(kernel_matern(sigma = 1, lambda =
             0.2), process_ou(mu = 1))}."
      )
    )
  }
  model
}

#' @export
print.pgp_model <- function(x, ...) {
  print(x$kernel)
  print(x$process)
  writeLines(paste0(
    "Mean: ",
    deparse1(x$mean),
    describe_regimes(x),
    describe_values(x$values),
    if (is.null(x$amplitude)) ", covariance learned" else ", amplitude given"
  ))
  writeLines(sprintf("Family: %s", x[["family"]]))
  writeLines(sprintf("Shape: %s", x[["shape"]]))
  invisible(x)
}

check_channels <- function(channels) {
  names <- colnames(channels)
  valid <- is.null(channels) ||
    (is.numeric(channels) &&
      length(names) > 0L &&
      !anyDuplicated(names) &&
      isSymmetric(unname(channels)) &&
      is_positive_definite(channels))
  if (!valid) {
    abort_argument(
      "channels",
      "a covariance matrix with named columns",
      channels
    )
  }
  channels
}
