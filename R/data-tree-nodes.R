# Facts about each node, indexed by ape's node numbers. All are read from
# `edge`: neither the order of its rows nor the root's number is assumed.

node_count <- function(tree) {
  length(tree$tip.label) + as.integer(tree$Nnode)
}

internal_nodes <- function(tree) {
  length(tree$tip.label) + seq_len(tree$Nnode)
}

# 0 at the root.
node_parents <- function(tree) {
  parents <- integer(node_count(tree))
  parents[tree$edge[, 2L]] <- as.integer(tree$edge[, 1L])
  parents
}

root_node <- function(tree) {
  which(node_parents(tree) == 0L)
}

# The length of the branch above each node; 0 at the root.
node_lengths <- function(tree) {
  lengths <- double(node_count(tree))
  lengths[tree$edge[, 2L]] <- tree$edge.length
  lengths
}

# The distance from the root.
node_depths <- function(tree) {
  sum_to_root(node_lengths(tree), ancestor_jumps(node_parents(tree)))
}

# Pointer doubling: element k holds each node's ancestor 2^(k - 1) steps up,
# or the root if that is nearer. The last holds only the root, unless a node
# leads to a cycle: it then holds a node of that cycle.
ancestor_jumps <- function(parents) {
  is_root <- parents == 0L
  jump <- replace(parents, is_root, which(is_root))
  jumps <- list(jump)
  for (k in seq_len(ceiling(log2(length(parents))))) {
    if (all(is_root[jump])) {
      break
    }
    jump <- jump[jump]
    jumps[[k + 1L]] <- jump
  }
  jumps
}

# The sum of `values`, which is 0 at the root, over each node's path to it.
sum_to_root <- function(values, jumps) {
  for (jump in jumps) {
    values <- values + values[jump]
  }
  values
}

# The most recent common ancestor of each vector of nodes in the list `sets`,
# at a cost of log(height) for each member.
common_ancestors <- function(sets, tree) {
  parents <- node_parents(tree)
  jumps <- ancestor_jumps(parents)
  level <- sum_to_root(as.integer(parents != 0L), jumps)
  vapply(
    sets,
    function(nodes) {
      surplus <- level[nodes] - min(level[nodes])
      for (jump in jumps) {
        odd <- surplus %% 2L == 1L
        nodes[odd] <- jump[nodes[odd]]
        surplus <- surplus %/% 2L
      }
      for (jump in rev(jumps)) {
        above <- jump[nodes]
        if (any(above != above[1L])) nodes <- above
      }
      if (all(nodes == nodes[1L])) nodes[1L] else parents[nodes[1L]]
    },
    integer(1L),
    USE.NAMES = FALSE
  )
}

# NA where a label is empty or absent. Node labels may repeat.
node_labels <- function(tree) {
  labels <- c(unname(tree$tip.label), as.character(tree[["node.label"]]))
  length(labels) <- node_count(tree)
  replace(labels, !nzchar(labels), NA_character_)
}

# Whether each node's label is its support, such as 97 or 0.9/85, and so no
# name. Only a split has support, and ape's own numbers are not that.
labels_support <- function(tree) {
  labels <- node_labels(tree)
  inner <- internal_nodes(tree)
  grepl("^[0-9.]+([/|][0-9.]+)*%?$", labels, useBytes = TRUE) &
    tabulate(tree$edge[, 1L], length(labels)) > 1L &
    !identical(labels[inner], as.character(inner))
}

# As node_labels(), but NA where an internal node's label is shared or is its
# support.
unique_labels <- function(tree) {
  labels <- node_labels(tree)
  inner <- internal_nodes(tree)
  shared <- labels[inner] %in% labels[duplicated(labels, incomparables = NA)]
  if (!all(is.na(labels[inner]))) {
    labels[labels_support(tree)] <- NA_character_
  }
  replace(labels, inner[shared], NA_character_)
}

# A distinct name for each node, which match_taxa() maps back to it.
node_names <- function(tree) {
  names <- unique_labels(tree)
  bare <- which(is.na(names))
  made <- sprintf("node_%d", bare)
  # Another node may carry such a name as its label.
  while (any(taken <- made %in% names)) {
    made[taken] <- paste0(made[taken], "_")
  }
  replace(names, bare, made)
}
