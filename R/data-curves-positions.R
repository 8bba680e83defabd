# The position of each of `count` columns: `x` if given, or else read from
# their names.
column_positions <- function(headers, count, x, format = number_format()) {
  if (!is.null(x)) {
    x <- time_positions(x) %||% check_numbers(x)
    if (length(x) != count) {
      abort(
        "curves",
        "{.arg x} has {length(x)} position{?s}, but the curves have {count}
         column{?s} of values."
      )
    }
    return(x)
  }
  x <- parse_numbers(headers, format)
  if (length(x) == count && all(is.finite(x))) {
    return(x)
  }
  time_positions(headers, NULL) %||% decode_positions(headers, count, format)
}

# For names that are not plain numbers. A lone column needs no position.
decode_positions <- function(headers, count, format) {
  if (all(is_blank(headers))) {
    return(if (count == 1L) 0 else abort_positions("The columns have no names"))
  }
  headers <- without_common_word(headers)
  readings <- position_readings(headers, format)
  if (length(readings) == 1L && !looks_deduplicated(headers, readings[[1L]])) {
    return(readings[[1L]])
  }
  if (count == 1L) 0 else abort_headers(headers, readings, format)
}

# As in Day02 and Day04. Other words may number things that are no positions.
without_common_word <- function(headers) {
  pattern <- paste0(
    "^(d|days?|h|hours?|min|w|wk|weeks?|months?|years?|age|t|time|",
    "temp|temperature|wl|nm|wavelength|hz|ph|dose)[ _.]?(?=-?\\d)"
  )
  found <- regexpr(pattern, lower_case(headers), perl = TRUE)
  if (length(unique(regmatches(lower_case(headers), found))) != 1L) {
    return(headers)
  }
  substring(headers, attr(found, "match.length") + 1L)
}

# Splits names such as "X400", "400nm" or "1.5 (s)" into a number, NA where
# there is none, and a unit.
split_headers <- function(headers) {
  pattern <- paste0(
    "^\\s*[Xx]?([-+\u2212.]?[.,]?\\d+(?:[.,]\\d+)*(?:[eE][-+.]?\\d+)?)",
    "[\\s._]*([^\\d]*|\\(?cm[-.]1\\)?)$"
  )
  headers[!validEnc(headers)] <- NA
  headers[!grepl(pattern, headers, perl = TRUE)] <- NA
  list(
    number = sub(pattern, "\\1", headers, perl = TRUE),
    unit = trimws(sub(pattern, "\\2", headers, perl = TRUE))
  )
}

are_positions <- function(headers) {
  !is.na(split_headers(headers)$number)
}

# The distinct ways to read all the names as numbers in one unit. make.names()
# turns both -5 and .5 into X.5, and both 1e-03 and 1e+03 into X1e.03; one
# reading wins only if it alone puts the columns in order.
position_readings <- function(headers, format) {
  parts <- split_headers(headers)
  if (length(unique(parts$unit)) > 1L) {
    return(list())
  }
  number <- parts$number
  negative <- ifelse(grepl("^[Xx]", headers), sub("^\\.", "-", number), number)
  spellings <- lapply(list(number, negative), function(text) {
    lapply(c("e-", "e+"), function(sign) sub("[eE]\\.", sign, text))
  })
  readings <- lapply(do.call(c, spellings), parse_numbers, format)
  readings <- unique(Filter(function(x) all(is.finite(x)), readings))
  ordered <- Filter(is_monotone, readings)
  if (length(ordered) == 1L) ordered else readings
}

is_monotone <- function(x) {
  !anyNA(x) && (all(diff(x) > 0) || all(diff(x) < 0))
}

# R renames a second column 400 to X400.1, which also reads as a position.
# An even grid settles it.
looks_deduplicated <- function(headers, x) {
  stems <- sub("^(X\\d+)\\.\\d+$", "\\1", headers)
  steps <- diff(x)
  any(stems != headers) &&
    identical(make.unique(stems), headers) &&
    (length(x) == 2L || any(abs(steps - steps[1L]) > 1e-6 * abs(steps[1L])))
}

abort_headers <- function(headers, readings, format) {
  if (length(readings) > 1L) {
    at <- which(readings[[1L]] != readings[[2L]])[1L]
    abort_positions(
      "The column name {.val {headers[at]}} could mean {readings[[1]][at]} or
       {readings[[2]][at]}"
    )
  }
  if (length(readings) == 1L) {
    abort_positions(
      "The column name {.val {grep('[.]1$', headers, value = TRUE)[1]}} could be
       a position, or R's name for a repeated one"
    )
  }
  parts <- split_headers(headers)
  at <- which(is.na(parts$number) | parts$unit != parts$unit[1L])[1L]
  if (!is.na(parts$number[at])) {
    abort_positions(
      "The column names {.val {headers[c(1, at)]}} are in different units"
    )
  }
  if (is.na(at)) {
    at <- which(!is.finite(parse_numbers(parts$number, format)))[1L]
    abort_positions(
      "The column name {.val {headers[at]}} is not a number with the decimal
       mark {.val {format$dec}}"
    )
  }
  abort_positions(
    "The column name {.val {headers[at]}} is not a position such as 400, X400 or
     400nm"
  )
}

# `fault` is a cli template, filled in the caller's frame.
abort_positions <- function(fault) {
  abort(
    "curves",
    c(
      paste0(fault, "."),
      i = "Give the position of each column in {.arg x}, rename the columns, or
           name those that are no part of the curves in {.arg drop}.",
      i = "A column may also be named as {.arg individual} or {.arg trials}, or
           among the {.arg covariates}.",
      i = long_hint()
    ),
    env = parent.frame()
  )
}

long_hint <- function() {
  "If a table has a row for each point, name its columns with {.arg taxon},
   {.arg x} and {.arg y}."
}

# For increasing positions such as a series of doses, which crowd at one end of
# a plain axis and are far more even on a logarithmic one.
note_geometric <- function(x) {
  positive <- x[x > 0]
  if (x[[1L]] < 0 || length(positive) < 4L || max(x) < 100 * positive[[1L]]) {
    return(NULL)
  }
  middle <- function(x) abs(mean(x - x[[1L]]) / diff(range(x)) - 0.5)
  if (middle(log(positive)) > middle(positive) / 2) {
    return(NULL)
  }
  # A control stands two steps below the least of the others.
  zero <- positive[[1L]] * exp(-2 * mean(diff(log(positive))))
  new_note(
    "geometric",
    c(
      "The positions grow by factors, so the fit takes the smallest as nearly",
      "one place. Curves of this kind are better fitted on a logarithmic x:",
      "refit after curves <- as_curves(curves) and",
      if (x[[1L]] == 0) {
        sprintf("curves$x <- log10(pmax(curves$x, %.2g)).", zero)
      } else {
        "curves$x <- log10(curves$x)."
      }
    )
  )
}
