# Regimes written from their definitions. This shares no code with the package.

# The tree with a map, as phytools writes one: up to three segments a branch.
random_map <- function(tree, levels = c("a", "b", "c")) {
  tree$maps <- lapply(tree$edge.length, function(length) {
    shares <- runif(sample(3, 1))
    setNames(length * shares / sum(shares), sample(levels, length(shares)))
  })
  # A simmap has one state at each node.
  from_root <- which(!tree$edge[, 1] %in% tree$edge[, 2])
  for (edge in from_root) {
    tree$maps[[edge]] <- setNames(tree$edge.length[edge], levels[1])
  }
  tree
}

# The tree with the clade of `node`, and the branch above it, in regime "b".
clade_map <- function(tree, node) {
  below <- vapply(
    tree$edge[, 2],
    function(end) node %in% ape::nodepath(tree, ape::Ntip(tree) + 1, end),
    NA
  )
  tree$maps <- Map(setNames, tree$edge.length, ifelse(below, "b", "a"))
  tree
}

# For each segment, and the root as one of infinite length: its `regime`, the
# depths `from` and `to`, and whether each node (a row) lies `below` it.
dense_segments <- function(tree) {
  depth <- ape::node.depth.edgelength(tree)
  root <- ape::Ntip(tree) + 1
  edge <- rep(seq_along(tree$maps), lengths(tree$maps))
  to <- depth[tree$edge[edge, 1]] + unlist(lapply(tree$maps, cumsum))
  paths <- lapply(seq_along(depth), function(end) {
    if (end != root) ape::nodepath(tree, root, end)
  })
  below <- vapply(paths, `%in%`, logical(length(edge)), x = tree$edge[edge, 2])
  list(
    depth = depth,
    regime = c(names(tree$maps[[match(root, tree$edge[, 1])]])[1], names(to)),
    from = unname(c(-Inf, to - unlist(tree$maps))),
    to = unname(c(0, to)),
    below = cbind(TRUE, t(below))
  )
}

# k_T between all nodes. An infinite `mu` is Brownian motion.
dense_regime_covariance <- function(tree, ratios, mu) {
  parts <- dense_segments(tree)
  gained <- if (is.finite(mu)) {
    exp(2 * parts$to / mu) - exp(2 * parts$from / mu)
  } else {
    parts$to - pmax(parts$from, 0)
  }
  loadings <- parts$below * exp(-parts$depth / mu)
  loadings %*% (ratios[parts$regime] * gained * t(loadings))
}

# Hansen's weights: a row for each node and a column for each regime.
dense_optimum_weights <- function(tree, mu) {
  parts <- dense_segments(tree)
  pull <- exp(parts$to / mu) - exp(parts$from / mu)
  regimes <- outer(parts$regime, sort(unique(parts$regime)), "==")
  (parts$below * exp(-parts$depth / mu)) %*% (pull * regimes)
}
