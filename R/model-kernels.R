#' Kernels: how a curve is correlated with itself
#'
#' A species that is high at one position is usually high at the next one too. A
#' kernel is a formula for that correlation, \eqn{c(x, x')}, which fades with
#' the distance between the two positions. The length scale `lambda` says how
#' slowly it fades, and has nothing to do with Pagel's lambda. The smoothness
#' `nu` says how rough the curves are at short distances.
#'
#' You seldom need to choose a kernel. The default model takes it only as a
#' first guess, and learns the real covariance from the curves: see [learning].
#' So the choice matters most when taxa are few. The default is a Matern kernel
#' whose smoothness is estimated, since measured curves are seldom as smooth as
#' the squared exponential assumes.
#'
#' With \eqn{r = |x - x'| / \lambda}, the kernels are:
#'
#' | Kernel | \eqn{c} | Curves |
#' |---|---|---|
#' | `kernel_matern(nu = 1/2)` | \eqn{e^{-r}} | jagged |
#' | `kernel_matern(nu = 3/2)` | \eqn{(1 + t) e^{-t}, t = \sqrt{3} r} | kinked |
#' | `kernel_matern(nu = 5/2)` | \eqn{(1+t+t^2/3) e^{-t}, t=\sqrt{5} r} | even |
#' | `kernel_se()` | \eqn{e^{-r^2 / 2}} | perfectly smooth |
#'
#' Use `kernel_periodic()` for closed outlines and for cycles, in which the last
#' position is next to the first. It puts the positions on a circle whose
#' circumference is the `period` \eqn{p}, and measures the straight distance
#' between them: \eqn{r = p |\sin(\pi (x - x') / p)| / (\pi \lambda)}. So
#' `lambda` is in the units of x, as it is for the other kernels. The default
#' `nu = Inf` gives the usual periodic kernel, which is perfectly smooth.
#' `nu = 3/2` is better for an outline with corners.
#'
#' @param sigma A positive number, the standard deviation of the heritable part
#'   in the units of y, or `NULL` to estimate it. Under [process_bm()] its
#'   square is the variance gained in one unit of branch length.
#' @param lambda A positive number, the length scale in the units of x, or
#'   `NULL` to estimate it.
#' @param nu A number, the smoothness: 1/2, 3/2 or 5/2, or `Inf` for a periodic
#'   kernel. `NULL` estimates it under the default model, and is 3/2 in
#'   simulations and in the kernel model.
#' @param period A positive number: the distance in x after which a curve
#'   repeats. An outline with points at x = 1, ..., n has a period of n.
#' @return A kernel, of class `pgp_kernel`, for [pgp_model()].
#' @examples
#' kernel_matern()
#' kernel_se(sigma = 1, lambda = 0.2)
#' kernel_periodic(period = 360)
#' @name kernels
NULL

#' @rdname kernels
#' @export
kernel_matern <- function(sigma = NULL, lambda = NULL, nu = NULL) {
  any_nu <- is.null(nu)
  nu <- nu %||% 1.5
  if (!is_number(nu) || !nu %in% c(0.5, 1.5, 2.5)) {
    abort_argument("nu", "1/2, 3/2, 5/2 or NULL", nu)
  }
  kernel <- new_kernel(
    "matern",
    sprintf("Matern %d/2", as.integer(2 * nu)),
    sigma,
    lambda,
    markov = TRUE,
    nu = nu
  )
  kernel$any_nu <- if (any_nu) TRUE
  kernel
}

#' @rdname kernels
#' @export
kernel_se <- function(sigma = NULL, lambda = NULL) {
  new_kernel("se", "squared exponential", sigma, lambda)
}

#' @rdname kernels
#' @export
kernel_periodic <- function(sigma = NULL, lambda = NULL, period, nu = Inf) {
  if (missing(period)) {
    abort(
      "argument",
      "{.arg period} is missing. Give the distance in x after which a curve
       repeats, as in {.code period = 360}."
    )
  }
  period <- as.double(check_positive(period))
  nu <- nu %||% Inf
  planar <- if (identical(nu, Inf)) kernel_se() else kernel_matern(nu = nu)
  label <- sprintf(
    "periodic %s (period %s)",
    planar$label,
    format_number(period, 4L)
  )
  new_kernel("periodic", label, sigma, lambda, period = period, planar = planar)
}

# The positions as the kernel sees them: distinct, increasing and, if it is
# periodic, folded into one period.
kernel_positions <- function(kernel, x) {
  period <- kernel$period
  if (is.null(period)) {
    return(x)
  }
  turns <- round(((x - x[[1L]]) / period) %% 1, 10L)
  folded <- period * sort(unique(turns %% 1))
  if (length(folded) > 1L) folded else x
}

# Every kernel's rows of the parameter table: see model-parameters.R.
kernel_parameters <- list(
  sigma = list(
    transform = "log_variance",
    unit = "smooth",
    accrued = TRUE,
    bounds = function(scales) log(c(1e-8, 1e10)),
    start = function(scales, guess) sqrt((1 - guess$white) * scales$smooth),
    starts = c(-4, 1),
    along = "x",
    reach = 2.5,
    linear = 1,
    prior = function(scales) {
      list("lognormal", sqrt(scales$smooth / scales$accrued), 1.5)
    }
  ),
  lambda = list(
    transform = "log_scale",
    unit = "span",
    bounds = function(scales) log(c(scales$spacing / scales$span / 10, 100)),
    start = function(scales, guess) guess$lambda,
    starts = c(-7, Inf),
    along = "x",
    reach = 1,
    linear = 1,
    prior = function(scales) list("lognormal", scales$span / 5, 1.25)
  )
)

# `family` and `...` select the kernel in src/bind_types.cpp. A `markov` kernel
# can be filtered along x.
new_kernel <- function(family, label, sigma, lambda, markov = FALSE, ...) {
  structure(
    list(
      family = family,
      label = label,
      markov = markov,
      values = c(
        sigma = given_or_na(sigma, check_positive),
        lambda = given_or_na(lambda, check_positive)
      ),
      ...
    ),
    class = "pgp_kernel"
  )
}

# A parameter that is to be estimated is held as NA.
given_or_na <- function(value, check, name = deparse(substitute(value))) {
  if (is.null(value)) NA_real_ else as.double(check(value, name))
}

# Of a kernel that is yet to be fitted.
kernel_label <- function(kernel) {
  if (isTRUE(kernel$any_nu)) "Matern" else kernel$label
}

#' @export
print.pgp_kernel <- function(x, ...) {
  writeLines(paste0("Kernel: ", kernel_label(x), describe_values(x$values)))
  invisible(x)
}

describe_values <- function(values) {
  if (length(values) == 0L) {
    return("")
  }
  shown <- ifelse(is.na(values), "estimated", paste("=", format_number(values)))
  paste0("; ", toString(paste(names(values), shown)))
}
