# Programs that infer unrooted trees save them from an arbitrary node, with
# three branches. The model takes that node as the root.

# As ape::is.rooted() has it, but for any numbering of the nodes.
is_unrooted <- function(tree) {
  is.null(tree[["root.edge"]]) && sum(tree$edge[, 1L] == root_node(tree)) > 2L
}

# The tips that end before the deepest one. Trees are saved with few digits, so
# tips of one age differ a little.
early_tips <- function(tree) {
  depth <- node_depths(tree)[seq_along(tree$tip.label)]
  which(max(depth) - depth > 1e-5 * max(depth))
}

rooting_hint <- function() {
  "Root it with {.code ape::root(tree, outgroup, resolve.root = TRUE)}, or set
   {.code tree$root.edge <- 0} if that node is the root."
}

# A star has no other node to be its root, and level tips show a dated tree.
report_root <- function(tree) {
  if (is.null(tree) || tree$Nnode == 1L || !is_unrooted(tree)) {
    return(invisible())
  }
  if (length(early_tips(tree)) > 0L) {
    inform(
      "tree",
      c(
        i = "The tree looks unrooted. Its root is taken to be node
             {root_node(tree)}, the parent of {.val {root_children(tree)}}.",
        " " = rooting_hint()
      )
    )
  }
}

root_children <- function(tree) {
  node_names(tree)[node_parents(tree) == root_node(tree)]
}

# `given` holds each node's known age, or NA.
check_clock_root <- function(tree, given) {
  early <- if (is_unrooted(tree)) early_tips(tree)
  early <- early[is.na(given[early])]
  if (length(early) > 0L) {
    abort(
      "tree",
      c(
        "The tree looks unrooted, and a clock from node {root_node(tree)} would
         take {.val {tree$tip.label[early]}} for extinct.",
        i = "Give the age of each such tip in {.arg ages}: 0 if it is living.",
        i = rooting_hint()
      )
    )
  }
}
