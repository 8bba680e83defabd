# Where the table starts in a file's grid of cells (see split_cells()).

# The index of the header among the rows. `arguments` are those of as_curves().
find_header <- function(grid, format, arguments) {
  count <- length(grid$lines)
  top <- grid_rows(grid, seq_len(min(count, 200L)))
  body <- grid_rows(grid, utils::tail(seq(count %/% 2L + 1L, count), 20L))
  width <- stats::median(rowSums(body != ""))
  check_no_merged_cells(grid, top)
  filled <- rowSums(top != "")
  rows <- seq_along(filled)
  # A header is as full as the rows below it, but for the cell over row names.
  full <- filled + (top[, 1L] == "") >= width
  no_corner <- filled >= width - 1L &
    grid$lines[rows + 1L] == grid$lines[rows] + 1L &
    grid$counts[rows + 1L] == grid$counts[rows] + 1L
  numeric <- rowSums(matrix(!is.na(parse_numbers(top, format)), nrow(top)))
  # It is no lower than the first row that could be data.
  last <- min(which(full & numeric > 0L & filled > 2L), length(rows))
  known <- integer(length(rows))
  for (row in which(rows <= last & filled >= max(2L, width - 1L))) {
    known[row] <- sum(is_known_header(top[row, ], arguments))
  }
  header <- if (any(known > 0L)) {
    which.max(2L * known + full)
  } else {
    c(which(full | no_corner), 1L)[1L]
  }
  if (known[header] == 0L) {
    check_bare_numbers(grid, top, header, format, arguments)
    check_unknown_header(grid, top, header, format)
  }
  report_titles(grid, top, header)
  header
}

# A spreadsheet saves a name that spans several columns in only the first.
check_no_merged_cells <- function(grid, top) {
  is_merged <- function(cells) {
    spans <- diff(c(which(nzchar(cells)), length(cells) + 1L))
    even <- length(spans) > 1L && all(spans == spans[[1L]])
    nzchar(cells[[1L]]) && even && spans[[1L]] > 1L
  }
  if (ncol(top) > 4L && is_merged(top[1L, -1L])) {
    abort(
      "file",
      c(
        "Line {grid$lines[1]} has names that span several columns, such as
         {.val {top[1, 2]}}.",
        i = "Write a taxon's name above each of its replicates. Save means and
             their errors in one cell, as {.code 1.2 +/- 0.1}, or as a table
             with the columns {.field taxon}, {.field x}, {.field y},
             {.field sd} and {.field n}.",
        i = "If that line is a title, give {.arg skip}."
      )
    )
  }
}

grid_rows <- function(grid, rows) {
  matrix(unlist(lapply(grid$columns, `[`, rows)), length(rows))
}

# A bare x is left out, since it is as likely to name a taxon or a channel.
is_known_header <- function(cells, arguments) {
  given <- arguments[names(arguments) %in% c("taxon", "x", "y")]
  words <- c(
    "taxon",
    "taxa",
    "species",
    "genus",
    "strain",
    "name",
    "id",
    "tip",
    "label",
    "sample",
    unlist(Filter(is.character, given))
  )
  cells <- trimws(lower_case(cells))
  cells %in% lower_case(words) | (names_axis(cells) & cells != "x")
}

# An instrument often saves one curve as positions and readings, with no names.
check_bare_numbers <- function(grid, top, header, format, arguments) {
  x <- parse_numbers(top[seq(header, nrow(top)), 1L], format)
  bare <- length(x) > 2L &&
    is_monotone(x) &&
    !anyNA(parse_numbers(top[header, ], format)) &&
    all(grid$counts[-seq_len(header)] == grid$counts[[header]])
  if (bare && !any(c("taxon", "x", "layout") %in% names(arguments))) {
    abort(
      "file",
      c(
        "The table has no header: line {grid$lines[header]} holds only numbers,
         and so does the first column.",
        i = "Put a line above it, with {.field x} over the positions and a
             taxon's name over each column of readings.",
        i = "If each taxon has its own file, read them with
             {.fn utils::read.table} and join them into one table with the
             columns {.field taxon}, {.field x} and {.field y}."
      )
    )
  }
}

