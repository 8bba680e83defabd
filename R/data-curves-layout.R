# `named` holds what the user gave for each role but x.
table_to_curves <- function(table, x, named, layout) {
  if (is.character(x) && is.null(read_times(x))) {
    named$x <- x
    x <- NULL
  }
  map <- if (is_taxon_map(named[["taxon"]])) named[["taxon"]]
  if (!is.null(map)) {
    named$taxon <- NULL
  }
  roles <- find_roles(table$headers, named)
  if (layout == "auto") {
    layout <- guess_layout(table, x, named, roles)
  }
  given <- c(names(Filter(is.character, named)), if (!is.null(x)) "positions")
  check_layout_arguments(given, layout)
  switch(
    layout,
    long = long_curves(table, with_outline_roles(table, roles, named), map),
    wide = wide_curves(table, x, roles, map),
    transposed = transposed_curves(
      table,
      if (is.null(named[["x"]])) key_column(table) else roles[["x"]][[1L]],
      map
    )
  )
}

check_layout_arguments <- function(given, layout) {
  if ("positions" %in% given && layout != "wide") {
    abort(
      "argument",
      "For a {layout} table {.arg x} must be the name of a column, not the
       positions themselves."
    )
  }
  unused <- switch(
    layout,
    wide = intersect(given, c("x", "y", "se", "sd", "n")),
    transposed = setdiff(given, "x")
  )
  if (length(unused) > 0L) {
    abort(
      "argument",
      c(
        "{.arg {unused}} cannot name a column of a {layout} table.",
        i = long_hint()
      )
    )
  }
}

# The indices of the columns that play each role; absent where none does. The
# measurements may have a column for each channel, and x one for each curve.
find_roles <- function(headers, named) {
  roles <- list()
  for (role in names(Filter(function(n) !is.null(n) && !isFALSE(n), named))) {
    names <- named[[role]]
    several <- role %in% c("y", "covariates", roles_of_readings)
    most <- if (several) length(names) else 1L
    if (!is.character(names) || !length(names) %in% seq_len(most)) {
      abort_argument(role, "the name of one column", names)
    }
    roles[[role]] <- unlist(lapply(names, function(name) {
      found <- named_columns(headers, name, role)
      if (role == "x") found else only_column(found, name)
    }))
  }
  taken <- unlist(roles)
  if (anyDuplicated(taken)) {
    abort(
      "argument",
      "The column {.val {headers[taken[[anyDuplicated(taken)]]]}} is named
       twice."
    )
  }
  with_usual_roles(roles, replace(headers, taken, ""), named)
}

# Adds those that the user did not name, from the `headers` that are left.
with_usual_roles <- function(roles, headers, named) {
  all <- c("taxon", "x", "y", "individual", "se", "trials", "channel")
  given <- names(Filter(Negate(is.null), named))
  for (role in setdiff(all, given)) {
    found <- matching_columns(headers, role)
    roles[[role]] <- if (role == "x") found else only_column(found, role)
  }
  for (role in setdiff(names(role_patterns), c(given, names(roles)))) {
    found <- which(names_role(headers, role))
    roles[[role]] <- if (length(found) == 1L) found
  }
  roles$taxon <- roles[["taxon"]] %||% find_column(headers, "species")
  if (isFALSE(named[["se"]]) || !all(c("sd", "n") %in% names(roles))) {
    roles[c("sd", "n")] <- NULL
  }
  roles
}

# These may have a column for each channel.
roles_of_readings <- c("se", "sd", "n", "trials")

# The names of columns that are read only if the table has just one such.
role_patterns <- c(
  se = "^(s[.]?e[.]?m?[.]?|(std|standard)[ ._]*err(or)?)$",
  sd = "^(s[.]?d[.]?|(std?|standard)[ ._]*dev(iation)?)$",
  n = "^n$",
  censored = "^censored$"
)

names_role <- function(headers, role) {
  grepl(role_patterns[[role]], trimws(lower_case(headers)))
}

