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
  } else if (has_individuals(problem) && has_repeats(problem$curves)) {
    "an individual that was measured twice at one x"
  }
}

# Without individuals, repeated measurements are stacked into whole curves.
with_gap_curves <- function(problem) {
  curves <- problem$curves
  problem$stacked <- !has_individuals(problem) &&
    has_repeats(curves, curves$taxon)
  problem
}

# The number of gaps in each measured taxon's curves.
gap_counts <- function(problem) {
  taxon <- problem_points(problem)$taxon
  curve <- point_replicates(with_gap_curves(problem))
  curves <- if (is.null(curve)) 1 else tabulate(taxon[!duplicated(curve)])
  as.double(length(problem$x)) * curves - tabulate(taxon)
}

# The number of gaps at or below each node.
gaps_below <- function(problem, gaps) {
  tree <- engine_topology(problem$phylo)
  c(engine_clade_sums(tree, measured_nodes(problem), gaps))
}

# As block_cost(). A node needs full blocks only if it has more gaps below it
# than the grid has positions. A pass from the root keeps some 16 paths.
gap_cost <- function(problem) {
  if (!is.null(gap_obstacle(problem))) {
    return(list(time = Inf, memory = Inf))
  }
  gaps <- gap_counts(problem)
  order <- as.double(length(problem$x))
  width <- order * (1 + ncol(problem$design))
  below <- gaps_below(problem, gaps)[internal_nodes(problem$phylo)]
  full <- sum(below > order)
  ranks <- c(gaps, below[below <= order])
  kept <- min(length(below), 16 * max(path_sums(problem$phylo, 1))) + 8
  route_cost(
    problem,
    time = 6 * order^2 * width * full +
      15 * order^3 +
      width^3 +
      sum(gaps * (3 * width * order + 2 * gaps^2 + 1.5e4)) +
      sum(order * (ranks * (width + 3 * ranks) + 20 * width) + 1e5),
    memory = order *
      (width * (full + kept) + sum(ranks + 20)) +
      sum(gaps * (gaps + 2 * width)) +
      12 * width^2
  )
}
