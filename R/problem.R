# A problem is curves, a tree and a model, checked against each other. Only
# R/problem*.R makes one, and all other code reads it. Its fields are:
#   tree        as given, or NULL for independent curves
#   phylo       the tree that is computed on: without one, a star of the taxa
#   node        the node of each of curves$taxa
#   height      the greatest depth of a measured node
#   timing      if the branches are estimated: see problem-timing.R
#   model       with its `covariates` and `regimes` laid out on the tree
#   given       the arguments that the problem alters, as the user gave them
#   curves      which are Gaussian: under a family, its working curves
#   repeated    the taxa of any curves that were entered twice
#   measured    which of curves$taxa have data
#   design      of the mean, with a row for each of those
#   settings    if terms vary within taxa: see problem-settings.R
#   x           the distinct positions that have data, increasing
#   complete    whether all curves lie on one grid: see with_layout()
#   stacked     whether a taxon's repeated measurements count as whole curves
#   channels    their covariance, or NULL: see problem-channels.R
#   mean_basis  "pointwise", "spline" or, under the default model, "smooth"
#   basis       of the mean along x: see new_basis()
#   route       how the engine is to solve it: one of route_labels, or "learned"
#   knots       of the basis, on the route "reduced"
#   reduce      on the route "learned": whether long curves are reduced to knots
#   slips       on that route, the readings that are set aside: see with_slips()
#   learned     on that route, once it is fitted: see problem-learned.R
#
# Any other problem is derived from one that new_problem() made, and has
#   with_curves()        other curves of the same taxa; thinned() has fewer x
#   with_readings()      other values at the same points
#   with_tree()          another tree, or the taxa at other nodes
#   with_added_nodes()   more nodes, which have no curves
#   with_graft()         one more tip, with its curve
#   with_timing()        branches to estimate, which with_times() then sets
#   with_model()         another process, other held values, or more covariates
#   with_design()        another design of the mean
#   with_query_rows()    rows of the design to ask about
#   default_problem()    the default model
#   problem_at()         its regimes at other parameters
#   with_learned()       what was learned, which unfitted() takes away
#   with_route()         another route, as refined_problem() may choose
# problem-stored.R says how a fit holds its problem.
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
  placed <- placed_covariates(curves, model, data)
  curves <- placed$curves
  model <- with_terms(model, placed, phylo, node)
  problem <- list(tree = tree, phylo = phylo, model = model, node = node)
  problem$given <- given
  if (is.null(model$amplitude) && !has_settings(model)) {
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
  problem <- with_settings(problem, renewed)
  problem$model <- with_individuals(problem$model, individual_curves(problem))
  if (learns) {
    return(with_learned_route(problem, route, renewed))
  }
  problem <- with_layout(problem)
  problem <- with_mean_basis(problem)
  with_route(problem, route)
}

# The problem at `count` of its positions, evenly spaced by rank. Its channels
# keep their covariance.
thinned <- function(problem, count) {
  kept <- problem$x[evenly(length(problem$x), count)]
  curves <- problem$curves
  curves <- keep_points(curves, which_among(curves$column, curves$x %in% kept))
  thin <- with_curves(problem, curves)
  thin$channels <- problem$channels
  thin
}

# The problem with the values `y` and the known errors `se` at its own points.
# What was learned stays as it is, its table included.
with_readings <- function(problem, y, se = problem$curves$se) {
  problem$curves$y <- y
  problem$curves$se <- se
  problem
}

# The problem on a tree whose branches are known, with its taxa at `node`. Each
# taxon keeps its row of the design.
with_tree <- function(problem, tree = problem$phylo, node = problem$node) {
  if (!identical(tree, problem$phylo)) {
    problem$height <- max(node_depths(tree)[node[problem$measured]])
  }
  problem[c("tree", "phylo", "node")] <- list(tree, tree, node)
  problem$timing <- NULL
  problem
}

# The problem on `phylo`, which is its tree with further nodes at the last
# numbers. `extend(history, phylo)` gives the regimes' history on that tree.
with_added_nodes <- function(problem, phylo, extend) {
  model <- problem$model
  if (!is.null(model$regimes)) {
    model$regimes <- lapply(model$regimes, function(history) {
      extended <- extend(history, phylo)
      replace(history, names(extended), extended)
    })
  }
  design <- model$covariates$design
  if (!is.null(design)) {
    unknown <- matrix(NA, node_count(phylo) - nrow(design), ncol(design))
    model$covariates$design <- with_optimum_rows(rbind(design, unknown), model)
  }
  problem$tree <- if (!is.null(problem$tree)) phylo
  problem$phylo <- phylo
  with_model(problem, model)
}

# The design and the route stay, so `model` may have another Markov process or
# no regimes, hold other values, or know the covariates of more nodes. After any
# other change, with_curves() must follow.
with_model <- function(problem, model) {
  problem$model <- model
  problem
}

measured_nodes <- function(problem) {
  problem$node[problem$measured]
}

# Each point's index into `measured` and into `x`, and its value without any
# terms that vary within taxa.
problem_points <- function(problem) {
  curves <- problem$curves
  renumber <- function(index, from, to) {
    if (identical(from, to)) index else match(from, to)[index]
  }
  list(
    taxon = renumber(curves$taxon, seq_along(curves$taxa), problem$measured),
    position = renumber(curves$column, curves$x, problem$x),
    y = adjusted_curves(problem)$y
  )
}

# Each point's index in a matrix of `measured` by `x`, channels side by side.
point_cells <- function(problem) {
  points <- problem_points(problem)
  column <- channel_columns(problem$curves, points$position, length(problem$x))
  points$taxon + (column - 1) * length(problem$measured)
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
