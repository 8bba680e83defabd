# A file as lines of UTF-8 text.

# The file stays one string, since R pays dearly for a million short ones. Each
# line ends in a newline.
read_text <- function(file, encoding) {
  check_file(file)
  if (!rlang::is_string(encoding)) {
    abort_argument("encoding", "one string", encoding)
  }
  bytes <- readBin(file, "raw", file.size(file))
  text <- tryCatch(
    iconv(list(bytes), encoding, "UTF-8"),
    error = function(error) NA_character_
  )
  if (is.na(text) || !validUTF8(text)) {
    abort(
      "file",
      c(
        "{.file {file}} is not text in the encoding {.val {encoding}}.",
        i = "Give its {.arg encoding}, such as {.val windows-1252} or
             {.val UTF-16}. Save a workbook as CSV, and unpack an archive."
      )
    )
  }
  # A byte-order mark and no-break spaces cannot be seen in an editor.
  from <- c("\r\n?", "\ufeff", "\u00a0")
  to <- c("\n", "", " ")
  for (k in seq_along(from)) {
    text <- replace_all(text, from[k], to[k])
  }
  if (endsWith(text, "\n")) text else paste0(text, "\n")
}

# By bytes, or each match would check the rest of the text's encoding again.
replace_all <- function(text, pattern, replacement) {
  gsub(pattern, replacement, text, perl = TRUE, useBytes = TRUE)
}

check_file <- function(file) {
  if (!rlang::is_string(file)) {
    abort_argument("file", "the path of one file", file)
  }
  if (dir.exists(file) || file.access(file, 4L) != 0L) {
    abort("file", "There is no readable file at {.file {file}}.")
  }
  if (file.size(file) > 1e9) {
    abort(
      "size",
      c(
        "{.file {file}} is over the limit of 1 GB.",
        i = "Read it with {.fn data.table::fread} and call {.fn as_curves}."
      )
    )
  }
}

after_lines <- function(text, skip) {
  if (skip == 0) {
    return(text)
  }
  bytes <- charToRaw(text)
  ends <- grepRaw("\n", bytes, fixed = TRUE, all = TRUE)
  if (skip >= length(ends)) {
    abort_no_rows()
  }
  rawToChar(bytes[-seq_len(ends[skip])])
}
