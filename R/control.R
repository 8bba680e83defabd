#' Settings for fitting
#'
#' @param tolerance A positive number: stop when the log-likelihood that is left
#'   to gain falls below it.
#' @param max_iterations A whole number: the most steps from one start.
#' @param route A string. `"tree"` prunes the tree and suits many taxa.
#'   `"curve"` runs a Kalman filter along x and suits long curves; it needs a
#'   Matern kernel. Both are exact, and `"auto"` takes the cheaper.
#' @return Settings for [pgp_fit()], of class `pgp_control`.
#' @examples
#' pgp_control(tolerance = 1e-4)
#' @export
pgp_control <- function(tolerance = 1e-6, max_iterations = 200,
                        route = "auto") {
  structure(
    list(
      tolerance = check_positive(tolerance),
      max_iterations = check_count(max_iterations),
      route = check_choice(route, c("auto", names(route_labels)))
    ),
    class = "pgp_control"
  )
}
