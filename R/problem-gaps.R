# The gap route sees the points as whole curves on one grid, less some cells.

# What keeps it from taking a problem, or NULL.
gap_obstacle <- function(problem) {
  if (needs_dense(problem$model)) {
    "this kernel and process"
  } else if (!is.null(problem$curves$se)) {
    "known standard errors"
  } else if (problem$mean_basis == "spline") {
    "a spline mean"
  } else if (identical(problem$model$values[["noise"]], 0)) {
    "curves without noise"
  } else if (has_individuals(problem) && repeats_within_curves(problem)) {
    "an individual that was measured twice at one x"
  }
}

repeats_within_curves <- function(problem) {
  position <- problem_points(problem)$position
  curve <- point_individuals(problem$curves)
  anyDuplicated(position + as.double(length(problem$x)) * curve) > 0L
}

# Without individuals, repeated measurements are stacked into whole curves.
with_gap_curves <- function(problem) {
  problem$stacked <- !has_individuals(problem) && repeats_within_curves(problem)
  problem
}

# The number of gaps in each measured taxon's curves.
gap_counts <- function(problem) {
  taxon <- problem_points(problem)$taxon
  curve <- point_replicates(with_gap_curves(problem))
  curves <- if (is.null(curve)) 1 else tabulate(taxon[!duplicated(curve)])
  as.double(length(problem$x)) * curves - tabulate(taxon)
}

# As block_cost(). About two nodes for each grid's worth of gaps need full
# blocks, though on a comb all may.
gap_cost <- function(problem) {
  if (!is.null(gap_obstacle(problem))) {
    return(list(time = Inf, memory = Inf))
  }
  gaps <- gap_counts(problem)
  order <- as.double(length(problem$x))
  width <- order * (1 + ncol(problem$design))
  nodes <- inner_nodes(problem)
  trunk <- min(nodes, 2 * sum(gaps) / order)
  blocks <- if (sum(gaps) > order) nodes else 0
  list_cost(
    problem,
    time = 6 * order^2 * width * trunk +
      15 * order^3 +
      width^3 +
      sum(gaps * (5 * width * order + 6 * gaps * order + 3 * gaps^2)) +
      length(gaps) * (40 * width * order + 2e5),
    memory = order * width * (blocks + min(2 * nodes, 100)) +
      sum(gaps * (gaps + 3 * width)) +
      12 * width^2
  )
}
