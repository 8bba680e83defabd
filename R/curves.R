#' Curves measured on taxa
#'
#' Turns a matrix or a data frame into curves. Every `curves` argument in the
#' package takes whatever `as_curves()` takes, so call it yourself only to give
#' `x`, to name columns, or to look at what was understood.
#'
#' @section Layouts:
#' * **Wide**: a row for each curve and a column for each x. The taxa are the
#'   row names, a column called `taxon` or `species`, or a first column of
#'   text. The positions come from `x`, or from column names such as `400`,
#'   `X400` or `400nm`. One column with no position is one trait, at x = 0.
#'   A table may also have the columns `individual` and `channel`.
#' * **Long**: a row for each point, with the columns `taxon` (or `species`),
#'   `x` and `y`, and optionally `individual`, `se` and `channel`. Other
#'   columns are not used.
#' * **Transposed**: a row for each x and a column for each curve, named by its
#'   taxon, as spectrometers save it. The positions are in the first column,
#'   with a name such as `x`, `wl` or `wavelength`, or in the one that `x`
#'   names.
#'
#' Columns are recognised in any letter case. `NA` means not measured. Values
#' that share a taxon and an x are repeated measurements.
#'
#' @param data A numeric matrix with row names, a named numeric vector, a data
#'   frame, or curves, which are returned unchanged.
#' @param x For wide data, a numeric vector with the position of each column of
#'   values. Otherwise a string: the name of the column of positions.
#' @param ... Must be empty.
#' @param taxon,y Strings: the names of the columns that hold the taxa and the
#'   measured values.
#' @param individual,se,channel Strings: the names of the columns that say
#'   which individual of its taxon a point was measured on, its known standard
#'   error, and which of several channels (such as the two coordinates of an
#'   outline) it belongs to. In a long table, `FALSE` ignores a column of
#'   that name.
#' @param layout A string: the layout of a table, where `"auto"` cannot tell.
#'
#' @return A list of class `pgp_curves`. `taxa` holds the distinct names in
#'   input order, and `x` the position of each column (sorted and distinct for
#'   long data). Each measured point has an entry in `taxon` and `column`,
#'   which index those two, in `y`, and in `individual`, `se` and `channel`
#'   unless they are `NULL`. See [pgp_curves] for its methods.
#' @seealso [read_curves()] to read a file.
#' @export
#' @examples
#' wide <- rbind(A = c(0.1, 0.4, 0.3), B = c(0.2, NA, 0.5))
#' as_curves(wide, x = c(400, 450, 500))
#'
#' long <- data.frame(
#'   bird = c("Owl", "Owl", "Hen", "Hen"),
#'   Hz = c(500, 2000, 250, 2000),
#'   dB = c(-5, -14, 22, 9)
#' )
#' as.matrix(as_curves(long, taxon = "bird", x = "Hz", y = "dB"))
as_curves <- function(
  data,
  x = NULL,
  ...,
  taxon = NULL,
  y = NULL,
  individual = NULL,
  se = NULL,
  channel = NULL,
  layout = c("auto", "long", "wide", "transposed")
) {
  check_dots_empty(...)
  layout <- check_choice(layout, c("auto", "long", "wide", "transposed"))
  named <- list(
    taxon = taxon,
    y = y,
    individual = individual,
    se = se,
    channel = channel
  )
  if (is.data.frame(data)) {
    data <- as_table(check_frame(data))
  }
  if (inherits(data, "pgp_table")) {
    return(table_to_curves(data, x, named, layout))
  }
  unused <- c(
    names(named)[lengths(named) > 0L],
    if (!layout %in% c("auto", "wide")) "layout",
    if (inherits(data, "pgp_curves") && !is.null(x)) "x"
  )
  if (length(unused) > 0L) {
    abort(
      "argument",
      "{.arg {unused}} cannot be used when {.arg data} is
       {.obj_type_friendly {data}}."
    )
  }
  if (inherits(data, "pgp_curves")) {
    return(check_curves(data))
  }
  array_to_curves(data, x)
}

