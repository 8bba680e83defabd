#' Fit again with other arguments
#'
#' Fits again, replacing the arguments that you name. The other arguments, apart
#' from `start`, are taken from the fit itself. So it does not matter if the
#' variables in its call have since changed or gone.
#'
#' Components, fits to a sample of trees, posteriors and fits from
#' [pgp_search()] repeat their call instead, and so do need its variables.
#'
#' @param object A [pgp_result].
#' @param ... Named arguments of [pgp_fit()], or of whichever function made
#'   `object`.
#' @param evaluate `TRUE` for the new fit, or `FALSE` for its call.
#' @return A fit, or a call.
#' @examples
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.1), truth)
#' fit <- pgp_fit(curves, tree)
#' AIC(fit, update(fit, tree = NULL))
#' @importFrom stats update
#' @rawNamespace S3method(update,pgp_sealed,update.pgp_result)
#' @aliases update.pgp_fit
#' @export
update.pgp_result <- function(object, ..., evaluate = TRUE) {
  object <- opened(object)
  changes <- as.list(match.call(expand.dots = FALSE)$...)
  if (!all(nzchar(rlang::names2(changes)))) {
    abort(
      "argument",
      c(
        "{.fn update} takes named arguments of {.fn pgp_fit}.",
        i = "For another mean, give {.code model = pgp_model(mean = ~diet)}."
      )
    )
  }
  # The default method would drop an argument that is set to NULL.
  call <- as.list(if (is.call(object$call)) object$call else quote(pgp_fit()))
  call[names(changes)] <- changes
  call <- as.call(call)
  if (!check_flag(evaluate)) {
    return(call)
  }
  held <- inherits(object, "pgp_fit") && is.null(object$search)
  if (!held && !is.call(object$call)) {
    abort(
      "damaged",
      c(
        "This result does not hold the call that would be repeated.",
        i = "Make it again, or update one of the fits that it holds."
      )
    )
  }
  maker <- if (held) pgp_fit else eval(call[[1L]], parent.frame())
  check_changes(setdiff(names(changes), names(formals(maker))), object)
  if (!held) {
    return(eval(call, parent.frame()))
  }
  arguments <- held_arguments(object)
  arguments[names(changes)] <- list(...)
  # By name, or the call of each tree's fit would hold a whole sample of trees.
  symbols <- lapply(rlang::set_names(names(arguments)), as.name)
  fit <- do.call("pgp_fit", symbols, envir = list2env(arguments))
  fit$call <- call
  fit
}

check_changes <- function(unknown, fit) {
  if (length(unknown) > 0L) {
    abort(
      "argument",
      c(
        "Unknown argument{?s}: {.arg {unknown}}.",
        i = if (!is.null(fit$search)) {
          "This fit is updated by {.fn pgp_search}. To keep its tree, give
           {.code ape::as.phylo(fit)} to {.fn pgp_fit}."
        }
      )
    )
  }
}

held_arguments <- function(fit) {
  problem <- fit_to_problem(fit)
  arguments <- fit[c("curves", "tree", "method", "control")]
  arguments[names(problem$given)] <- problem$given
  c(arguments, branches = problem$timing$type)
}
