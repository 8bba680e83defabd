# A `history` holds sampled forms as the matrices `parent` and `age`, with a row
# for each node and a column for each draw. Its functions work on all the draws
# at once.

history_form <- function(history, draw) {
  parent <- history$parent[, draw]
  age <- history$age[, draw]
  list(
    parent = parent,
    age = age,
    length = age[replace(parent, parent == 0L, which(parent == 0L))] - age
  )
}

# The `trees`, their `clades` and the summary `tree`.
summarise_trees <- function(history, labels, chains) {
  keys <- history_keys(history, labels)
  draws <- ncol(keys)
  inner <- keys[-seq_along(labels), , drop = FALSE]
  clade <- array(match(inner, inner), dim(inner))
  best <- which.max(colSums(array(log(tabulate(clade)[clade]), dim(clade))))
  trees <- lapply(seq_len(draws), function(draw) {
    form_to_phylo(history_form(history, draw), labels)
  })
  nodes <- tree_ancestors(trees[[best]], history)
  tree <- with_mean_ages(trees[[best]], nodes, history)

  own <- match(keys[cbind(nodes[internal_nodes(tree), best], best)], inner)
  share <- tabulate(clade) / draws
  tree$node.label <- sprintf("%.2f", share[own])
  kept <- setdiff(union(own, which(share >= 0.01)), own[[1L]])
  kept <- kept[order(-share[kept])]
  by_chain <- table(factor(clade, kept), ceiling(col(clade) * chains / draws))
  tips <- lapply(kept, function(cell) {
    at <- arrayInd(cell, dim(inner))
    labels[tips_below(history$parent[, at[[2L]]], at[[1L]] + length(labels))]
  })
  list(
    trees = structure(trees, class = "multiPhylo"),
    tree = tree,
    clades = list2DF(list(
      tips = tips,
      probability = share[kept],
      sd = unname(apply(by_chain * chains / draws, 1L, stats::sd)),
      node = internal_nodes(tree)[match(kept, own)]
    ))
  )
}

# As clade_keys(). A node is older than its children, so they are added first.
history_keys <- function(history, labels) {
  keys <- array(0i, dim(history$age))
  keys[seq_along(labels), ] <- tip_weights(labels)
  upward <- array(order(col(keys), history$age), dim(keys))
  first <- (seq_len(ncol(keys)) - 1L) * nrow(keys)
  for (rank in seq_len(nrow(keys) - 1L)) {
    cells <- upward[rank, ]
    above <- first + history$parent[cells]
    keys[above] <- keys[above] + keys[cells]
  }
  keys
}

tips_below <- function(parent, node) {
  below <- sum_to_root(
    as.integer(seq_along(parent) == node),
    ancestor_jumps(parent)
  )
  which(below[seq_len((length(parent) + 1L) %/% 2L)] > 0L)
}

# In each draw, the most recent common ancestor of its nodes `first` and
# `second`.
history_ancestors <- function(history, first, second) {
  offset <- (seq_along(first) - 1L) * nrow(history$age)
  while (length(apart <- which(first != second)) > 0L) {
    younger <- history$age[offset[apart] + first[apart]] <
      history$age[offset[apart] + second[apart]]
    rising <- apart[younger]
    first[rising] <- history$parent[offset[rising] + first[rising]]
    rising <- apart[!younger]
    second[rising] <- history$parent[offset[rising] + second[rising]]
  }
  first
}

# A row for each node of a binary `tree`, with the most recent common ancestor
# of its tips in each draw.
tree_ancestors <- function(tree, history) {
  parents <- node_parents(tree)
  nodes <- row(history$age)
  for (node in intersect(rev(preorder(parents)), internal_nodes(tree))) {
    children <- which(parents == node)
    nodes[node, ] <- history_ancestors(
      history,
      nodes[children[[1L]], ],
      nodes[children[[2L]], ]
    )
  }
  nodes
}

# Unlike the ages of the clades where they occur, these are always in order.
with_mean_ages <- function(tree, nodes, history) {
  ages <- rowMeans(array(
    history$age[cbind(c(nodes), c(col(nodes)))],
    dim(nodes)
  ))
  tree$edge.length <- ages[tree$edge[, 1L]] - ages[tree$edge[, 2L]]
  tree
}
