# A fit, a posterior or components, as users get them: stamped, and with a first
# class whose methods (in methods-sealed.R) check the stamp before a verb runs.
sealed <- function(object) {
  object <- stamped(with_inner_fits(object, sealed))
  class(object) <- union("pgp_sealed", class(object))
  object
}

# A sealed object, checked, as the plain one that the package's code may alter
# and pass on at no further cost. Anything else is returned as it is.
opened <- function(object) {
  if (!inherits(object, "pgp_sealed")) {
    return(object)
  }
  format <- if (is.list(object)) object[["format"]]
  if (is_number(format) && format != fit_format) {
    abort(
      "format",
      c(
        "This fit has format {format}, and this version of evocurve reads format
         {fit_format}.",
        i = "Update evocurve, or fit the curves again."
      )
    )
  }
  unsealed(check_stamp(object, "fit"))
}

unsealed <- function(object) {
  attr(object, "stamp") <- NULL
  class(object) <- setdiff(class(object), "pgp_sealed")
  with_inner_fits(object, unsealed)
}

# Users may take these fits out, so each has a seal of its own.
with_inner_fits <- function(object, change) {
  if (!is.null(object[["fit"]])) {
    object$fit <- change(object$fit)
  }
  if (!is.null(object[["fits"]])) {
    object$fits <- lapply(object$fits, change)
  }
  object
}
