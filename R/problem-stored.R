# How a fit holds its problem. The curves are saved once, as `fit$curves`. Under
# a family those are the readings: `fit$problem$curves` then has the working
# curves, and `fit$family` the rest of the family.

stored_problem <- function(problem) {
  problem[names(problem) != "curves"]
}

held_problem <- function(fit) {
  fit <- working_fit(fit)
  c(fit$problem, list(curves = fit$curves))
}

# The fit's estimates with another problem. Any readings stay.
with_problem <- function(fit, problem) {
  if (is.null(fit[["family"]])) {
    fit$curves <- problem$curves
    problem <- stored_problem(problem)
  }
  fit$problem <- problem
  fit
}

with_stored_family <- function(fit, family) {
  fit$problem$curves <- fit$curves
  fit$curves <- family$curves
  fit$family <- family[names(family) != "curves"]
  if (!is.null(family[["step"]])) {
    # Under a family that is named, the readings would be the counts themselves.
    fit$model$running <- fit$problem$given$model$running <- TRUE
    return(fit)
  }
  fit$model$family <- family$name
  if (family$name != family_name(fit$problem$given$model, fit$curves)) {
    fit$problem$given$model$family <- family$name
  }
  fit
}

# The two halves that with_stored_family() joined.
family_of <- function(fit) {
  if (!is.null(fit[["family"]])) c(fit$family, list(curves = fit$curves))
}

working_fit <- function(fit) {
  if (!is.null(fit[["family"]])) {
    fit$curves <- fit$problem$curves
    fit$problem$curves <- fit$family <- NULL
    fit$model <- without_family(fit$model)
  }
  fit
}
