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

parse_times <- function(text, missing) {
  text[text %in% missing] <- NA
  if (!looks_like_time(text[!is.na(text)][1L]) || !all(validEnc(text))) {
    return(NULL)
  }
  clock <- "\\d+:[0-5]\\d(:[0-5]\\d([.,]\\d+)?)?"
  elapsed <- grepl(paste0("^(\\d+\\.)?", clock, "$"), text, perl = TRUE)
  if (all(elapsed | is.na(text))) {
    return(parse_elapsed(text))
  }
  day <- sub(paste0("[ T]", clock, "Z?$"), "", text, perl = TRUE)
  dates <- parse_dates(day)
  if (is.null(dates) || identical(day, text)) {
    return(dates)
  }
  # A midnight may have lost its time.
  hours <- parse_elapsed(sub("Z$", "", substring(text, nchar(day) + 2L)))
  as.POSIXct(format(dates), "UTC") + replace(hours, is.na(hours), 0)
}

# NULL unless the dates can be read in just one way: 01/02/2024 is either of two
# days, until another date shows the order.
parse_dates <- function(text) {
  text <- gsub("[-/., ]+", "-", tolower(text))
  month <- match(substr(gsub("[^a-z]", "", text), 1L, 3L), tolower(month.abb))
  orders <- c("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y")
  if (!all(is.na(month))) {
    numbers <- gsub("-?[a-z]+-?", "-", text)
    text[!is.na(text)] <- paste0(numbers, "-", month)[!is.na(text)]
    orders <- c("%d-%Y-%m", "-%d-%Y-%m")
  }
  whole <- grepl("^-?\\d+-\\d+-\\d+$", text) & grepl("\\d{4}", text)
  readings <- unique(Filter(
    function(dates) all(is.na(text) | (whole & dates > "1000-01-01") %in% TRUE),
    lapply(orders, function(order) as.Date(text, order))
  ))
  if (length(readings) == 1L) readings[[1L]]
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
    "^\\d\\d?[-/. ](\\d\\d?|[A-Za-z]{3,9})[-/. ](\\d\\d){1,2}( |$)",
    "^[A-Za-z]{3,9} \\d\\d?, \\d{4}",
    "^\\d{4}[-/]\\d\\d?[-/]\\d",
    "^[0-9.]+:\\d"
  )
  grepl(paste(forms, collapse = "|"), text, useBytes = TRUE)
}

holds_times <- function(cells) {
  !is.null(read_times(cells)) || looks_like_time(cells[1L])
}
