# The fit that a verb was given, in today's format.
check_fit <- function(fit) {
  fit <- opened(fit)
  if (!inherits(fit, "pgp_fit") && inherits(fit, "pgp_result")) {
    abort_not_one_fit(fit)
  }
  check_class(fit, "pgp_fit", "pgp_fit()")
}

abort_not_one_fit <- function(result) {
  text <- if (inherits(result, "pgp_mcmc")) {
    c("a posterior.", i = "Use {.code posterior$fit}.")
  } else if (inherits(result, "pgp_components")) {
    c(
      "components, which have no likelihood of the whole curves.",
      i = "Use {.fn pgp_fit}, or take one weight's fit from {.code fit$fits}."
    )
  } else {
    c(
      "a sample of trees.",
      i = "Take one, as in {.code fit$fits[[1]]}, or use {.fn lapply} on
           {.code fit$fits}."
    )
  }
  abort("argument", c(paste("This needs a single fit, not", text[1L]), text[2L]))
}
