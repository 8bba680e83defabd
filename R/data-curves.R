#' Curves measured on taxa
#'
#' Turns a matrix, a data frame or [another package's object][as_curves-objects]
#' into curves. Every `curves` argument in the package does this for you. So
#' call it yourself only to give `x`, to name the columns, or to check that your
#' table was understood. To read a file, use [read_curves()].
#'
#' @section Layouts:
#' A table may be laid out in three ways, and the layout is usually recognised.
#'
#' * **Wide**: a row for each curve and a column for each x. The taxa are the
#'   row names, a column called `taxon` or `species`, or a first column of text.
#'   The positions come from `x`, or from column names such as `400`, `X400`,
#'   `400nm` or `Day02`. A single column with no position is taken as an
#'   ordinary trait, at x = 0. The table may also have the columns `individual`,
#'   `channel` and `trials`. Columns named `1.X, 1.Y, 2.X` or `x1, y1, x2` are
#'   read as the coordinates of landmarks, with a channel for each dimension.
#' * **Long**: a row for each reading, with the columns `taxon` (or `species`),
#'   `x` and `y`. It may also have `individual`, `se`, `trials` and `channel`.
#'   If there is a column called `point` or `landmark`, and `x` turns back along
#'   it, then `x` and `y` are read as the two coordinates of an outline.
#' * **Transposed**: a row for each x and a column for each curve, named by its
#'   taxon, as spectrometers save it. The positions are in the first column,
#'   which has a name such as `x`, `wl`, `temp` or `day`, or in the column that
#'   `x` names. If there are several columns of that name, each curve takes its
#'   positions from the nearest one to its left.
#'
#' Column names are recognised in upper or lower case. `NA` means not measured.
#' Values that share a taxon and an x are taken as repeated measurements. A long
#' table's other columns, such as a treatment or a study, are kept with the
#' curves, so that the mean in [pgp_model()] can name them. If repeats differ in
#' such a column, a message says so.
#'
#' @section Standard errors and limits of detection:
#' A known standard error may stand in a column `se` or `SEM`, or in the cell
#' itself, as in `12.3 +/- 0.4`. If `y` is a mean, you may give the columns `sd`
#' and `n` instead, and its error is then `sd / sqrt(n)`. A reading whose error
#' is blank gets the average of the other errors.
#'
#' A cell such as `<0.01` or `>3` is a censored reading. All that is known is
#' that it lies below or above that limit, and [pgp_fit()] uses just that. A
#' long table may instead have the signs in a column `censored`.
#'
#' @section Times:
#' Positions may be times. They are turned into numbers, and a message gives the
#' unit.
#'
#' | Positions | Unit of x |
#' |---|---|
#' | `30:00:00`, `30:00`, or with days `1.06:00:00` | Hours |
#' | `Date`, `2024-12-31` | Days since the earliest |
#' | `POSIXct`, `2024-12-31 18:00:00` | Hours since the earliest |
#' | `difftime` | Its own |
#'
#' Dates such as `31/12/2024` are read only if just one order of day and month
#' fits them all.
#'
#' @param data A numeric matrix with row names, a named numeric vector, a data
#'   frame, or curves, which are returned unchanged.
#' @param x For wide data, a vector of numbers or times with the position of
#'   each column of values. Otherwise a string: the name of the column of
#'   positions.
#' @param ... Must be empty.
#' @param taxon A string: the name of the column of taxa. If the curves are
#'   named by specimen, give their taxa instead, and the specimens of one taxon
#'   become its individuals:
#'   * a character vector with a taxon for each curve, or each row of a long
#'     table;
#'   * a look-up table: a character vector named by specimen, or a data frame
#'     with a column of specimens and one of taxa;
#'   * a function from a vector of specimens' names to their taxa.
#' @param y A character vector: the name of the column of measured values, or
#'   of a column for each channel.
#' @param individual,channel Strings: the names of the columns that say which
#'   individual of its taxon a point was measured on, and which of several
#'   channels (such as the two coordinates of an outline) it belongs to. In a
#'   long table, `FALSE` ignores a column of that name.
#' @param se,trials Character vectors with a column's name, or with one name for
#'   each of `y`. `se` is the column of each reading's known standard error.
#'   `trials` is the column of the totals out of which `y` counts the successes,
#'   or of a Poisson count's exposure. `FALSE` ignores a column of that name.
#' @param sd,n Character vectors, likewise: where `y` is a mean, the columns of
#'   the readings' standard deviation and of their number.
#' @param covariates A character vector: the columns that describe a curve or a
#'   reading, such as its sex or its study. Only a wide table needs it.
#' @param drop A character or numeric vector: the columns to leave out.
#' @param na A character or numeric vector: what means not measured, beside `NA`
#'   and empty cells, and in a file `N/A`, `#N/A` and `NaN`. A number matches a
#'   measurement by value, so `-999` also finds `-999.00`.
#' @param layout A string: the layout of a table, where `"auto"` cannot tell.
#'
#' @return A list of class `pgp_curves`. `taxa` holds the distinct names in
#'   input order, and `x` the position of each column (sorted and distinct for
#'   long data). Each measured point has an entry in `taxon` and `column`,
#'   which index those two, in `y`, and in `individual`, `se`, `channel`,
#'   `trials` and `censored` (-1 below `y`, 1 above it, or 0) unless they are
#'   `NULL`. `covariates` is `NULL`, or a data frame with a row for each point.
#'   See [pgp_curves] for its methods.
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
#'
#' spectra <- data.frame(wl = 1:2, Owl.1 = 3:4, Owl.2 = 4:5, Hen.1 = 1:2)
#' as_curves(spectra, taxon = function(name) sub("[.].*", "", name))
as_curves <- function(data, x = NULL, ...) {
  check_given(data, "data")
  UseMethod("as_curves")
}

