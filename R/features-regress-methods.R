#' @rdname pgp_regress
#' @export
vcov.pgp_regression <- function(object, ...) {
  object$covariance
}

#' @rdname pgp_regress
#' @export
nobs.pgp_regression <- function(object, ...) {
  length(object$taxa)
}

#' @rdname pgp_regress
#' @export
confint.pgp_regression <- function(object, parm, level = 0.95, ...) {
  check_dots_empty(...)
  tails <- interval_tails(level)
  ends <- object$coefficients +
    outer(sqrt(diag(object$covariance)), stats::qt(tails, object$df))
  colnames(ends) <- percent_names(tails)
  if (missing(parm)) {
    return(ends)
  }
  choices <- if (is.numeric(parm)) seq_len(nrow(ends)) else rownames(ends)
  ends[check_among(parm, choices), , drop = FALSE]
}

#' @rdname pgp_regress
#' @export
tidy.pgp_regression <- function(
  x,
  conf.level = 0.95, # nolint: object_name_linter.
  ...
) {
  error <- sqrt(diag(x$covariance))
  ends <- stats::confint(x, level = conf.level)
  data.frame(
    term = names(x$coefficients),
    estimate = x$coefficients,
    std.error = error,
    statistic = x$coefficients / error,
    p.value = 2 * stats::pt(-abs(x$coefficients / error), x$df),
    conf.low = ends[, 1L],
    conf.high = ends[, 2L],
    row.names = NULL
  )
}

#' @rdname pgp_regress
#' @export
glance.pgp_regression <- function(x, ...) {
  data.frame(
    lambda = x$lambda %||% NA_real_,
    df.residual = x$df,
    nobs = length(x$taxa)
  )
}

#' @rdname pgp_regress
#' @export
summary.pgp_regression <- function(object, level = 0.95, ...) {
  check_dots_empty(...)
  tidy.pgp_regression(object, level)
}

#' @rdname pgp_regress
#' @export
as.data.frame.pgp_regression <- function(
  x,
  row.names = NULL, # nolint: object_name_linter.
  optional = FALSE,
  ...
) {
  tidy.pgp_regression(x)
}

#' @export
print.pgp_regression <- function(x, ...) {
  writeLines(sprintf(
    "%s of %s in %s, with 95%% intervals:",
    if (is.null(x$lambda)) "Regression" else "Phylogenetic regression",
    deparse1(x$formula),
    count_of(length(x$taxa), "taxon", "taxa")
  ))
  table <- tidy.pgp_regression(x)
  print(table[names(table) != "statistic"], digits = 3L, row.names = FALSE)
  writeLines(sprintf("Pagel's lambda of the residuals is %.2f.", x$lambda))
  write_notes(x$notes)
  invisible(x)
}
