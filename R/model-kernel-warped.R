#' Curves that shift along x as they evolve
#'
#' Under the other [kernels], evolution raises and lowers each part of a curve.
#' Under this one it also slides the curve's features left and right, which is
#' called time warping (Moriarty 2012). Use it with [process_se()] on a
#' [lineage()], as Moriarty does, or with any other process on a tree.
#'
#' Node \eqn{i} has the curve \eqn{z_i(x + f_i(x))}, where \eqn{z} has a
#' [squared exponential kernel][kernel_se]. The shift \eqn{f} is a second
#' Gaussian process, which evolves by the model's process. Its covariance is
#' `warp`\eqn{^2 k_T(i, j) \exp(-(x - x')^2 / (2\,}`warp_lambda`\eqn{^2))}.
#' Averaged over the shift, the correlation along x is
#' \deqn{c = \frac{1}{\sqrt{1 + C}}
#'   \exp\left(-\frac{(x - x')^2}{2 \lambda^2 (1 + C)}\right), \quad
#'   C = \mathrm{Var}(f_i(x) - f_j(x')) / \lambda^2.}
#' This correlation is broader between distant relatives than between close
#' ones. So the covariance is no longer one along x times one on the tree, and a
#' fit is slow.
#'
#' [pgp_simulate()] and [simulate()][simulate.pgp_fit] draw a shift, and then
#' the shifted curves. Such curves are not exactly Gaussian. Fits, predictions
#' and draws approximate them by the Gaussian process that has the same
#' covariance. So they do not recover the shift of any one curve, and a shift
#' that is small beside `lambda` is hard to tell from faster evolution. The mean
#' curve and the amplitude are not shifted.
#'
#' @section Size:
#' A fit takes up to 6,000 readings, and its time grows with the cube of their
#' number.
#'
#' @inheritParams kernels
#' @param warp A number, zero or more: the standard deviation of the shift in
#'   the units of x, or `NULL` to estimate it. Under [process_bm()] its square
#'   is the variance gained in one unit of branch length.
#' @param warp_lambda A positive number, the length scale of the shift in the
#'   units of x, or `NULL` to estimate it.
#' @return A kernel, of class `pgp_kernel`, for [pgp_model()].
#' @inherit pgp_components references
#' @examples
#' set.seed(1)
#' tree <- lineage(0:7)
#' truth <- pgp_model(kernel_warped(1, 1, warp = 1, warp_lambda = 5),
#'                    process_se(3), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 10, by = 0.5), truth, nodes = "all")
#' model <- pgp_model(kernel_warped(), process_se(), specific = 0,
#'                    amplitude = 1, mean = ~0)
#' pgp_fit(curves, tree, model)
#' @export
kernel_warped <- function(
  sigma = NULL,
  lambda = NULL,
  warp = NULL,
  warp_lambda = NULL
) {
  kernel <- new_kernel(
    "se",
    "warped squared exponential",
    sigma,
    lambda,
    dense = TRUE,
    warped = TRUE
  )
  kernel$values[c("warp", "warp_lambda")] <- c(
    given_or_na(warp, check_non_negative),
    given_or_na(warp_lambda, check_positive)
  )
  kernel
}

# Its rows of the parameter table: see model-parameters.R.
warp_parameters <- list(
  warp = list(
    transform = "log_sd",
    unit = "span",
    accrued = TRUE,
    vanishes = TRUE,
    bounds = function(scales) log(c(1e-5, 10)),
    start = function(scales, guess) guess$lambda / 2,
    starts = c(-6, 0.5),
    along = "x",
    reach = 1,
    linear = 1
  ),
  warp_lambda = list(
    transform = "log_scale",
    unit = "span",
    bounds = function(scales) log(c(1e-3, 100)),
    start = function(scales, guess) 3 * guess$lambda,
    starts = c(-4, 4),
    along = "x",
    reach = 1,
    linear = 1
  )
)

is_warped <- function(model) {
  isTRUE(model$kernel[["warped"]])
}
