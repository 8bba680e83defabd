# Curves from a table in each layout. `roles` holds the indices of its columns,
# and `map` any taxa of its specimens: see specimen_owners().

long_curves <- function(table, roles, map = NULL) {
  if (!is.null(map) && is.null(roles[["taxon"]])) {
    roles$taxon <- roles[["individual"]] %||%
      find_column(table$headers, "specimen")
    roles$individual <- NULL
  }
  check_long_roles(table, roles, c(if (is.null(map)) "taxon", "x", "y"))
  marked <- marked_values(table, roles[["y"]])
  y <- lapply(seq_along(roles[["y"]]), function(k) marked$values[, k])
  measured <- Reduce(`|`, lapply(y, Negate(is.na)))
  labels <- function(role) column_labels(table, roles[[role]], measured, role)
  owners <- specimen_owners(
    labels("taxon") %||% if (is_text(map) && is.null(names(map))) map,
    length(measured),
    map,
    labels("individual")
  )
  at <- c(axis_positions(table, roles[["x"]]))
  check_filled(table, roles[["x"]], at, measured, "x")
  x <- sort(unique(at))
  by_channel <- function(own, read) {
    if (all(own %in% names(roles))) {
      arguments <- c(list(list(table)), unname(roles[own]), list(y))
      unlist(.mapply(read, arguments, NULL))
    }
  }
  stacked <- function(values) rep(values, length(y))
  curves <- new_curves(
    levels(owners$taxon),
    x,
    taxon = stacked(as.integer(owners$taxon)),
    column = stacked(match(at, x)),
    y = unlist(y),
    individual = stacked(owners$individual),
    se = by_channel("se", standard_errors) %||%
      by_channel(c("sd", "n"), errors_of_means),
    channel = if (length(y) > 1L) {
      gl(length(y), length(at), labels = table$headers[roles[["y"]]])
    } else {
      labels("channel")
    },
    trials = by_channel("trials", trial_counts)
  )
  if (!is.null(roles[["censored"]]) && is.null(marked$side)) {
    marked$side <- stacked(column_sides(table, roles[["censored"]]))
  }
  kept <- !is.na(curves$y)
  curves <- check_measured(if (all(kept)) curves else keep_points(curves, kept))
  curves <- with_marks(curves, marked, function(marks) marks[kept])
  report_unused(table, roles, measured, curves)
  rows <- stacked(seq_along(measured))[kept]
  with_table_covariates(curves, table, further_columns(table, roles), rows)
}

check_long_roles <- function(table, roles, needed) {
  only_column(roles[["x"]], table$headers[roles[["x"]][1L]])
  check_channel_roles(table, roles)
  absent <- setdiff(needed, names(roles))
  # read.csv() gives the name X to a first column of row numbers.
  first <- table$columns[[1L]]
  if (
    identical(roles[["x"]], 1L) &&
      table$headers[1L] == "X" &&
      identical(first, seq_along(first)) &&
      length(table$headers) > 3L
  ) {
    absent <- c(absent, "x")
  }
  if (length(absent) > 0L) {
    abort(
      "curves",
      c(
        "The table has no column for {.field {absent}}.",
        i = "Name {cli::qty(length(absent))}{?it/them} with {.arg {absent}}. The
             columns are {.val {table$headers}}."
      )
    )
  }
}

check_channel_roles <- function(table, roles) {
  count <- length(roles[["y"]])
  if (count > 1L && !is.null(roles[["channel"]])) {
    abort(
      "argument",
      "Channels come from several columns in {.arg y} or from the column
       {.val {table$headers[roles$channel]}}, not from both."
    )
  }
  for (role in intersect(roles_of_readings, names(roles))) {
    if (!length(roles[[role]]) %in% c(1L, count)) {
      abort(
        "argument",
        "{.arg {role}} must name one column, or one for each in {.arg y}."
      )
    }
  }
}

trial_counts <- function(table, index, y) {
  trials <- column_numbers(table, index)
  check_filled(table, index, trials, !is.na(y), "number of trials")
  bad <- which(!is.na(y) & trials < 0)
  if (length(bad) > 0L) {
    abort_cell(table, index, bad[1L], "is negative, which trials cannot be.")
  }
  trials
}

