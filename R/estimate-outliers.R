# src/observe/screen.h describes `outliers`.
outlier_table <- function(learned, curves) {
  found <- learned$outliers
  found <- found[order(found[, 3L]), , drop = FALSE]
  point <- as.integer(found[, 1L]) + 1L
  single <- replace(point, found[, 2L] == 1, NA)
  table <- data.frame(
    taxon = curves$taxa[curves$taxon[point]],
    individual = as.character(curves$individual)[point]
  )
  if (!is.null(curves$channel)) {
    table$channel <- curves$channel[single]
  }
  table$x <- curves$x[curves$column[single]]
  table$y <- curves$y[single]
  table$weight <- found[, 3L]
  table
}

note_outliers <- function(problem) {
  if (!any(problem$learned$outliers[, 3L] < 0.1)) {
    return(NULL)
  }
  table <- outlier_table(problem$learned, problem$curves)
  table <- table[table$weight < 0.1, ]
  names <- paste0(
    table$taxon,
    ifelse(is.na(table$individual), "", paste0(" (", table$individual, ")")),
    ifelse(is.na(table$x), "", paste(" at", format_number(table$x, 6L)))
  )
  new_note(
    "outliers",
    paste0(
      "Strongly discounted as outliers: ",
      some_of(names),
      ". See pgp_outliers()."
    )
  )
}

# The points of `curves` that note_outliers() names, or whose curves it does.
discounted_points <- function(learned, curves) {
  found <- learned$outliers
  strong <- found[, 3L] < 0.1
  points <- found[strong, 1L] + 1
  whole <- points[found[strong, 2L] == 1]
  if (length(whole) == 0L) {
    return(points)
  }
  curve <- paste(curves$taxon, as.integer(curves$individual))
  union(points, which(curve %in% curve[whole]))
}
