#' Print, reshape and subset curves
#'
#' Curves are indexed as a matrix of taxa by positions. To change their values
#' or names, edit the result of `as.data.frame()`, and fit that.
#'
#' @param x Curves, from [as_curves()] or [read_curves()].
#' @param i The taxa to keep, in order: names, numbers or a logical vector.
#' @param j The columns to keep, in order: numbers or a logical vector over the
#'   positions `x$x`, or those positions as strings.
#' @param row.names,optional,... Not used.
#'
#' @return `as.matrix()` gives a numeric matrix with a row for each taxon and a
#'   column for each position. A cell is `NA` where nothing was measured, and
#'   the mean where several values were. Channels stand side by side, in
#'   columns named `channel:position`.
#'
#'   `as.data.frame()` gives a data frame with a row for each measured point and
#'   the columns `taxon`, `x` and `y`, then `individual`, `se`, `channel` and
#'   `trials` where the curves have them.
#'
#'   `[` gives curves, and `print()` gives `x` invisibly.
#' @name pgp_curves
#' @examples
#' y <- rbind(A = c(1, 2, 3), B = c(2, NA, 5), C = c(0, 1, 1))
#' curves <- as_curves(y, x = c(10, 20, 30))
#' as.matrix(curves[c("C", "A"), curves$x > 10])
#' as.data.frame(curves["B", ])
NULL

#' @rdname pgp_curves
#' @export
print.pgp_curves <- function(x, ...) {
  check_curves(x)
  span <- function(values) {
    paste(
      unique(vapply(range(values), format, "", digits = 4L)),
      collapse = " to "
    )
  }
  some <- function(names) {
    toString(c(
      encodeString(utils::head(names, 4L)),
      if (length(names) > 4L) "..."
    ))
  }
  unmeasured <- x$taxa[!has_points(x)]
  facts <- c(
    taxa = some(x$taxa),
    x = span(x$x),
    y = span(x$y),
    unmeasured = if (length(unmeasured) > 0L) some(unmeasured),
    individuals = if (!is.null(x$individual)) {
      max(point_individuals(x))
    },
    se = if (!is.null(x$se)) span(x$se),
    trials = if (!is.null(x$trials)) span(x$trials),
    censored = if (!is.null(x$censored)) sum(x$censored != 0L),
    channels = if (!is.null(x$channel)) some(levels(x$channel)),
    covariates = if (!is.null(x[["covariates"]])) some(names(x$covariates))
  )
  writeLines(c(
    cli::pluralize(
      "Curves of {length(x$taxa)} tax{?on/a}: {length(x$y)} ",
      "point{?s} at {length(unique(x$x))} position{?s}"
    ),
    paste0("  ", format(paste0(names(facts), ":")), " ", facts)
  ))
  invisible(x)
}

#' @rdname pgp_curves
#' @export
as.matrix.pgp_curves <- function(x, ...) {
  curves_matrix(check_curves(x))
}

# With a decimal point whatever R prints, so that they can be read back.
position_names <- function(x) {
  mark <- getOption("OutDec")
  names <- as.character(x)
  if (mark == ".") names else sub(mark, ".", names, fixed = TRUE)
}

# Lays out `values`, one for each point, as taxa by columns.
curves_matrix <- function(curves, values = curves$y) {
  rows <- length(curves$taxa)
  headers <- position_names(curves$x)
  if (!is.null(curves$channel)) {
    channels <- rep(levels(curves$channel), each = length(headers))
    headers <- paste0(channels, ":", headers)
  }
  if (as.double(rows) * length(headers) > .Machine$integer.max) {
    abort(
      "size",
      c(
        "A matrix of {rows} taxa by {length(headers)} positions is too large.",
        i = "Use {.fn as.data.frame}, which holds only the measured points."
      )
    )
  }
  cell <- curves$taxon + rows * (channel_columns(curves) - 1L)
  result <- matrix(
    NA_real_,
    rows,
    length(headers),
    dimnames = list(curves$taxa, headers)
  )
  result[cell] <- values
  if (is.unsorted(cell, strictly = TRUE)) {
    counts <- tabulate(cell, length(result))
    shared <- counts[cell] > 1L
    cells <- which(counts > 1L)
    result[cells] <- rowsum(as.double(values[shared]), cell[shared]) /
      counts[cells]
  }
  result
}

# nolint start: object_name_linter. The generic names its arguments.
#' @rdname pgp_curves
#' @export
as.data.frame.pgp_curves <- function(
  x,
  row.names = NULL,
  optional = FALSE,
  ...
) {
  # nolint end
  check_curves(x)
  columns <- list(
    taxon = x$taxa[x$taxon],
    x = x$x[x$column],
    y = x$y,
    individual = x$individual,
    se = x$se,
    channel = x$channel,
    trials = x$trials,
    censored = if (!is.null(x$censored)) side_marks[x$censored + 2L]
  )
  columns <- Filter(Negate(is.null), columns)
  further <- setdiff(names(x[["covariates"]]), names(columns))
  list2DF(c(columns, x[["covariates"]][further]))
}

#' @rdname pgp_curves
#' @export
`[.pgp_curves` <- function(x, i, j, ...) {
  check_curves(x)
  taxa <- if (missing(i)) seq_along(x$taxa) else pick(i, x$taxa, "taxon")
  columns <- if (missing(j)) {
    seq_along(x$x)
  } else {
    pick(j, position_names(x$x), "column")
  }
  x$taxa <- x$taxa[taxa]
  x$x <- x$x[columns]
  x$taxon <- match(x$taxon, taxa)
  x$column <- match(x$column, columns)
  kept <- which(!is.na(x$taxon) & !is.na(x$column))
  # A complete matrix stays in column-major order.
  check_measured(keep_points(x, kept[order(x$column[kept], x$taxon[kept])]))
}

keep_points <- function(curves, kept) {
  result <- new_curves(
    curves$taxa,
    curves$x,
    curves$taxon[kept],
    curves$column[kept],
    curves$y[kept],
    curves$individual[kept, drop = TRUE],
    curves$se[kept],
    curves$channel[kept, drop = TRUE],
    curves$trials[kept]
  )
  result$censored <- curves[["censored"]][kept]
  if (!is.null(curves[["covariates"]])) {
    result$covariates <- list2DF(lapply(curves$covariates, `[`, kept))
  }
  # Working curves have these: see first_working_curves().
  result$screened <- curves[["screened"]][kept]
  result$power <- curves[["power"]]
  result
}

# The places in `names` that a subscript picks, each at most once. A name picks
# every place that has it.
pick <- function(index, names, what) {
  if (is.character(index) || is.factor(index)) {
    index <- as.character(index)
    bad <- !index %in% names
    picked <- order(match(names, index), na.last = NA)
  } else if (is_subscript(index, length(names))) {
    bad <- abs(index) > length(names)
    picked <- seq_along(names)[index]
  } else {
    abort_argument(
      if (what == "taxon") "i" else "j",
      sprintf(
        "names, numbers of one sign, or %d logical values",
        length(names)
      ),
      index
    )
  }
  if (any(bad)) {
    abort("argument", "The curves have no {what} {.val {index[bad][1]}}.")
  }
  if (anyDuplicated(picked) || (is.character(index) && anyDuplicated(index))) {
    abort("argument", "Each {what} can be chosen only once.")
  }
  picked
}

is_subscript <- function(index, count) {
  if (is.logical(index)) {
    return(length(index) %in% c(1L, count) && !anyNA(index))
  }
  is.numeric(index) && !anyNA(index) && (all(index >= 0) || all(index <= 0))
}
