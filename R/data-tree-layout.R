# Where the nodes of a tree go. Coordinates lie in the unit square: x runs from
# the root (0) to the farthest tip (1), and the tips share y evenly, from the
# bottom up in the order of the edges, as in ape.

# A row per node, in ape's order: its `parent` (0 at the root), whether it is
# a `tip`, `x` and `y`, and for its clade the number of `tips`, the rank of the
# `first` tip and the greatest x (`reach`). Linear in the number of nodes.
tree_layout <- function(tree) {
  parent <- node_parents(tree)
  tip <- seq_along(parent) <= length(tree$tip.label)
  upward <- utils::head(order(-path_sums(tree, 1)), -1L)
  depth <- node_depths(tree)
  x <- if (max(depth) > 0) depth / max(depth) else depth
  tips <- as.integer(tip)
  reach <- x
  for (node in upward) {
    up <- parent[[node]]
    tips[[up]] <- tips[[up]] + tips[[node]]
    reach[[up]] <- max(reach[[up]], reach[[node]])
  }
  first <- 1 + path_sums(tree, elder_tips(tree$edge, tips))
  y <- centre_on_children((first - 0.5) / sum(tip), parent, upward)
  data.frame(parent, tip, x, y, tips, first, reach)
}

# For each node, the sum of the edges' `values` on its path from the root.
path_sums <- function(tree, values) {
  tree$edge.length <- rep_len(as.double(values), nrow(tree$edge))
  node_depths(tree)
}

# For each edge, the number of tips below the siblings listed before it.
elder_tips <- function(edge, tips) {
  grouped <- order(edge[, 1L])
  size <- as.double(tips[edge[grouped, 2L]])
  before <- cumsum(size) - size
  eldest <- match(edge[grouped, 1L], edge[grouped, 1L])
  (before - before[eldest])[order(grouped)]
}

# Moves each ancestor midway between its outermost children. `upward` lists
# every node but the root, children before parents.
centre_on_children <- function(y, parent, upward) {
  low <- rep(Inf, length(y))
  high <- rep(-Inf, length(y))
  for (node in upward) {
    up <- parent[[node]]
    low[[up]] <- min(low[[up]], y[[node]])
    high[[up]] <- max(high[[up]], y[[node]])
    y[[up]] <- (low[[up]] + high[[up]]) / 2
  }
  y
}

# The first and last tip below each of `nodes`, as a two-column matrix. Their
# common ancestor is the node, unless it has a single child.
outer_tips <- function(layout, nodes) {
  by_rank <- order(layout$first[layout$tip])
  first <- layout$first[nodes]
  cbind(by_rank[first], by_rank[first + layout$tips[nodes] - 1L])
}
