# Dates, moments and elapsed times as positions.

# A list of the numbers `x` and their `unit`, or NULL unless every cell is a
# time of one kind or is `missing`. Dates and moments count from the earliest.
read_times <- function(cells, missing = "") {
  if (is_text(cells)) {
    cells <- parse_times(as.character(cells), missing)
  }
  if (inherits(cells, "difftime")) {
    unit <- units(cells)
    unit <- switch(unit, secs = "seconds", mins = "minutes", unit)
    return(list(x = as.double(cells), unit = unit))
  }
  if (!inherits(cells, c("Date", "POSIXt")) || all(is.na(cells))) {
    return(NULL)
  }
  unit <- if (inherits(cells, "Date")) "days" else "hours"
  first <- min(cells, na.rm = TRUE)
  list(
    x = as.double(difftime(cells, first, units = unit)),
    unit = paste(unit, "since", format(first))
  )
}

# Only the ISO order is read, since 01/02/2024 is either of two days.
parse_times <- function(text, missing) {
  text[text %in% missing] <- NA
  first <- text[!is.na(text)][1L]
  if (!grepl("^\\d[\\d.]*[-:]\\d\\d", first, perl = TRUE, useBytes = TRUE)) {
    return(NULL)
  }
  all_like <- function(pattern) {
    all(is.na(text) | grepl(pattern, text, perl = TRUE, useBytes = TRUE))
  }
  day <- "^\\d{4}-\\d\\d-\\d\\d"
  clock <- ":[0-5]\\d(:[0-5]\\d([.,]\\d+)?)?"
  times <- if (all_like(paste0("^(\\d+\\.)?\\d+", clock, "$"))) {
    parse_elapsed(text)
  } else if (all_like(paste0(day, "$"))) {
    as.Date(text, "%Y-%m-%d")
  } else if (all_like(paste0(day, "([ T]\\d\\d?", clock, "Z?)?$"))) {
    # A midnight may have lost its time.
    hours <- parse_elapsed(gsub("^.{10}[ T]?|Z$", "", text))
    as.POSIXct(text, "UTC", format = "%Y-%m-%d") +
      replace(hours, is.na(hours), 0)
  }
  if (identical(is.na(times), is.na(text))) times
}

# Hours, minutes and perhaps seconds. Plate readers put days first: 1.06:00:00.
parse_elapsed <- function(text) {
  pattern <- "^(?:(\\d+)\\.)?(\\d+):(\\d+):?(.*)$"
  field <- function(k) {
    digits <- sub(pattern, paste0("0\\", k), text, perl = TRUE)
    as.double(chartr(",", ".", digits))
  }
  hours <- 24 * field(1L) + field(2L) + field(3L) / 60 + field(4L) / 3600
  as.difftime(hours, units = "hours")
}

# The cells as numbers if they are times, which is said; otherwise NULL.
time_positions <- function(cells, missing = "") {
  times <- read_times(cells, missing)
  if (!is.null(times)) {
    inform(
      "time",
      c(
        i = "Read times such as {.val {format(cells[!is.na(times$x)][1])}} as x
             in {times$unit}."
      )
    )
  }
  times$x
}

# A table's column as positions, in silence, with NA for a cell that is none.
peek_x <- function(table, index) {
  read_times(table$columns[[index]], table$format$na)$x %||%
    parse_numbers(table_column(table, index), table$format)
}

# Whether text is written like a date or a time, though it may not be readable.
looks_like_time <- function(text) {
  forms <- c(
    "^\\d\\d?[-/.]\\w+[-/.](\\d\\d){1,2}( |$)",
    "^\\d{4}[-/]\\d\\d?[-/]\\d",
    "^\\d+:\\d"
  )
  grepl(paste(forms, collapse = "|"), text, useBytes = TRUE)
}

holds_times <- function(cells) {
  !is.null(read_times(cells)) || looks_like_time(cells[1L])
}
