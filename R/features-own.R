# Each measured taxon's features from its own readings alone.

# They give each taxon's errors to within a tenth.
own_draws <- 200L

# The result's model for unrelated taxa with one mean, and any terms that vary
# within them. Anything else would pass from the fit into the features.
unrelated_fit <- function(fit) {
  member <- members(fit)$reference
  model <- pgp_model()
  if (inherits(member, "pgp_fit")) {
    model <- member$problem$given$model %||% member$model
    model$mean <- within_formula(member$model)
  }
  model[c("rate", "optimum", "ratios")] <- list(~1, NULL, NULL)
  model$kernel$values[["sigma"]] <- NA_real_
  curves <- result_curves(fit)
  curves <- curves[has_points(curves), ]
  control <- member[["control"]] %||% pgp_control()
  suppressMessages(pgp_fit(curves, NULL, model, control = control))
}

# An array of draw, measured taxon and feature, which names the last two. It is
# NULL if the taxa are too few for any analysis.
unrelated_features <- function(fit, reader) {
  if (sum(has_points(result_curves(fit))) < 4L) {
    return(NULL)
  }
  fit <- unrelated_fit(fit)
  nodes <- resolve_nodes(fit$curves$taxa, result_phylo(fit))
  ranges <- node_ranges(fit, nodes, reader)
  draws <- drawn_features(fit, nodes, ranges, reader, own_draws)
  dimnames(draws)[[2L]] <- fit$curves$taxa
  draws
}

# The features' taxa on each distinct `tree` of their fit, at its `node`. Of a
# sample of trees, at most 20 are used.
feature_trees <- function(features) {
  check_class(features, "pgp_features", "pgp_features()")
  if (is.null(features$own)) {
    abort("design", "Analysing features needs at least four measured taxa.")
  }
  taxa_trees(features$fit, colnames(features$own))
}

taxa_trees <- function(fit, taxa) {
  unique(map_members(members(fit, 20L), function(member) {
    problem <- member_problem(member)
    node <- problem$node[match(taxa, problem$curves$taxa)]
    list(tree = problem$phylo, node = node)
  }))
}

taxa_among <- function(trees, used) {
  lapply(trees, function(on) list(tree = on$tree, node = on$node[used]))
}
