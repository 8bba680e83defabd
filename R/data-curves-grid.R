# A file's text as a grid, which holds every row that is not blank, before its
# header is known:
#   columns  a list of character vectors, with "" past the end of a row
#   lines    the line on which each row starts
#   counts   how many cells each row has
#   sep      what separates them

separators <- function() {
  c("\t", ";", "|", ",", " ")
}

# `text` starts after `skip` lines of the file. fread() fills a short row in
# silence, so a last cell is added to each line to show where its row ends. It
# would guess the width from the first rows, so a wide enough one goes on top.
split_cells <- function(text, sep, skip) {
  sep <- sep %||% chosen_separator(text)
  mark <- "\001"
  end <- paste0(sep, mark, "\n")
  top <- strrep(paste0(mark, sep), most_on_a_line(text, sep) + 1L)
  read <- fread_text(
    paste0(top, mark, "\n", replace_all(text, "\n", end)),
    sep,
    fill = TRUE
  )
  columns <- lapply(read$columns, `[`, -1L)
  counts <- rep(NA_integer_, length(columns[[1L]]))
  spans <- rep(1L, length(counts))
  for (k in seq_along(columns)) {
    last <- columns[[k]] == mark
    counts[last] <- k - 1L
    cells <- replace(columns[[k]], last, "")
    # A quoted cell may run over several lines.
    long <- grep("\n", cells, fixed = TRUE, useBytes = TRUE)
    spans[long] <- spans[long] + nchar(gsub("[^\n]", "", cells[long]))
    cells[long] <- gsub(end, "\n", cells[long], fixed = TRUE)
    columns[[k]] <- gsub("\"\"", "\"", cells, fixed = TRUE)
  }
  lines <- skip + cumsum(c(1L, spans))
  if (anyNA(counts) || !is.null(read$complaint)) {
    abort_quote(lines[match(NA, c(counts, NA))], text, skip)
  }
  filled <- Reduce(function(any, cells) any | nzchar(cells), columns, FALSE)
  if (!any(filled)) {
    abort_no_rows()
  }
  list(
    columns = lapply(columns[seq_len(max(counts))], `[`, filled),
    lines = lines[which(filled)],
    counts = counts[filled],
    sep = sep
  )
}

most_on_a_line <- function(text, character) {
  bytes <- charToRaw(text)
  places <- function(what) grepRaw(what, bytes, fixed = TRUE, all = TRUE)
  max(diff(c(0L, findInterval(places("\n"), places(character)))))
}

# fread() does not say which separator it chose, so this is the first that
# splits as many rows. Decimal commas may split them too, hence the order.
chosen_separator <- function(text) {
  top <- substr(text, 1L, 1e6)
  rows <- function(sep) {
    columns <- fread_text(top, sep, fill = FALSE, nrows = 100L)$columns
    if (length(columns) > 1L) length(columns[[1L]]) else 0L
  }
  most <- max(rows("auto"), 1L)
  Find(function(sep) rows(sep) >= most, separators()) %||% ","
}

# The `columns` as text, and fread()'s `complaint` if it has one.
fread_text <- function(text, sep, fill, ...) {
  Encoding(text) <- "UTF-8"
  complaint <- NULL
  cells <- withCallingHandlers(
    tryCatch(
      data.table::fread(
        text = text,
        sep = sep,
        header = FALSE,
        fill = fill,
        blank.lines.skip = TRUE,
        colClasses = "character",
        na.strings = NULL,
        encoding = "UTF-8",
        nThread = 1L,
        showProgress = FALSE,
        data.table = FALSE,
        ...
      ),
      error = function(error) {
        complaint <<- error
        list("")
      }
    ),
    # Leaving fread() by a jump would spoil its next call.
    warning = function(warning) {
      complaint <<- warning
      invokeRestart("muffleWarning")
    }
  )
  list(columns = unname(as.list(cells)), complaint = complaint)
}

# fread() stopped at `line`, or read to the end by ignoring some quotes.
abort_quote <- function(line, text, skip) {
  lines <- strsplit(text, "\n", fixed = TRUE)[[1L]]
  if (line - skip > length(lines)) {
    line <- skip + c(grep("\"", lines, fixed = TRUE), 1L)[[1L]]
  }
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
