#' Read curves from a delimited text file
#'
#' Reads a table in any of the layouts of [as_curves()], as spreadsheets,
#' spectrometers and R save it.
#'
#' The header may have no cell above the row names. Blank rows and columns are
#' passed over, and so are title lines above the header, with a message. Every
#' other line is read, or is named in an error. Names stay text: `001` is not
#' `1`. A file can hold up to 1 GB.
#'
#' @inheritSection as_curves Layouts
#' @param file A string: the path of the file.
#' @param ... Passed to [as_curves()]: `x`, `taxon`, `y`, `individual`, `se`,
#'   `channel` and `layout`.
#' @param sep The character between cells: `","`, `";"`, `"\t"`, `"|"` or
#'   `" "`. `NULL` finds it.
#' @param dec The decimal mark, `"."` or `","`; the other may then separate
#'   thousands. `NULL` finds it, and a number that it leaves ambiguous is an
#'   error.
#' @param skip A whole number: how many lines stand above the header. `NULL`
#'   finds the header.
#' @param na A character vector: the cells that mean not measured, beside empty
#'   ones.
#' @param encoding A string: the file's encoding, such as `"windows-1252"` or
#'   `"UTF-16"`. See [iconvlist()].
#'
#' @return Curves, as from [as_curves()].
#' @export
#' @examples
#' file <- tempfile(fileext = ".csv")
#' writeLines(c("Species;400nm;450nm", "A;0,12;0,31", "B;0,15;n.d."), file)
#' as.matrix(read_curves(file, na = "n.d."))
#'
#' writeLines(c("Hz,dB,Bird", "500,-5,Owl", "2000,-14,Owl", "250,22,Hen"), file)
#' read_curves(file, taxon = "Bird", x = "Hz", y = "dB")
#' unlink(file)
read_curves <- function(
  file,
  ...,
  sep = NULL,
  dec = NULL,
  skip = NULL,
  na = c("NA", "N/A", "n/a", "#N/A", "NaN", "nan"),
  encoding = "UTF-8"
) {
  if (!is.null(sep)) {
    check_choice(sep, separators())
  }
  if (!is.null(dec)) {
    check_choice(dec, c(".", ","))
  }
  if (!is.null(skip) && check_non_negative(skip) != round(skip)) {
    abort_argument("skip", "a whole number", skip)
  }
  if (!is.character(na)) {
    abort_argument("na", "a character vector", na)
  }
  grid <- split_cells(filled_lines(read_text(file, encoding), skip), sep)
  format <- file_format(grid, dec, na)
  header <- if (is.null(skip)) find_header(grid, format, list(...)) else 1L
  as_curves(grid_table(grid, header, format), ...)
}

# In order of preference: cells often hold commas and spaces, and seldom tabs.
separators <- function() {
  c("\t", ";", "|", ",", " ")
}

# The separator that splits the most lines into equally many cells.
find_separator <- function(lines) {
  lines <- replace_all(lines, "\"[^\"]*\"", "q")
  marks <- setdiff(separators(), " ")
  counts <- lapply(marks, function(mark) {
    nchar(replace_all(lines, sprintf("[^%s]+", mark), ""))
  })
  agreeing <- vapply(counts, function(count) max(tabulate(count)), 0L)
  best <- which.max(agreeing)
  # A spectrometer's preamble can be longer than its table.
  in_body <- utils::tail(counts[[best]] > 0L, 2L)
  if (any(in_body) || mean(counts[[best]] > 0L) >= 0.5) marks[best] else " "
}

