# Every error has the classes `evocurve_error_<kind>` and `evocurve_error`.
# `message` is a cli template, and so must be a literal: users' text enters it
# only through `{}` substitutions, which cli does not interpret again.
abort <- function(kind, message, env = parent.frame()) {
  cli::cli_abort(
    message,
    class = c(paste0("evocurve_error_", kind), "evocurve_error"),
    call = NULL,
    .envir = env
  )
}

# `fault` says what is wrong with it.
abort_damaged <- function(fault) {
  abort(
    "damaged",
    c(
      "This object has been edited or damaged: {fault}.",
      i = "Make it again. To alter one of its parts, take a copy of that part."
    )
  )
}

warn <- function(kind, message, env = parent.frame()) {
  cli::cli_warn(
    message,
    class = c(paste0("evocurve_warning_", kind), "evocurve_warning"),
    .envir = env
  )
}

inform <- function(kind, message, env = parent.frame(), ...) {
  cli::cli_inform(
    message,
    class = c(paste0("evocurve_message_", kind), "evocurve_message"),
    ...,
    .envir = env
  )
}
