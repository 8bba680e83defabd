# Which curve each point lies on, numbered as they first appear. An `owner`'s
# first readings in each `column` make one curve, its second another, and so on.
# By default, columns at one x are one.
point_curves <- function(
  curves,
  owner = point_individuals(curves),
  column = match(curves$x, curves$x)[curves$column]
) {
  number_pairs(owner, data.table::rowid(owner, channel_columns(curves, column)))
}

# The same, with a curve for each channel.
channel_curves <- function(curves) {
  curve <- point_curves(curves)
  if (is.null(curves$channel)) curve else number_pairs(curve, curves$channel)
}

# Whether any `owner` was measured twice at one x.
has_repeats <- function(curves, owner = point_individuals(curves)) {
  max(point_curves(curves, owner)) > sum(tabulate(owner) > 0L)
}

# Which points belong to a curve that repeats an earlier one of its taxon, value
# for value. Short or flat curves can agree by chance, and are not repeats.
repeated_points <- function(curves) {
  cell <- channel_columns(curves)
  curve <- point_curves(curves, column = curves$column)
  first <- which(!duplicated(curve))
  # Only curves that agree in their first value and their size are compared.
  key <- data.table::frank(
    list(curves$taxon[first], tabulate(curve), cell[first], curves$y[first]),
    ties.method = "dense"
  )
  suspect <- which((key %in% key[duplicated(key)])[curve])
  rows <- split(suspect, curve[suspect])
  content <- lapply(rows, function(at) {
    list(curves$taxon[at], cell[at], curves$y[at])
  })
  varied <- vapply(rows, function(at) length(unique(curves$y[at])) > 3L, NA)
  unlist(rows[duplicated(content) & varied], use.names = FALSE)
}

# Whether a taxon has one value twice, at some twenty x of its own. They are
# chosen so that no regular grid escapes them.
may_repeat <- function(curves) {
  cells <- as.double(length(curves$taxa)) * length(curves$x)
  if (is.null(curves$individual) && length(curves$y) == cells) {
    return(FALSE)
  }
  share <- 20 * length(curves$taxa) / length(curves$y)
  share <- max(share, 20 / length(curves$x))
  chosen <- (seq_along(curves$x) * 0.618034) %% 1 < share
  at <- which_among(curves$column, chosen)
  turn <- data.table::rowid(curves$taxon[at], curves$column[at], curves$y[at])
  any(turn > 1L)
}

# The repeats, if every one of them agrees exactly with the first in its cell.
# They are then copies, and would otherwise prove that there is no noise.
copied_points <- function(curves) {
  owners <- point_individuals(curves)
  columns <- channel_columns(curves)
  if (surely_distinct(owners, columns)) {
    return(NULL)
  }
  cells <- owners + as.double(max(owners)) * (columns - 1)
  again <- which(data.table::rowid(cells) > 1L)
  if (all(curves$y[again] == curves$y[match(cells[again], cells)])) again
}

# The curves, and the names of the taxa that had a repeat. A family's working
# curves must keep a point for each reading.
without_repeats <- function(curves) {
  working <- isTRUE(attr(curves, "working"))
  repeated <- if (!working && may_repeat(curves)) repeated_points(curves)
  repeated <- union(repeated, if (!working) copied_points(curves))
  kept <- if (length(repeated) > 0L) keep_points(curves, -repeated) else curves
  list(curves = kept, taxa = curves$taxa[unique(curves$taxon[repeated])])
}

note_repeats <- function(problem) {
  if (length(problem$repeated) > 0L) {
    new_note(
      "repeated",
      paste0(
        "A curve or a reading was entered more than once, and counts once: ",
        some_of(problem$repeated),
        "."
      )
    )
  }
}
