# Users may edit curves, as in `curves$y <- log(curves$y)`. This returns them
# unchanged if they are still what as_curves() could have made.
check_curves <- function(curves) {
  if (!is.list(curves)) {
    abort_argument("curves", "made by as_curves()", unclass(curves))
  }
  parts <- unclass(curves)
  count <- length(parts[["y"]])
  sound <- c(
    taxa = are_names(parts[["taxa"]]),
    x = are_finite(parts[["x"]]),
    y = are_finite(parts[["y"]]),
    taxon = are_indices(parts[["taxon"]], count, length(parts[["taxa"]])),
    column = are_indices(parts[["column"]], count, length(parts[["x"]])),
    individual = are_groups(parts[["individual"]], count),
    se = are_errors(parts[["se"]], count),
    channel = are_groups(parts[["channel"]], count),
    trials = are_errors(parts[["trials"]], count),
    censored = are_sides(parts[["censored"]], count),
    covariates = are_rows(parts[["covariates"]], count)
  )
  if (!all(sound)) {
    part <- names(sound)[!sound][[1L]]
    rule <- curves_rules[[part]] # nolint: object_usage_linter. cli reads it.
    abort(
      "damaged",
      c(
        "These curves have been edited: {.field {part}} must hold {rule}.",
        i = "Edit a matrix or a table of them, and call {.fn as_curves} again."
      )
    )
  }
  curves
}

curves_rules <- c(
  taxa = "distinct names",
  x = "finite doubles",
  y = "finite doubles",
  taxon = "an integer index into taxa for each y",
  column = "an integer index into x for each y",
  individual = "a factor's level for each y, with no level unused",
  se = "a number, zero or more, for each y",
  channel = "a factor's level for each y, with no level unused",
  trials = "a number, zero or more, for each y",
  censored = "-1L, 0L or 1L for each y",
  covariates = "a data frame with a row for each y"
)

are_names <- function(names) {
  rlang::is_bare_character(names) &&
    length(names) > 0L &&
    is.null(dim(names)) &&
    !anyNA(names) &&
    !anyDuplicated(names)
}

# A sum is quick, and is seldom infinite unless a term is.
are_finite <- function(values) {
  rlang::is_bare_double(values) &&
    length(values) > 0L &&
    is.null(dim(values)) &&
    (is.finite(sum(values)) || all(is.finite(values)))
}

are_groups <- function(groups, count) {
  is.null(groups) ||
    (is.factor(groups) &&
      are_indices(unclass(groups), count, nlevels(groups)) &&
      all(tabulate(groups, nlevels(groups)) > 0L))
}

are_errors <- function(se, count) {
  is.null(se) || (are_finite(se) && length(se) == count && min(se) >= 0)
}

are_sides <- function(sides, count) {
  is.null(sides) || is.integer(sides) && are_indices(sides + 2L, count, 3L)
}

are_rows <- function(frame, count) {
  is.null(frame) || is.data.frame(frame) && nrow(frame) == count
}