new_curves <- function(
  taxa,
  x,
  taxon,
  column,
  y,
  individual = NULL,
  se = NULL,
  channel = NULL
) {
  curves <- list(
    taxa = taxa,
    x = x,
    taxon = taxon,
    column = column,
    y = y,
    individual = individual,
    se = se,
    channel = channel
  )
  class(curves) <- "pgp_curves"
  curves
}

# Unchecked. `y` has row names, which may repeat, and may hold NA.
# `individual` and `channel` are factors with an entry for each row.
matrix_to_curves <- function(y, x, individual = NULL, channel = NULL) {
  names <- rownames(y)
  taxa <- unique(names)
  rows <- nrow(y)
  if (anyNA(y)) {
    cells <- which(!is.na(y))
    column <- as.integer((cells - 1L) %/% rows) + 1L
    row <- as.integer((cells - 1L) %% rows) + 1L
    values <- y[cells]
  } else {
    column <- rep.int(seq_len(ncol(y)), rep.int(rows, ncol(y)))
    row <- rep.int(seq_len(rows), ncol(y))
    values <- y
  }
  new_curves(
    taxa,
    as.double(x),
    taxon = if (length(taxa) == rows) row else match(names, taxa)[row],
    column = column,
    y = as.double(values),
    individual = individual[row, drop = TRUE],
    channel = channel[row, drop = TRUE]
  )
}

array_to_curves <- function(data, x) {
  check_array(data)
  if (!is.matrix(data)) {
    data <- matrix(data, dimnames = list(names(data), NULL))
  }
  names <- rownames(data)
  if (is.null(names)) {
    abort_unnamed_rows()
  }
  # The table's route is slower, and says which cell is at fault.
  if (!is.numeric(data) || may_be_infinite(data) || any(is_blank(names))) {
    return(wide_curves(matrix_table(data), x, list(taxon = 1L)))
  }
  x <- column_positions(colnames(data), ncol(data), x)
  check_measured(matrix_to_curves(data, x))
}

check_array <- function(data) {
  if (is.character(data) && !is.matrix(data)) {
    abort(
      "curves",
      c(
        "The curves must be numbers, not text.",
        i = "Read a file with {.fn read_curves}."
      )
    )
  }
  if (!is.atomic(data) || is.null(data) || length(dim(data)) > 2L) {
    abort(
      "curves",
      "The curves must be a matrix, a data frame or a named vector, not
       {.obj_type_friendly {data}}."
    )
  }
  if (length(data) == 0L) {
    abort_unmeasured()
  }
}

check_measured <- function(curves) {
  if (length(curves$y) == 0L) abort_unmeasured() else curves
}

abort_unmeasured <- function() {
  abort("curves", "The curves hold no measured value.")
}

abort_unnamed_rows <- function() {
  abort(
    "curves",
    c(
      "The curves have no row names, so their taxa are unknown.",
      i = "Name each row, as in {.code rownames(curves) <- c(\"A\", \"B\")}, or
           give a table a column called {.field taxon}. Rows are never matched
           to tips by position."
    )
  )
}

# Whether each of curves$taxa was measured.
has_points <- function(curves) {
  tabulate(curves$taxon, length(curves$taxa)) > 0L
}

# The distinct positions that have a point, increasing.
measured_positions <- function(curves) {
  used <- tabulate(curves$column, length(curves$x)) > 0L
  x <- unique(curves$x[used])
  if (is.unsorted(x)) sort.int(x, method = "quick") else x
}

# The individual of each point, numbered over all taxa. Without individuals,
# each taxon is one.
point_individuals <- function(curves) {
  if (is.null(curves$individual)) {
    return(curves$taxon)
  }
  key <- curves$taxon + length(curves$taxa) * as.double(curves$individual)
  match(key, unique(key))
}
