# Each generic opens a sealed object, then finds the method of its own class.
# anova(), AIC() and BIC() read their fits only through other verbs.

#' @export
print.pgp_sealed <- function(x, ...) {
  print(opened(x), ...)
  invisible(x)
}

#' @export
plot.pgp_sealed <- function(x, ...) plot(opened(x), ...)

#' @export
summary.pgp_sealed <- function(object, ...) summary(opened(object), ...)

#' @export
coef.pgp_sealed <- function(object, ...) stats::coef(opened(object), ...)

#' @export
vcov.pgp_sealed <- function(object, ...) stats::vcov(opened(object), ...)

#' @export
confint.pgp_sealed <- function(object, ...) confint(opened(object), ...)

#' @export
profile.pgp_sealed <- function(fitted, ...) profile(opened(fitted), ...)

#' @export
logLik.pgp_sealed <- function(object, ...) stats::logLik(opened(object), ...)

#' @export
nobs.pgp_sealed <- function(object, ...) nobs(opened(object), ...)

#' @export
fitted.pgp_sealed <- function(object, ...) stats::fitted(opened(object), ...)

#' @export
residuals.pgp_sealed <- function(object, ...) {
  stats::residuals(opened(object), ...)
}

#' @export
predict.pgp_sealed <- function(object, ...) stats::predict(opened(object), ...)

#' @export
simulate.pgp_sealed <- function(object, ...) simulate(opened(object), ...)

#' @export
tidy.pgp_sealed <- function(x, ...) tidy(opened(x), ...)

#' @export
glance.pgp_sealed <- function(x, ...) glance(opened(x), ...)

#' @export
augment.pgp_sealed <- function(x, ...) augment(opened(x), ...)

# nolint start: object_name_linter. The generics are in other files.
#' @export
pgp_loo.pgp_sealed <- function(fit, ...) pgp_loo(opened(fit), ...)

#' @export
pgp_draws.pgp_sealed <- function(fit, ...) pgp_draws(opened(fit), ...)

#' @rawNamespace S3method(ape::as.phylo, pgp_sealed)
as.phylo.pgp_sealed <- function(x, ...) ape::as.phylo(opened(x), ...)

#' @rawNamespace S3method(posterior::as_draws, pgp_sealed)
as_draws.pgp_sealed <- function(x, ...) posterior::as_draws(opened(x), ...)
# nolint end