# Text followed by numbers may be the first row of a table with no header.
check_unknown_header <- function(grid, top, header, format) {
  cells <- top[header, ]
  x <- parse_numbers(cells[-1L][nzchar(cells[-1L])], format)
  is_name <- nzchar(cells[1L]) & !are_positions(cells[1L])
  if (!is_name || length(x) == 0L || anyNA(x)) {
    return(invisible())
  }
  ambiguous <- !is_monotone(x) ||
    sum(grid$columns[[1L]] == cells[1L]) > 1L ||
    any(are_positions(top[seq_len(header - 1L), -1L]))
  if (ambiguous) {
    abort(
      "file",
      c(
        "Line {grid$lines[header]} starts with {.val {cells[1:2]}}, so it could
         be the header or a row of data.",
        i = "If it is the header, give {.code skip = {grid$lines[header] - 1L}}.
             Otherwise put a header above it that names every column."
      )
    )
  }
  inform(
    "file",
    c(
      i = "Took line {grid$lines[header]}, which starts with
           {.val {cells[1:2]}}, as the header and not as a curve."
    )
  )
}

report_titles <- function(grid, top, header) {
  if (header > 1L) {
    inform(
      "file",
      c(
        i = "Skipped {header - 1L} line{?s} of text above the header on line
             {grid$lines[header]}, starting with
             {.val {top[1L, nzchar(top[1L, ])][1]}}."
      )
    )
  }
}

grid_table <- function(grid, header, format) {
  rows <- seq_along(grid$lines)[-seq_len(header)]
  if (length(rows) == 0L) {
    abort_no_rows()
  }
  headers <- trimws(grid_rows(grid, header)[1L, ])
  columns <- lapply(grid$columns, `[`, rows)
  if (lacks_corner(grid, header, headers, columns)) {
    headers <- c("", headers[-length(headers)])
  }
  check_row_widths(grid, header, max(1L, which(nzchar(headers))), columns)
  used <- nzchar(headers) | vapply(columns, function(x) any(nzchar(x)), NA)
  table <- new_table(columns[used], headers[used], grid$lines[rows], format)
  check_no_summary(table)
  table
}

# write.table() puts no header cell over the row names. Rows that are all one
# cell too long for another reason must not be taken for that.
lacks_corner <- function(grid, header, headers, columns) {
  width <- grid$counts[header] + 1L
  names <- columns[[1L]]
  if (grid$counts[header + 1L] != width) {
    return(FALSE)
  }
  heads_names <- lower_case(headers[1L]) %in%
    c("taxon", "species") &&
    !all(are_positions(names))
  are_positions(headers[1L]) ||
    (all(grid$counts[-seq_len(header)] == width) &&
      !heads_names &&
      any(nzchar(columns[[width]])) &&
      !anyDuplicated(names))
}

# Which cell a short row lacks, or a long one adds, cannot be known.
check_row_widths <- function(grid, header, width, columns) {
  counts <- grid$counts[-seq_len(header)]
  beyond <- columns[-seq_len(max(width, grid$counts[header]))]
  bad <- Reduce(
    function(bad, cells) bad | nzchar(cells),
    beyond,
    counts < width
  )
  if (any(bad)) {
    abort(
      "file",
      c(
        "Line {grid$lines[header + which(bad)[1]]} has {counts[bad][1]}
         cell{?s}, but the header on line {grid$lines[header]} calls for
         {width}.",
        i = "Give each row a cell for every column, empty where nothing was
             measured, and remove lines that are not data.",
        i = "If that is not the header, or cells are not separated by
             {.val {grid$sep}}, set {.arg skip} or {.arg sep}."
      )
    )
  }
}

# A spreadsheet's row of totals would pass for one more taxon.
check_no_summary <- function(table) {
  last <- length(table$lines)
  label <- lower_case(table$columns[[1L]][last])
  if (grepl("^((grand )?totals?|sum|mean|average):?$", label)) {
    abort_cell(
      table,
      1L,
      last,
      c(
        "looks like a summary of the rows above it.",
        i = "Remove the line."
      )
    )
  }
}
