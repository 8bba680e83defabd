# Verbs that a posterior leaves to its fit. The default methods would return
# NULL, or fail with no word of the cause.
abort_posterior <- function() {
  abort(
    "argument",
    c(
      "This needs a fit, not a posterior.",
      i = "Use {.code posterior$fit}, or {.fn summary} and {.fn predict} on the
           posterior."
    )
  )
}

#' @export
fitted.pgp_mcmc <- function(object, ...) abort_posterior()

#' @export
residuals.pgp_mcmc <- function(object, ...) abort_posterior()

#' @export
logLik.pgp_mcmc <- function(object, ...) abort_posterior()

#' @export
simulate.pgp_mcmc <- function(object, nsim, seed, ...) abort_posterior()

#' @export
update.pgp_mcmc <- function(object, ...) abort_posterior()

#' @export
tidy.pgp_mcmc <- function(x, ...) abort_posterior()

#' @export
glance.pgp_mcmc <- function(x, ...) abort_posterior()

#' @export
augment.pgp_mcmc <- function(x, ...) abort_posterior()

#' @export
nobs.pgp_mcmc <- function(object, ...) abort_posterior()

#' @export
anova.pgp_mcmc <- function(object, ...) abort_posterior()

#' @export
profile.pgp_mcmc <- function(fitted, ...) abort_posterior()
