# `named` holds what the user gave for each role but x.
table_to_curves <- function(table, x, named, layout) {
  if (is.character(x)) {
    named$x <- x
    x <- NULL
  }
  roles <- find_roles(table$headers, named)
  if (layout == "auto") {
    layout <- guess_layout(table, x, named, roles)
  }
  given <- c(names(Filter(is.character, named)), if (!is.null(x)) "positions")
  check_layout_arguments(given, layout)
  switch(
    layout,
    long = long_curves(table, roles),
    wide = wide_curves(table, x, roles),
    transposed = transposed_curves(
      table,
      if (is.null(named[["x"]])) key_column(table) else roles[["x"]]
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
    wide = intersect(given, c("x", "y", "se")),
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

# The index of the column that plays each role; absent where none does.
find_roles <- function(headers, named) {
  roles <- list()
  all_roles <- c("taxon", "x", "y", "individual", "se", "channel")
  for (role in all_roles) {
    name <- named[[role]]
    if (is.null(name) || isFALSE(name)) {
      next
    }
    if (!rlang::is_string(name)) {
      abort_argument(role, "the name of one column", name)
    }
    roles[[role]] <- find_column(headers, name)
    if (is.null(roles[[role]])) {
      abort(
        "curves",
        c(
          "{.arg {role}} names no column: {.val {name}}.",
          i = "The columns are {.val {headers}}."
        )
      )
    }
  }
  if (anyDuplicated(roles)) {
    abort(
      "argument",
      "Two arguments name the column
       {.val {headers[roles[[anyDuplicated(roles)]]]}}."
    )
  }
  headers[unlist(roles)] <- ""
  for (role in setdiff(all_roles, names(Filter(Negate(is.null), named)))) {
    roles[[role]] <- find_column(headers, role)
  }
  if (is.null(roles[["taxon"]])) {
    roles$taxon <- find_column(headers, "species")
  }
  roles
}

# An exact name wins over one in another letter case.
find_column <- function(headers, name) {
  found <- which(headers == name)
  if (length(found) == 0L) {
    found <- which(trimws(lower_case(headers)) == lower_case(name))
  }
  if (length(found) > 1L) {
    abort(
      "curves",
      c(
        "Columns {found} are all called {.val {name}}.",
        i = "Rename or remove all but one."
      )
    )
  }
  if (length(found) == 1L) found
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
  first <- parse_numbers(table_column(table, key), table$format)
  others <- table$headers[-c(key, if (!nzchar(table$headers[1L])) 1L)]
  if (all(is.na(first)) || length(others) == 0L) {
    return("wide")
  }
  if (all(are_positions(others))) {
    return(orient_by_corner(corner, first, others))
  }
  in_order <- !is.null(table$lines) && is_monotone(first)
  if (names_axis(corner) || in_order) "transposed" else "wide"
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
  numbers <- function(j) parse_numbers(table_column(table, j), table$format)
  axis <- which(names_axis(headers) & headers != "X")[1L]
  if (is.na(axis) || all(is.na(numbers(1L)))) {
    return(1L)
  }
  after_row_numbers <- axis == 2L && !nzchar(headers[1L])
  if (after_row_numbers || is_monotone(numbers(axis))) axis else 1L
}

names_axis <- function(header) {
  grepl(
    paste0(
      "^(x|wl|nm|hz|wave ?(length|number)s?|frequency|time|temperature)",
      "([^a-z0-9][^0-9]*)?$"
    ),
    lower_case(header)
  )
}
