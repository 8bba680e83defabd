# A row for each reading that is set aside, or for each whole curve.
outlier_table <- function(slips, curves) {
  individual <- as.character(curves$individual)[slips$point]
  curve <- paste(curves$taxon[slips$point], individual)
  listed <- !slips$whole | !duplicated(paste(curve, slips$whole))
  point <- slips$point[listed]
  single <- replace(point, slips$whole[listed], NA)
  table <- data.frame(
    taxon = curves$taxa[curves$taxon[point]],
    individual = individual[listed]
  )
  if (!is.null(curves$channel)) {
    table$channel <- curves$channel[single]
  }
  table$x <- curves$x[curves$column[single]]
  table$y <- curves$y[single]
  table$weight <- slips$weight[listed]
  table
}

note_outliers <- function(problem) {
  if (length(problem$slips$point) == 0L) {
    return(NULL)
  }
  table <- outlier_table(problem$slips, problem$curves)
  # Whole curves come first, so that they are named however many slips follow.
  table <- table[order(!is.na(table$x)), ]
  names <- paste0(
    ifelse(is.na(table$x), "all of ", ""),
    table$taxon,
    ifelse(is.na(table$individual), "", paste0(" (", table$individual, ")")),
    ifelse(is.na(table$x), "", paste(" at", format_number(table$x, 6L)))
  )
  new_note(
    "outliers",
    paste0(
      "Set aside as gross errors: ",
      some_of(names),
      ". See pgp_outliers()."
    )
  )
}
