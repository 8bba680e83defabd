# Verbs that a posterior leaves to its fit. The default methods would return
# NULL, or fail with no word of the cause.
refuse_posterior <- function(object, ...) {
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
fitted.pgp_mcmc <- refuse_posterior

#' @export
residuals.pgp_mcmc <- refuse_posterior

#' @export
logLik.pgp_mcmc <- refuse_posterior

#' @export
simulate.pgp_mcmc <- function(object, nsim = 1, seed = NULL, ...) {
  refuse_posterior()
}

#' @export
update.pgp_mcmc <- refuse_posterior