wide_curves <- function(table, x, roles, map = NULL) {
  key <- roles[["taxon"]] %||% name_column(table, is.null(map))
  indices <- value_columns(
    table,
    c(
      key,
      unlist(roles[c("individual", "channel", "covariates")]),
      roles[["trials"]][1L]
    )
  )
  marked <- table_matrix(table, indices)
  y <- marked$values
  measured <- rowSums(!is.na(y)) > 0L
  labels <- function(index, what) column_labels(table, index, measured, what)
  owners <- specimen_owners(
    labels(key, "taxon"),
    nrow(y),
    map,
    labels(roles[["individual"]], "individual")
  )
  named <- !is.na(owners$taxon)
  rownames(y) <- as.character(owners$taxon)
  curves <- columns_to_curves(
    if (all(named)) y else y[named, , drop = FALSE],
    table$headers[indices],
    x,
    table$format,
    individual = owners$individual[named],
    channel = labels(roles[["channel"]], "channel")[named]
  )
  at_points <- function(cells) array(cells, dim(y))[!is.na(y)]
  if (!is.null(roles[["trials"]])) {
    totals <- ifelse(measured, 0, NA)
    curves$trials <- at_points(trial_counts(table, roles$trials[[1L]], totals))
  }
  curves <- with_table_covariates(
    curves,
    table,
    roles[["covariates"]],
    at_points(seq_len(nrow(y)))
  )
  with_marks(curves, marked, at_points)
}

# The first column names the taxa, unless it is one more column of values.
name_column <- function(table, needed) {
  numeric <- is.numeric(table_column(table, 1L))
  if (!numeric && !are_positions(table$headers[1L])) {
    return(1L)
  }
  if (needed) abort_unnamed_rows()
}

# Each curve lies on the nearest column of positions to its left.
transposed_curves <- function(table, key, map = NULL) {
  keys <- axis_columns(table$headers, key)
  indices <- value_columns(table, keys)
  names <- table$headers[indices]
  if (!all(nzchar(names))) {
    abort(
      "curves",
      "Column {indices[!nzchar(names)][1]} has no taxon's name in the header."
    )
  }
  owners <- specimen_owners(names, length(names), map)
  marked <- table_matrix(table, indices)
  y <- marked$values
  axis <- pmax(findInterval(indices, keys), 1L)
  at <- axis_positions(table, keys)
  for (k in seq_along(keys)) {
    measured <- rowSums(!is.na(y[, axis == k, drop = FALSE])) > 0L
    check_filled(table, keys[[k]], at[, k], measured, "x")
  }
  placed <- rowSums(!is.na(at)) > 0L
  y <- t(y[placed, , drop = FALSE])
  rownames(y) <- as.character(owners$taxon)
  at <- at[placed, , drop = FALSE]
  curves <- check_measured(matrix_to_curves(y, at[, 1L], owners$individual))
  if (length(keys) > 1L) {
    at <- t(at[, axis, drop = FALSE])[!is.na(y)]
    curves$x <- sort(unique(at))
    curves$column <- match(at, curves$x)
  }
  with_marks(curves, marked, function(marks) t(marks)[t(!is.na(marked$values))])
}

# A column for each of `keys`. Times are read together, to share their origin.
axis_positions <- function(table, keys) {
  cells <- do.call(c, table$columns[keys])
  at <- time_positions(cells, table$format$na) %||%
    unlist(lapply(keys, column_numbers, table = table))
  matrix(at, ncol = length(keys))
}

# Every column that is not `taken`, nor row names beside a column of taxa.
value_columns <- function(table, taken) {
  indices <- setdiff(
    seq_along(table$headers),
    c(taken, if (!nzchar(table$headers[1L])) 1L)
  )
  if (length(indices) == 0L) abort_unmeasured() else indices
}

table_matrix <- function(table, indices) {
  hint <- paste(
    "Name a column that is no part of the curves in {.arg drop}.",
    long_hint()
  )
  marked_values(table, indices, hint)
}
