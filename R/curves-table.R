# Curves from a table in each layout. `roles` holds the indices of its columns.

long_curves <- function(table, roles) {
  check_long_roles(table, roles)
  y <- column_numbers(table, roles[["y"]])
  measured <- !is.na(y)
  taxon <- column_labels(table, roles[["taxon"]], measured, "taxon")
  at <- column_numbers(table, roles[["x"]])
  check_filled(table, roles[["x"]], at, measured, "x")
  x <- sort(unique(at))
  points <- list(
    taxon = as.integer(taxon),
    column = match(at, x),
    y = y,
    individual = column_labels(
      table,
      roles[["individual"]],
      measured,
      "individual"
    ),
    se = standard_errors(table, roles[["se"]], measured),
    channel = column_labels(table, roles[["channel"]], measured, "channel")
  )
  curves <- do.call(new_curves, c(list(levels(taxon), x), points))
  check_measured(if (all(measured)) curves else keep_points(curves, measured))
}

check_long_roles <- function(table, roles) {
  absent <- setdiff(c("taxon", "x", "y"), names(roles))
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

standard_errors <- function(table, index, measured) {
  if (is.null(index)) {
    return(NULL)
  }
  se <- column_numbers(table, index)
  check_filled(table, index, se, measured, "standard error")
  negative <- which(se < 0 & measured)
  if (length(negative) > 0L) {
    abort_cell(
      table,
      index,
      negative[1L],
      "is negative, which a standard error cannot be."
    )
  }
  se
}

wide_curves <- function(table, x, roles) {
  key <- if (is.null(roles[["taxon"]])) name_column(table) else roles[["taxon"]]
  indices <- value_columns(
    table,
    c(key, roles[["individual"]], roles[["channel"]])
  )
  y <- table_matrix(table, indices)
  measured <- rowSums(!is.na(y)) > 0L
  taxon <- column_labels(table, key, measured, "taxon")
  x <- column_positions(table$headers[indices], ncol(y), x, table$format)
  named <- !is.na(taxon)
  labels <- function(role) {
    column_labels(table, roles[[role]], measured, role)[named]
  }
  rownames(y) <- as.character(taxon)
  if (!all(named)) {
    y <- y[named, , drop = FALSE]
  }
  check_measured(
    matrix_to_curves(y, x, labels("individual"), labels("channel"))
  )
}

# The first column names the taxa, unless it is one more column of values.
name_column <- function(table) {
  if (is.numeric(table_column(table, 1L)) || are_positions(table$headers[1L])) {
    abort_unnamed_rows()
  }
  1L
}

transposed_curves <- function(table, key) {
  indices <- value_columns(table, key)
  taxa <- table$headers[indices]
  if (!all(nzchar(taxa))) {
    abort(
      "curves",
      "Column {indices[!nzchar(taxa)][1]} has no taxon's name in the header."
    )
  }
  y <- table_matrix(table, indices)
  x <- column_numbers(table, key)
  check_filled(table, key, x, rowSums(!is.na(y)) > 0L, "x")
  y <- t(if (anyNA(x)) y[!is.na(x), , drop = FALSE] else y)
  rownames(y) <- taxa
  check_measured(matrix_to_curves(y, x[!is.na(x)]))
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
  hint <- paste("Remove a column that is no part of the curves.", long_hint())
  rows <- NROW(table$columns[[1L]])
  y <- vapply(indices, column_numbers, double(rows), table = table, hint = hint)
  dim(y) <- c(rows, length(indices))
  y
}
