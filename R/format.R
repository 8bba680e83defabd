# Numbers, counts and notes as they are printed.

# The comma groups digits, so the decimal mark is a point whatever `OutDec` is.
format_number <- function(values, digits = 3L) {
  vapply(
    values,
    format,
    "",
    digits = digits,
    big.mark = ",",
    decimal.mark = ".",
    USE.NAMES = FALSE
  )
}

count_of <- function(count, noun, plural = paste0(noun, "s")) {
  paste(format_number(count, 15L), if (count == 1L) noun else plural)
}

# The first few names, and how many more there are.
some_of <- function(names, most = 5L) {
  shown <- paste(utils::head(names, most), collapse = ", ")
  left <- length(names) - most
  if (left <= 0L) {
    return(shown)
  }
  paste(shown, "and", format_number(left, 15L), "more")
}

shorten <- function(text, width) {
  long <- !is.na(text) & nchar(text) > width
  text[long] <- paste0(substr(text[long], 1L, width - 3L), "...")
  text
}

# A matrix of numbers, with a blank for each NA.
print_numbers <- function(table) {
  table[] <- ifelse(is.na(table), "", format_number(table))
  print(noquote(table), right = TRUE)
}

# A data frame of estimates and intervals, under a `heading` that says what they
# are. A subset of its columns has lost the attribute `level`, and gets none.
print_intervals <- function(table, heading) {
  level <- attr(table, "level")
  if (!is.null(level)) {
    percent <- format(100 * level)
    writeLines(sprintf("%s, with %s%% intervals:", heading, percent))
  }
  print(as.data.frame(table), digits = 3L, row.names = FALSE)
  invisible(table)
}

# A note says in plain words what the data leave open. `unsure` names the
# parameters that, for that reason, get no standard error or interval.
new_note <- function(kind, text, unsure = character()) {
  stats::setNames(
    list(list(text = paste(text, collapse = " "), unsure = unsure)),
    kind
  )
}

write_notes <- function(notes) {
  if (length(notes) > 0L) {
    writeLines(c("", strwrap(paste("Note:", notes), exdent = 2L)))
  }
}

# The names of an interval's two ends, as confint() gives them.
percent_names <- function(tails) {
  percents <- format(100 * tails, trim = TRUE, digits = 3L, decimal.mark = ".")
  paste(percents, "%")
}