# An exact name wins over one in another letter case. NULL if there is none.
matching_columns <- function(headers, name) {
  found <- which(headers == name)
  if (length(found) == 0L) {
    found <- which(trimws(lower_case(headers)) == lower_case(name))
  }
  if (length(found) > 0L) found
}

named_columns <- function(headers, name, argument) {
  matching_columns(headers, name) %||%
    abort(
      "curves",
      c(
        "{.arg {argument}} names no column: {.val {name}}.",
        i = "The columns are {.val {headers}}."
      )
    )
}

find_column <- function(headers, name) {
  only_column(matching_columns(headers, name), name)
}

only_column <- function(found, name) {
  if (length(found) > 1L) {
    abort(
      "curves",
      c(
        "Columns {found} are all called {.val {name}}.",
        i = "Rename or remove all but one."
      )
    )
  }
  found
}

guess_layout <- function(table, x, named, roles) {
  has <- function(role) !is.null(roles[[role]])
  if (has("y") && (has("x") || is.character(named[["y"]]))) {
    "long"
  } else if (is.character(named[["x"]])) {
    if (has("taxon")) "long" else "transposed"
  } else if (has("taxon") || !is.null(x)) {
    "wide"
  } else {
    guess_orientation(table)
  }
}

# Whether the first column of a table with no named role holds taxa or x.
guess_orientation <- function(table) {
  key <- key_column(table)
  corner <- table$headers[key]
  first <- peek_x(table, key)
  others <- table$headers[-c(key, if (!nzchar(table$headers[1L])) 1L)]
  timed <- holds_times(table$columns[[key]])
  if (length(others) == 0L || all(is.na(first), !timed)) {
    return("wide")
  }
  if (all(are_positions(others))) {
    return(orient_by_corner(corner, first, others))
  }
  in_order <- !is.null(table$lines) && is_monotone(first)
  if (any(names_axis(corner), in_order, timed)) "transposed" else "wide"
}

# With numbers both along the header and down the first column, only the cell
# where they meet can tell.
orient_by_corner <- function(corner, first, others) {
  if (anyNA(first) || are_positions(corner)) {
    return("wide")
  }
  # read.csv() calls a column with no header X.
  if (names_axis(corner) && corner != "X") {
    return("transposed")
  }
  abort(
    "curves",
    c(
      "Both the header ({.val {others[1]}}, ...) and the first column
       ({.val {first[1]}}, ...) are numbers, so either could name the taxa.",
      i = "Use {.code layout = \"wide\"} if each row is a curve, and
           {.code layout = \"transposed\"} if each column is."
    )
  )
}

# The first column, unless that holds numbers and a later one is named like x
# and either is in order or follows the row numbers that write.csv() adds.
key_column <- function(table) {
  headers <- table$headers
  numbers <- function(j) peek_x(table, j)
  axis <- which(names_axis(headers) & headers != "X")[1L]
  if (is.na(axis) || all(is.na(numbers(1L)))) {
    return(1L)
  }
  after_row_numbers <- axis == 2L && !nzchar(headers[1L])
  if (after_row_numbers || is_monotone(numbers(axis))) axis else 1L
}

names_axis <- function(header) {
  !is.na(axis_word(header))
}

# The word that makes a header the name of an axis, or NA.
axis_word <- function(header) {
  pattern <- paste0(
    "^(x|wl|nm|hz|wave ?(length|number)s?|frequency|time|date|",
    "temp(erature)?|days?|hours?|age|dose|ph)",
    "([^a-z0-9][^0-9]*)?$"
  )
  header <- sub("[.]{3}\\d+$", "", lower_case(header))
  ifelse(grepl(pattern, header), sub(pattern, "\\1", header), NA)
}

# The `key` and the later columns that are named like it, as where each spectrum
# has its own wavelengths. R numbers names that repeat.
axis_columns <- function(headers, key) {
  stems <- lower_case(sub("[._ ]*\\d+$", "", headers, useBytes = TRUE))
  words <- axis_word(stems)
  alike <- (headers == headers[key] & nzchar(headers)) |
    (words == words[key] & (words != "x" | stems == stems[key]))
  union(key, which(alike & seq_along(headers) > key))
}
