# Returns `tree` unchanged if it is one rooted tree with a finite, non-negative
# length on every branch. The C++ code relies on all that is checked here.
check_tree <- function(tree) {
  check_tree_class(tree)
  check_tree_labels(tree)
  check_edge_matrix(tree)
  check_topology(tree)
  check_branch_lengths(tree)
  tree
}

check_tree_class <- function(tree, name = "tree") {
  if (inherits(tree, "multiPhylo")) {
    abort(
      "tree",
      c(
        "{.arg {name}} must be one tree, not a set of {length(tree)}.",
        i = "Choose one, as in {.code trees[[1]]}."
      )
    )
  }
  if (is.character(tree)) {
    abort(
      "tree",
      c(
        "{.arg {name}} must be a {.cls phylo} tree, not text or a file name.",
        i = "Read it with {.fn ape::read.tree} or {.fn ape::read.nexus}."
      )
    )
  }
  if (!inherits(tree, "phylo") || !is.list(tree)) {
    abort(
      "tree",
      c(
        "{.arg {name}} must be a {.cls phylo} tree, not
         {.obj_type_friendly {tree}}.",
        i = "See {.fn ape::read.tree} and {.fn ape::as.phylo}."
      )
    )
  }
}

check_tree_labels <- function(tree) {
  tips <- tree[["tip.label"]]
  if (!is.character(tips) || length(tips) == 0L) {
    abort(
      "tree",
      "{.code tree$tip.label} must name the tips as text, not be
       {.obj_type_friendly {tips}}."
    )
  }
  if (anyNA(tips)) {
    abort("tree", "Tip {which(is.na(tips))[1]} of the tree has no label.")
  }
  twin <- anyDuplicated(tips)
  if (twin > 0L) {
    abort(
      "tree",
      c(
        "Tips {match(tips[twin], tips)} and {twin} of the tree are both
         labelled {.val {tips[twin]}}.",
        i = "Give each tip its own label."
      )
    )
  }
  check_internal_count(tree[["Nnode"]], tree[["node.label"]])
}

check_internal_count <- function(count, labels) {
  if (!is_number(count) || count < 1 || count != round(count)) {
    abort(
      "tree",
      "{.code tree$Nnode} must count the internal nodes: one whole number, 1 or
       more, not {.code {deparse(count)[1]}}."
    )
  }
  if (!is.null(labels) && (!is.atomic(labels) || length(labels) != count)) {
    abort(
      "tree",
      c(
        "{.code tree$node.label} has {length(labels)} label{?s}, but
         {.code tree$Nnode} is {count}.",
        i = "Give each internal node a label, or set them all to {.code NULL}."
      )
    )
  }
}

check_edge_matrix <- function(tree) {
  edge <- tree[["edge"]]
  if (!is.matrix(edge) || !is.numeric(edge) || ncol(edge) != 2L) {
    abort(
      "tree",
      "{.code tree$edge} must be a numeric matrix with two columns: parent and
       child."
    )
  }
  count <- length(tree[["tip.label"]]) + as.double(tree[["Nnode"]])
  bad <- is.na(edge) | edge < 1 | edge > count | edge != trunc(edge)
  if (any(bad)) {
    abort_edge(
      tree,
      which(bad[, 1L] | bad[, 2L])[1L],
      c(
        "names a node that does not exist.",
        i = sprintf(
          "The tips and {.code tree$Nnode} make nodes 1 to %.0f.",
          count
        )
      )
    )
  }
  twin <- anyDuplicated(edge[, 2L])
  if (twin > 0L) {
    abort_edge(
      tree,
      twin,
      c(
        "gives its node a second parent.",
        i = "A tree has no cycle: each node is the child in at most one edge."
      )
    )
  }
  if (nrow(edge) < count - 1) {
    abort(
      "tree",
      c(
        "The tree has several roots: it has {count} nodes, and only
         {nrow(edge)} of them have a parent.",
        i = "Check that {.code tree$Nnode} counts the internal nodes, and that
             no row of {.code tree$edge} was lost."
      )
    )
  }
}

# Each node has at most one parent by now, and at most one has none.
check_topology <- function(tree) {
  edge <- tree[["edge"]]
  parents <- node_parents(tree)
  jumps <- ancestor_jumps(parents)
  top <- jumps[[length(jumps)]]
  on_cycle <- top[parents[top] != 0L]
  if (length(on_cycle) > 0L) {
    abort_edge(
      tree,
      match(on_cycle[1L], edge[, 2L]),
      "is part of a cycle: its node is its own ancestor."
    )
  }
  tips <- length(tree[["tip.label"]])
  if (any(edge[, 1L] <= tips)) {
    abort_edge(
      tree,
      which(edge[, 1L] <= tips)[1L],
      c(
        "starts at a tip.",
        i = "Tips take the lowest node numbers, and have no children."
      )
    )
  }
  childless <- tabulate(parents, length(parents))[-seq_len(tips)] == 0L
  if (any(childless)) {
    abort_edge(
      tree,
      match(tips + which(childless)[1L], edge[, 2L]),
      "ends at an internal node that has no children."
    )
  }
}

check_branch_lengths <- function(tree) {
  lengths <- tree[["edge.length"]]
  if (is.null(lengths)) {
    abort(
      "tree",
      c(
        "The tree has no branch lengths.",
        i = "Set {.code tree$edge.length}, or see {.fn ape::compute.brlen}."
      )
    )
  }
  if (!is.numeric(lengths) || length(lengths) != nrow(tree[["edge"]])) {
    abort(
      "tree",
      "{.code tree$edge.length} must hold a number for each of the
       {nrow(tree$edge)} edges, not be {.obj_type_friendly {lengths}} of length
       {length(lengths)}."
    )
  }
  bad <- which(!is.finite(lengths) | lengths < 0)
  if (length(bad) > 0L) {
    abort_edge(
      tree,
      bad[1L],
      c(
        sprintf("has length %g.", as.double(lengths[bad[1L]])),
        i = "Every branch length must be a finite number, zero or more."
      )
    )
  }
}

# `fault` is a cli template that completes a sentence about edge `row`.
abort_edge <- function(tree, row, fault) {
  ends <- tree[["edge"]][row, ]
  tip <- tree[["tip.label"]][match(ends, seq_along(tree[["tip.label"]]))]
  ends <- ifelse(
    is.na(tip),
    sprintf("node %.15g", as.double(ends)),
    paste("tip", encodeString(tip, quote = "\""))
  )
  fault[1L] <- paste(
    "Edge {row} of the tree, from {ends[1]} to {ends[2]},",
    fault[1L]
  )
  abort("tree", fault)
}
