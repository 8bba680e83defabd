# A form is a rooted binary tree as src/infer/ takes it. Tip i is taxon i, and
# any later node may be the root. It has an entry for each node in
#   parent  0 at the root
#   length  of the branch above
#   age     empty without a clock
#   tied    whether the node only resolves a polytomy, if any does
# A form that comes back from the search also has its `loglik` there.

# Each polytomy becomes a comb of tied nodes, which are numbered last.
binary_form <- function(parent, length) {
  count <- length(parent)
  children <- split(seq_len(count), parent)
  for (family in children[lengths(children) > 2L]) {
    added <- length(parent) + seq_len(length(family) - 2L)
    comb <- c(parent[[family[[1L]]]], added)
    parent[added] <- utils::head(comb, -1L)
    parent[family] <- c(comb, max(added))
  }
  tied <- seq_along(parent) > count
  list(
    parent = parent,
    length = c(length, double(sum(tied))),
    age = double(),
    tied = tied
  )
}

# `nodes` are the tips of `tree`, in the order of the taxa. `tip_ages` is NULL
# without a clock.
phylo_to_form <- function(tree, nodes, tip_ages) {
  old <- c(nodes, internal_nodes(tree))
  form <- binary_form(
    match(node_parents(tree)[old], old, nomatch = 0L),
    node_lengths(tree)[old]
  )
  if (is.null(tip_ages)) {
    return(form)
  }
  depth <- sum_to_root(form$length, ancestor_jumps(form$parent))
  height <- max(depth[seq_along(nodes)] + tip_ages)
  with_ages(form, c(tip_ages, height - depth[-seq_along(nodes)]))
}

# Tied nodes are left out. An unrooted tree has three branches at its root.
form_to_phylo <- function(form, taxa, rooted = TRUE) {
  parent <- form$parent
  length <- pmax(form$length, 0)
  order <- preorder(parent)
  dropped <- form$tied %||% logical(length(parent))
  basal <- which(parent == order[[1L]])
  if (!rooted && !any(dropped[basal])) {
    length[basal] <- c(sum(length[basal]), 0)
    dropped[basal[[2L]]] <- TRUE
  }
  for (node in order[dropped[order]]) {
    parent[parent == node] <- parent[[node]]
  }
  order <- order[!dropped[order]]
  old <- c(seq_along(taxa), order[order > length(taxa)])
  below <- order[-1L]
  new_phylo(match(parent[below], old), match(below, old), length[below], taxa)
}

# A key for each node that depends only on the tips below it, or without a root
# on the split that its branch makes.
split_keys <- function(parent, tips, rooted) {
  below <- which(parent > 0L)
  keys <- clade_keys(
    list(
      edge = cbind(parent[below], below),
      tip.label = seq_len(tips),
      Nnode = length(parent) - tips
    ),
    tip_weights(seq_len(tips))
  )
  total <- keys[parent == 0L]
  ifelse(rooted | 2 * Im(keys) < Im(total), keys, total - keys + 1)
}

# The keys of the clades whose branches have some length.
resolved_clades <- function(form, rooted) {
  tips <- form_tips(form)
  keys <- split_keys(form$parent, tips, rooted)
  kept <- form$length > 1e-9 * max(form$length)
  sort(setdiff(keys[kept], keys[seq_len(tips)]))
}

# The best of `forms` first, with one for each topology.
distinct_forms <- function(forms, rooted) {
  forms <- forms[order(-vapply(forms, `[[`, 0, "loglik"))]
  forms[!duplicated(lapply(forms, resolved_clades, rooted))]
}

# Average linkage on each pair's estimate of when it split.
distance_form <- function(modes, tip_ages) {
  joins <- stats::hclust(split_shares(modes), "average")
  tips <- nrow(modes$mean)
  parent <- integer(2L * tips - 1L)
  parent[ifelse(joins$merge < 0L, -joins$merge, tips + joins$merge)] <-
    tips + row(joins$merge)
  age <- c(double(tips), modes$height * clamp(joins$height, 0, 3))
  spaced_form(list(parent = parent), age, tip_ages, modes$height)
}

# A form whose inner nodes have about the given `age`, and whose branches all
# have some length.
spaced_form <- function(form, age, tip_ages, height) {
  age <- replace(age, seq_along(tip_ages), tip_ages)
  form <- with_ages(form, age, gap = 0.02 * height / length(age))
  if (is.null(tip_ages)) {
    form$age <- double()
  }
  form
}