# A grid holds every row that is not blank, before its header is known:
#   columns  a list of character vectors, with "" past the end of a row
#   lines    the line on which each row starts
#   counts   how many cells each row has
split_cells <- function(lines, sep) {
  numbers <- lines$numbers
  text <- lines$text
  sep <- sep %||% find_separator(lines$sample)
  if (sep == " ") {
    # Outside quotes, a run of spaces is one separator.
    text <- replace_all(text, "(?m)^[ \t]+|[ \t]+$", "")
    text <- replace_all(text, "\"[^\"\n]*\"(*SKIP)(*FAIL)| {2,}", " ")
  }
  counts <- count_cells(text, sep)[seq_along(numbers)]
  # The count is NA where a quoted cell runs on to the next line.
  starts <- numbers[c(TRUE, !is.na(counts[-length(counts)]))]
  open <- numbers[is.na(counts)][1L]
  counts <- counts[!is.na(counts)]
  columns <- if (length(counts) == length(starts)) {
    read_columns(text, sep, max(counts))
  }
  if (length(columns[[1L]]) != length(starts)) {
    abort_quote(if (is.na(open)) numbers[first_quoted_line(text)] else open)
  }
  filled <- Reduce(function(any, cells) any | nzchar(cells), columns, FALSE)
  if (!any(filled)) {
    abort_no_rows()
  }
  list(
    columns = if (all(filled)) columns else lapply(columns, `[`, filled),
    lines = starts[filled],
    counts = counts[filled],
    sep = sep
  )
}

count_cells <- function(text, sep) {
  connection <- rawConnection(charToRaw(text))
  on.exit(close(connection))
  utils::count.fields(
    connection,
    sep = sep,
    quote = "\"",
    comment.char = "",
    blank.lines.skip = FALSE
  )
}

# NULL if fread() cannot follow the quotes. A header of our own, as wide as the
# widest row, stops it from skipping lines or guessing the width from a sample.
read_columns <- function(text, sep, width) {
  header <- paste0("V", seq_len(width + 1L), collapse = sep)
  Encoding(text) <- "UTF-8"
  sound <- TRUE
  cells <- withCallingHandlers(
    try(
      silent = TRUE,
      data.table::fread(
        text = paste0(header, "\n", text),
        sep = sep,
        header = TRUE,
        skip = 0L,
        fill = TRUE,
        colClasses = "character",
        na.strings = NULL,
        encoding = "UTF-8",
        nThread = 1L,
        showProgress = FALSE,
        data.table = FALSE
      )
    ),
    # Leaving fread() by a jump would spoil its next call.
    warning = function(warning) {
      sound <<- FALSE
      invokeRestart("muffleWarning")
    }
  )
  if (!sound || !is.data.frame(cells)) {
    return(NULL)
  }
  lapply(unname(as.list(cells))[seq_len(width)], function(column) {
    gsub("\"\"", "\"", replace(column, is.na(column), ""), fixed = TRUE)
  })
}

first_quoted_line <- function(text) {
  before <- replace_all(text, "(?s)\".*", "")
  sum(charToRaw(before) == charToRaw("\n")) + 1L
}

abort_quote <- function(line) {
  abort(
    "file",
    c(
      "A quotation mark on line {line} or below does not enclose a whole cell.",
      i = "Close it or remove it. Inside a quoted cell, write it twice."
    )
  )
}

abort_no_rows <- function() {
  abort("file", "The file has no rows of data.")
}

# The decimal mark is the one that more cells cannot be read without. 1,234
# and 1.234 are evidence for neither, and 1,234.5 shows that thousands are
# marked.
file_format <- function(grid, dec, na) {
  if (!is.null(dec)) {
    return(number_format(dec, grouped = TRUE, na))
  }
  rows <- seq(
    1L,
    length(grid$lines),
    length.out = min(length(grid$lines), 1e5 / length(grid$columns))
  )
  cells <- unlist(lapply(grid$columns, `[`, unique(c(1L, rows))))
  cells <- cells[!grepl("^[-+]?[1-9]\\d{0,2}[.,]\\d{3}$", cells, perl = TRUE)]
  count <- function(pattern) sum(grepl(pattern, cells, perl = TRUE))
  points <- count("^[-+]?[\\d,]*\\.\\d+([eE][-+]?\\d+)?$")
  commas <- count("^[-+]?[\\d.]*,\\d+([eE][-+]?\\d+)?$")
  use_comma <- commas > points || (commas == points && grid$sep == ";")
  grouped <- count(
    if (use_comma) {
      "^[-+]?\\d+(\\.\\d{3})+,\\d+$"
    } else {
      "^[-+]?\\d+(,\\d{3})+\\.\\d+$"
    }
  ) >
    0L
  number_format(if (use_comma) "," else ".", grouped, na)
}
