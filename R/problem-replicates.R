# `within` is estimated only where it can be told from the other terms: some
# taxon has several individuals, and some individual several points.
with_individuals <- function(model, curves) {
  values <- model$values
  within <- if (!is.null(curves$individual)) unname(values["within"])
  if (anyNA(within)) {
    count <- max(point_individuals(curves))
    if (count %in% c(length(unique(curves$taxon)), length(curves$y))) {
      within <- NULL
    }
  }
  values <- c(values[names(values) != "within"], within = within)
  model$values <- values[intersect(names(model_parameters), names(values))]
  model
}

has_individuals <- function(problem) {
  "within" %in% names(problem$model$values)
}

# A problem is `complete` if its curves all have the same number of points at
# each x. The curves are its individuals, or else its taxa. Or it is `stacked`:
# a taxon's first measurements at each x make one curve, its second another, and
# so on, which serves taxa that were measured unequally often.
with_layout <- function(problem) {
  problem$stacked <- FALSE
  problem$complete <- engine_on_common_grid(problem, point_replicates(problem))
  if (!problem$complete && !has_individuals(problem)) {
    problem$stacked <- length(problem$curves$y) %% length(problem$x) == 0L &&
      engine_on_common_grid(problem, stacked_curves(problem))
    problem$complete <- problem$stacked
  }
  problem
}

# The curve of each point, numbered over all taxa, or NULL if each taxon is one.
point_replicates <- function(problem) {
  if (has_individuals(problem)) {
    point_individuals(individual_curves(problem))
  } else if (problem$stacked) {
    stacked_curves(problem)
  }
}

stacked_curves <- function(problem) {
  point_curves(problem$curves, problem$curves$taxon)
}

# The variance between repeated measurements, or Inf if there are none.
# Individuals do not count, since `within` may take up their differences.
repeat_variance <- function(problem) {
  y <- problem$curves$y
  if (has_individuals(problem)) {
    return(Inf)
  }
  cells <- length(problem$measured) * as.double(length(problem$x))
  if (problem$complete && length(y) == cells * channel_count(problem)) {
    return(Inf)
  }
  cell <- point_cells(problem)
  first <- match(cell, cell)
  again <- first != seq_along(y)
  if (any(again)) mean((y - y[first])[again]^2) / 2 else Inf
}

# Whether the taxa have their own x, whose union then grows with the taxa.
has_own_positions <- function(problem) {
  count <- length(problem$x)
  count > 200L &&
    !problem$complete &&
    length(problem$curves$y) < 3 * count * channel_count(problem)
}
