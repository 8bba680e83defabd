#' Settings for fitting
#'
#' Sets when the optimiser stops, and which algorithm computes the likelihood.
#' You should seldom need to change either.
#' `vignette("performance", "evocurve")` gives timings.
#'
#' @param tolerance A positive number: stop when the log-likelihood that is left
#'   to gain falls below it.
#' @param max_iterations A whole number: the most steps from one start. Any
#'   above a million counts as that.
#' @param route A string: how the likelihood is computed.
#'   [summary()][summary.pgp_fit] names the route that was taken.
#'
#'   The default model has one route for all designs. Under `"auto"` or
#'   `"reduced"` it may reduce curves of over 64 distinct x to knots, and says
#'   so. Any other value keeps every x, up to 2,000 over all channels.
#'
#'   Under the kernel model, `"auto"` takes the cheapest route that suits the
#'   data. With \eqn{N} taxa, \eqn{n} distinct x and \eqn{m} points:
#'
#'   | Route | Takes | Cost |
#'   |---|---|---|
#'   | `"tree"` | one grid, with any replicates | \eqn{N n^2 + n^3} |
#'   | `"curve"` | one grid and a Matern kernel | \eqn{n N^2 + N^3} |
#'   | `"blocks"` | any design, within 4 GB | \eqn{(N + g) n^2 + n^3} |
#'   | `"dense"` | any design, up to 6,000 points | \eqn{m^3} |
#'   | `"reduced"` | any design with noise, within 4 GB | \eqn{N r^3} |
#'
#'   Here \eqn{g} counts each taxon's gaps, or its points if those are fewer.
#'   `"gaps"` is another name for `"blocks"`. The first two routes take neither
#'   known standard errors nor a spline mean. Only `"dense"` takes
#'   [process_se()], [process_general()] and [kernel_warped()].
#'
#'   Only `"reduced"` is approximate, and `"auto"` takes it only beyond 2,000
#'   points and 128 distinct x. Curves are then interpolated between \eqn{r}
#'   knots, and what that misses counts as noise. Knots are added until it is
#'   under 1% of the error variance, or there are 256.
#' @return Settings for [pgp_fit()], of class `pgp_control`.
#' @examples
#' pgp_control(tolerance = 1e-4)
#' @export
pgp_control <- function(
  tolerance = 1e-6,
  max_iterations = 200,
  route = "auto"
) {
  structure(
    list(
      tolerance = check_positive(tolerance),
      max_iterations = min(check_count(max_iterations), 1000000L),
      route = check_choice(route, c("auto", names(route_labels)))
    ),
    class = "pgp_control"
  )
}
