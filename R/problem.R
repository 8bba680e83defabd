# A problem is curves, a tree and a model, checked against each other:
#   tree     as given, or NULL; `phylo` is then a star of the taxa
#   node     the node of each of curves$taxa
#   measured which of curves$taxa have data; `design` has a row for each
#   x        the distinct positions that have data, increasing
#   height   the greatest depth of a measured node
#   complete whether all curves lie on one grid: see with_layout()
#   basis    of the mean along x, which `mean_basis` names
#   channels their covariance (see problem-channels.R), or NULL
#   route    how the engine is to solve it, with the `knots` of a reduced basis
#   given    the arguments that the problem alters, as the user gave them
#   learned  under the default model: see problem-learned.R
new_problem <- function(curves, tree, model, route = "auto", data = NULL) {
  curves <- as_curves(curves)
  model <- check_model(model)
  given <- list(model = model, data = data)
  if (is.null(tree)) {
    model <- model_without_tree(model)
    phylo <- star_tree(curves$taxa)
    node <- seq_along(curves$taxa)
  } else {
    phylo <- check_tree(tree)
    check_process(model$process, phylo)
    node <- match_taxa(curves$taxa, tree)
  }
  measured <- has_points(curves)
  model <- with_regimes(model, data, phylo, node[measured])
  problem <- list(tree = tree, phylo = phylo, model = model, node = node)
  problem$given <- given
  if (is.null(model$amplitude)) {
    single <- without_repeats(curves)
    curves <- single$curves
    problem$repeated <- single$taxa
  }
  problem <- with_curves(problem, curves, route)
  problem$height <- max(node_depths(phylo)[node[problem$measured]])
  problem
}

# The problem for other curves on the same taxa.
with_curves <- function(problem, curves, route = "auto") {
  problem$channels <- NULL
  problem$x <- measured_positions(curves)
  learns <- learns_covariance(problem$model, problem$x)
  if (!is.null(curves$channel) && !learns) {
    return(with_channels(problem, curves, route))
  }
  renewed <- !identical(problem$curves, curves)
  problem$curves <- curves
  problem$measured <- which(has_points(curves))
  problem$design <- mean_design(problem$model, measured_nodes(problem))
  check_design(problem)
  problem$model <- with_individuals(problem$model, curves)
  if (learns) {
    return(with_learned_route(problem, route, renewed))
  }
  problem <- with_layout(problem)
  problem <- with_mean_basis(problem)
  with_route(problem, route)
}

measured_nodes <- function(problem) {
  problem$node[problem$measured]
}

# Each point's index into `measured` and into `x`, and its value.
problem_points <- function(problem) {
  curves <- problem$curves
  renumber <- function(index, from, to) {
    if (identical(from, to)) index else match(from, to)[index]
  }
  list(
    taxon = renumber(curves$taxon, seq_along(curves$taxa), problem$measured),
    position = renumber(curves$column, curves$x, problem$x),
    y = curves$y
  )
}

# Each point's index in a matrix of `measured` by `x`, channels side by side.
point_cells <- function(problem) {
  points <- problem_points(problem)
  column <- points$position - 1
  if (!is.null(problem$curves$channel)) {
    column <- column +
      length(problem$x) * (as.integer(problem$curves$channel) - 1)
  }
  points$taxon + column * length(problem$measured)
}

check_design <- function(problem) {
  if (length(problem$measured) <= ncol(problem$design)) {
    abort(
      "design",
      c(
        "A single curve cannot give both a mean curve and the variation about
         it.",
        i = "Use {.code pgp_model(mean = ~0)}."
      )
    )
  }
}

# How many parameters the mean curves have.
mean_size <- function(problem) {
  ncol(problem$design) * basis_size(problem$basis) * channel_count(problem)
}

# The same, with those of the covariance between channels.
mean_df <- function(problem) {
  sum(mean_size(problem), problem$channels$df)
}
