#' Tidy a fit
#'
#' Methods for the generics that broom uses.
#'
#' @param x A `pgp_fit`.
#' @param conf.int `TRUE` or `FALSE`: whether to add the intervals that
#'   [summary.pgp_fit()] describes.
#' @param conf.level A number between 0 and 1: their probability.
#' @param ... Unused.
#' @return A data frame.
#' * `tidy()`: a row for each estimated parameter, with `term`, `estimate`,
#'   `std.error` and perhaps `conf.low` and `conf.high`. A term such as
#'   `(1 | study)` has a row for its standard deviation. One such as
#'   `(forcing | taxon)` also has a row for its heritable share.
#' * `glance()`: one row, with `logLik`, `df`, `AIC`, `BIC`, `nobs`, `taxa`,
#'   `half_life`, `heritable_share` and `converged`.
#' @seealso [augment()][augment.pgp_result] for each reading's fitted value.
#' @examples
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree)
#' tidy(fit)
#' glance(fit)
#' @name tidiers
NULL

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

# nolint start: object_name_linter. The argument names are broom's.
#' @rdname tidiers
#' @export
tidy.pgp_fit <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  # nolint end
  profiled <- check_flag(conf.int) && inherits(x, "pgp_fit")
  make <- if (profiled) profiled_table else coefficient_table
  table <- make(x, check_level(conf.level))
  names(table) <- c("estimate", "std.error", "conf.low", "conf.high")
  if (inherits(x, "pgp_fit")) {
    table <- rbind(table, tidy_terms(x$problem, conf.level))
  }
  data.frame(
    term = rownames(table),
    table[seq_len(2L + 2L * conf.int)],
    row.names = NULL
  )
}

#' @rdname tidiers
#' @export
glance.pgp_fit <- function(x, ...) {
  loglik <- stats::logLik(x)
  data.frame(
    logLik = c(loglik),
    df = attr(loglik, "df"),
    AIC = stats::AIC(loglik),
    BIC = stats::BIC(loglik),
    nobs = nobs(x),
    taxa = length(x$problem$measured),
    half_life = half_life(x),
    heritable_share = heritable_share(x),
    converged = x$converged
  )
}