#' @rdname as_curves
#' @export
as_curves.default <- function(
  data,
  x = NULL,
  ...,
  taxon = NULL,
  y = NULL,
  individual = NULL,
  se = NULL,
  sd = NULL,
  n = NULL,
  trials = NULL,
  channel = NULL,
  covariates = NULL,
  drop = NULL,
  na = NULL,
  layout = c("auto", "long", "wide", "transposed")
) {
  check_dots_empty(...)
  layout <- check_choice(layout, c("auto", "long", "wide", "transposed"))
  named <- list(
    taxon = taxon,
    y = y,
    individual = individual,
    se = se,
    sd = sd,
    n = n,
    trials = trials,
    channel = channel,
    covariates = covariates
  )
  prepared <- function(table) {
    table$format <- with_codes(table$format, na)
    without_columns(table, drop)
  }
  if (is.data.frame(data)) {
    data <- as_table(check_frame(data))
  }
  if (inherits(data, "pgp_table")) {
    return(table_to_curves(prepared(data), x, named, layout))
  }
  if (inherits(data, "pgp_curves")) {
    check_unused(c(named, list(x = x, drop = drop, na = na)), layout, data)
    return(check_curves(data))
  }
  check_unused(if (is_taxon_map(taxon)) named[-1L] else named, layout, data)
  data <- check_matrix(data, taxon)
  if (is_plain_matrix(data) && length(c(taxon, drop, na)) == 0L) {
    return(columns_to_curves(data, colnames(data), x))
  }
  # The table's route is slower, and says which cell is at fault.
  wide_curves(prepared(matrix_table(data)), x, list(taxon = 1L), taxon)
}

# The commonest case, without the others' checks.
#' @export
as_curves.matrix <- function(data, x = NULL, ...) {
  if (...length() == 0L && is_plain_matrix(data)) {
    columns_to_curves(data, colnames(data), x)
  } else {
    NextMethod()
  }
}

check_unused <- function(arguments, layout, data) {
  unused <- c(
    names(arguments)[lengths(arguments) > 0L],
    if (!layout %in% c("auto", "wide")) "layout"
  )
  if (length(unused) > 0L) {
    abort(
      "argument",
      "{.arg {unused}} cannot be used when {.arg data} is
       {.obj_type_friendly {data}}."
    )
  }
}

new_curves <- function(
  taxa,
  x,
  taxon,
  column,
  y,
  individual = NULL,
  se = NULL,
  channel = NULL,
  trials = NULL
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
  curves$trials <- trials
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
    column <- col(y)
    row <- row(y)
    dim(column) <- dim(row) <- NULL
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

# A vector becomes one column. Rows need names unless `taxon` stands for them.
check_matrix <- function(data, taxon) {
  check_array(data)
  if (!is.matrix(data)) {
    data <- matrix(data, dimnames = list(names(data), NULL))
  }
  if (is.null(rownames(data)) && !(is_text(taxon) && is.null(names(taxon)))) {
    abort_unnamed_rows()
  }
  data
}

is_plain_matrix <- function(data) {
  is.numeric(data) &&
    length(data) > 0L &&
    !may_be_infinite(data) &&
    !any(is_blank(rownames(data) %||% NA))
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
      i = "Name each row, as in {.code rownames(curves) <- c(\"A\", \"B\")},
           give a table a column called {.field taxon}, or name another in
           {.arg taxon}. Rows are never matched to tips by position.",
      i = "If each column is a curve, put its taxon's name above it, and name
           the column of positions in {.arg x}."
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
  number_pairs(curves$taxon, curves$individual)
}

# Each point's column where channels stand side by side, `width` columns each.
channel_columns <- function(
  curves,
  column = curves$column,
  width = length(curves$x)
) {
  if (is.null(curves$channel)) {
    return(column)
  }
  column + width * (as.integer(curves$channel) - 1L)
}
