# Checks of single arguments. Each returns its argument, or names it in an
# error of kind "argument".

abort_argument <- function(name, rule, value) {
  shown <- if (is.atomic(value) && length(value) %in% 1:5) {
    "{.val {value}}"
  } else {
    "{.obj_type_friendly {value}}"
  }
  abort("argument", paste0("{.arg {name}} must be {rule}, not ", shown, "."))
}

is_text <- function(values) is.character(values) || is.factor(values)

is_number <- function(value) {
  is.numeric(value) &&
    length(value) == 1L &&
    !is.matrix(value) &&
    is.finite(value)
}

is_flag <- function(value) {
  isTRUE(value) || isFALSE(value)
}

check_positive <- function(value, name = deparse(substitute(value))) {
  if (!is_number(value) || value <= 0) {
    abort_argument(name, "one positive number", value)
  }
  value
}

check_non_negative <- function(value, name = deparse(substitute(value))) {
  if (!is_number(value) || value < 0) {
    abort_argument(name, "one number, zero or more", value)
  }
  value
}

check_count <- function(value, name = deparse(substitute(value))) {
  if (
    !is_number(value) ||
      value < 1 ||
      value != round(value) ||
      value > .Machine$integer.max
  ) {
    abort_argument(name, "one whole number, 1 or more", value)
  }
  as.integer(value)
}

# simulate()'s `seed`, which holds until the calling function returns. It gives
# the attribute "seed" that stats::simulate() describes.
local_given_seed <- function(seed, frame = parent.frame()) {
  if (is.null(seed)) {
    if (!exists(".Random.seed", globalenv(), inherits = FALSE)) {
      stats::runif(1L)
    }
    return(get(".Random.seed", globalenv()))
  }
  if (!is_number(seed) || abs(seed) > .Machine$integer.max) {
    abort_argument("seed", "one whole number, or NULL", seed)
  }
  withr::local_seed(seed, frame)
  structure(seed, kind = as.list(RNGkind()))
}

check_level <- function(value, name = deparse(substitute(value))) {
  if (!is_number(value) || 1 + value <= 1 || value >= 1) {
    abort_argument(name, "one number between 0 and 1", value)
  }
  value
}

check_flag <- function(value, name = deparse(substitute(value))) {
  if (!is_flag(value)) {
    abort_argument(name, "TRUE or FALSE", value)
  }
  value
}

check_given <- function(value, name) {
  if (missing(value)) {
    abort("argument", "{.arg {name}} is missing, and has no default.")
  }
}

check_numbers <- function(value, name = deparse(substitute(value))) {
  check_given(value, name)
  if (!is.numeric(value) || length(value) == 0L || !all(is.finite(value))) {
    abort_argument(name, "a vector of finite numbers", value)
  }
  as.double(value)
}

# A data frame that was built as a list can have columns of any length.
check_frame <- function(value, name = deparse(substitute(value))) {
  if (!is.data.frame(value) || !is.list(value)) {
    abort_argument(name, "a data frame", value)
  }
  rows <- vapply(unclass(value), NROW, 0)
  odd <- which(rows != nrow(value))[1L]
  if (!is.na(odd) || is.null(names(value))) {
    abort(
      "argument",
      c(
        "{.arg {name}} is not a sound data frame.",
        x = if (!is.na(odd)) {
          "It has {nrow(value)} row{?s}, and its column {odd} has {rows[odd]}."
        },
        i = "Make it with {.fn data.frame}."
      )
    )
  }
  value
}

# `maker` names the function that makes such an object.
check_class <- function(
  value,
  class,
  maker,
  name = deparse(substitute(value))
) {
  check_given(value, name)
  if (!inherits(value, class)) {
    abort_argument(name, paste("made by", maker), value)
  }
  value
}

# One of `choices`; the whole vector, as in a default, stands for its first.
check_choice <- function(value, choices, name = deparse(substitute(value))) {
  if (identical(value, choices)) {
    return(choices[[1L]])
  }
  if (!is.character(value) || length(value) != 1L || !value %in% choices) {
    abort_argument(
      name,
      paste("one of", toString(dQuote(choices, FALSE))),
      value
    )
  }
  value
}

# One or more of `choices`.
check_among <- function(value, choices, name = deparse(substitute(value))) {
  if (length(value) == 0L || !all(value %in% choices)) {
    abort_argument(name, paste("among", toString(choices, 200L)), value)
  }
  value
}

# A misspelt argument would otherwise vanish into `...`.
check_dots_empty <- function(...) {
  if (...length() > 0L) {
    abort("argument", "Unknown argument{?s}: {.arg {names_of_dots(...)}}.")
  }
}

names_of_dots <- function(...) {
  given <- rlang::names2(as.list(substitute(list(...)))[-1L])
  ifelse(nzchar(given), given, "(unnamed)")
}
