# C++ trusts what R has checked, but users can edit any list, and files decay.
# So an object that is costly to check again is stamped with a fingerprint of
# each part. Taking it costs one pass over memory.

fingerprints <- function(object) {
  parts <- unclass(object)
  parts$call <- NULL
  # Their values may be edited, as check_model() reads them each time.
  if (inherits(object, c("pgp_kernel", "pgp_process"))) {
    parts$values <- names(parts[["values"]])
  }
  engine_fingerprints(parts)
}

stamped <- function(object) {
  attr(object, "stamp") <- fingerprints(object)
  object
}

is_intact <- function(object) {
  is.list(object) && identical(fingerprints(object), attr(object, "stamp"))
}

# `what` names the kind of object.
check_stamp <- function(object, what) {
  if (is_intact(object)) {
    return(object)
  }
  changed <- changed_parts(object)
  abort(
    "damaged",
    c(
      "This {what} has been edited or damaged since it was made.",
      x = if (length(changed) > 0L) "Changed: {.field {changed}}.",
      i = "Make it again. To alter one of its parts, take a copy of that part."
    )
  )
}

changed_parts <- function(object) {
  before <- attr(object, "stamp")
  if (is.list(object) && is.double(before)) {
    now <- fingerprints(object)
    parts <- union(names(before), names(now))
    parts[!(before[parts] == now[parts]) %in% TRUE]
  }
}
