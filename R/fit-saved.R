# Written on every result, so that a later version can tell how to read it.
fit_format <- 1L

# A result that may have been saved by another version. Anything else is
# returned as it is.
opened <- function(object) {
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
  object
}

# Format 1 marked its objects, and their parts, with an attribute.
without_stamps <- function(object) {
  if (typeof(object) != "list") {
    return(object)
  }
  kept <- attributes(object)
  `attributes<-`(
    lapply(unclass(object), without_stamps),
    kept[names(kept) != "stamp"]
  )
}
