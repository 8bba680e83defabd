#' Fit again with other arguments
#'
#' Fits again, with the arguments that you name replaced. The others, apart from
#' `start`, are those that the fit holds, whatever has since become of the
#' variables in its call. A fit from [pgp_search()] repeats its call.
#'
#' @param object A `pgp_fit`.
#' @param ... Named arguments of [pgp_fit()], or of [pgp_search()] for a fit
#'   that it made.
#' @param evaluate `TRUE` for the new fit, or `FALSE` for its call.
#' @return A fit, or a call.
#' @examples
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.1), truth)
#' fit <- pgp_fit(curves, tree)
#' AIC(fit, update(fit, tree = NULL))
#' @importFrom stats update
#' @export
update.pgp_fit <- function(object, ..., evaluate = TRUE) {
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
  searched <- !is.null(object$search) && is.call(object$call)
  maker <- if (searched) eval(call[[1L]], parent.frame()) else pgp_fit
  unknown <- setdiff(names(changes), names(formals(maker)))
  if (length(unknown) > 0L) {
    abort(
      "argument",
      c(
        "Unknown argument{?s}: {.arg {unknown}}.",
        i = if (searched) {
          "This fit is updated by {.fn pgp_search}. To keep its tree, give
           {.code ape::as.phylo(fit)} to {.fn pgp_fit}."
        }
      )
    )
  }
  if (searched) {
    return(eval(call, parent.frame()))
  }
  arguments <- held_arguments(object)
  arguments[names(changes)] <- list(...)
  fit <- do.call(pgp_fit, arguments)
  fit$call <- call
  fit
}

held_arguments <- function(fit) {
  problem <- fit_to_problem(fit)
  arguments <- fit[c("curves", "tree", "method", "control")]
  arguments[names(problem$given)] <- problem$given
  c(arguments, branches = problem$timing$type)
}
