# A history says which regime each part of a tree was in. Branches are cut into
# segments, and each segment is a node of a finer tree. The last of a branch is
# the branch's own node, and the others are numbered after the tree's.
#   name     of the variable
#   phylo    the finer tree
#   owner    the node whose branch each segment is part of
#   weights  a row for each segment and a named column for each regime: the
#            chance that the segment was in it. The root's row is its own.
#   known    if it was reconstructed, the nodes whose regime was given

# `owner`, `length` and `weights` describe the segments, each branch's from its
# oldest to its youngest. `root` holds the root's weights.
new_history <- function(name, phylo, owner, length, weights, root) {
  sequence <- order(owner)
  owner <- owner[sequence]
  last <- !duplicated(owner, fromLast = TRUE)
  node <- replace(owner, !last, node_count(phylo) + seq_len(sum(!last)))
  first <- !duplicated(owner)
  parent <- c(0L, node[-length(node)])
  parent[first] <- node_parents(phylo)[owner[first]]
  top <- root_node(phylo)
  rows <- order(c(node, top))
  weights <- rbind(weights, root, deparse.level = 0L)
  list(
    name = name,
    phylo = list(
      edge = cbind(parent, node, deparse.level = 0L),
      edge.length = length[sequence],
      tip.label = phylo$tip.label,
      Nnode = phylo$Nnode + sum(!last)
    ),
    owner = c(owner, top)[rows],
    weights = weights[c(sequence, nrow(weights))[rows], , drop = FALSE]
  )
}

regime_levels <- function(history) {
  colnames(history$weights)
}

# The likeliest regime at each node of the tree.
node_regimes <- function(history) {
  levels <- regime_levels(history)
  nodes <- seq_len(max(history$owner))
  factor(levels[max.col(history$weights, "first")[nodes]], levels)
}

# The share of the branch above each node (rows) that was in each regime.
branch_shares <- function(history) {
  time <- node_lengths(history$phylo) + 1e-300
  proportions(rowsum(history$weights * time, history$owner), 1L)
}

# The levels of `state`, which has an entry for each node, that just one branch
# enters or leaves. Of two that are parted so, the one that is not the root's.
single_origins <- function(state, phylo) {
  ends <- matrix(as.integer(state)[phylo$edge], ncol = 2L)
  changed <- ends[ends[, 1L] != ends[, 2L], , drop = FALSE]
  once <- tabulate(changed, nlevels(state)) == 1L
  once[changed[nrow(changed) == 1L, 1L]] <- FALSE
  levels(state)[once]
}

# A row for each of a factor's values, with 1 in the column of its level.
indicators <- function(values) {
  rows <- diag(nlevels(values))[as.integer(values), , drop = FALSE]
  `colnames<-`(rows, levels(values))
}

# `state` is a factor: each node's regime, which holds on the branch above it.
painted_history <- function(name, phylo, state) {
  weights <- indicators(state)
  child <- as.integer(phylo$edge[, 2L])
  new_history(
    name,
    phylo,
    child,
    phylo$edge.length,
    weights[child, , drop = FALSE],
    weights[root_node(phylo), ]
  )
}

# `chances` has a row for each node, and holds on the nearer half of each branch
# that meets the node.
halved_history <- function(name, phylo, chances) {
  new_history(
    name,
    phylo,
    rep(as.integer(phylo$edge[, 2L]), 2L),
    rep(phylo$edge.length / 2, 2L),
    chances[c(phylo$edge), , drop = FALSE],
    chances[root_node(phylo), ]
  )
}

# phytools keeps a named vector for each edge: the time in each regime in turn.
mapped_history <- function(phylo) {
  maps <- phylo[["maps"]]
  time <- unlist(unname(maps))
  edge <- rep(seq_along(maps), lengths(maps))
  sound <- length(maps) == nrow(phylo$edge) &&
    all(lengths(maps) > 0L) &&
    is.numeric(time) &&
    rlang::is_named(time) &&
    all(is.finite(time))
  if (sound) {
    # A tree is often rescaled without its map.
    time <- pmax(time, 0) * (sum(phylo$edge.length) / sum(time))
    missed <- abs(rowsum(time, edge) - phylo$edge.length)
    sound <- isTRUE(max(missed) <= 1e-5 * max(phylo$edge.length))
  }
  if (!sound || is_stale_map(phylo)) {
    abort(
      "regimes",
      c(
        "The tree's map of regimes does not match its branches.",
        i = "Ladderize or rotate a tree before mapping it. Afterwards, use
             {.fn phytools::drop.tip.simmap} and {.fn phytools::reorderSimmap},
             which keep the map."
      )
    )
  }
  regime <- as_regimes(names(time))
  first <- intersect(phylo[["first_regime"]], levels(regime))
  weights <- indicators(factor(regime, union(first, levels(regime))))
  from_root <- match(which(phylo$edge[, 1L] == root_node(phylo)), edge)
  new_history(
    "regime",
    phylo,
    as.integer(phylo$edge[edge, 2L]),
    unname(time),
    weights,
    colMeans(weights[from_root, , drop = FALSE])
  )
}

# Whether the edges were reordered without the map. `mapped.edge` names those
# that it was made for, but some sound maps have stale names. So the map must
# also break at fewer nodes on those edges than on the tree's own.
is_stale_map <- function(phylo) {
  made_for <- strsplit(as.character(rownames(phylo[["mapped.edge"]])), ",")
  if (!identical(lengths(made_for), rep(2L, nrow(phylo$edge)))) {
    return(FALSE)
  }
  states <- names(unlist(unname(phylo$maps)))
  last <- cumsum(lengths(phylo$maps))
  first <- last - lengths(phylo$maps) + 1L
  breaks <- function(edge) {
    above <- match(edge[, 1L], edge[, 2L])
    sum(states[first] != states[last][above], na.rm = TRUE)
  }
  breaks(do.call(rbind, made_for)) < breaks(phylo$edge)
}

# Maps may lack some regimes. So that all the `trees` have one baseline, it is
# the first regime that none of them lacks.
with_shared_baseline <- function(trees) {
  held <- lapply(trees, function(tree) names(unlist(unname(tree[["maps"]]))))
  if (any(lengths(held) == 0L)) {
    return(trees)
  }
  shared <- levels(as_regimes(Reduce(intersect, held)))
  if (length(shared) == 0L) {
    abort("regimes", "No regime is in all the maps, so they have no baseline.")
  }
  if (shared[[1L]] == levels(as_regimes(unlist(held)))[[1L]]) {
    return(trees)
  }
  lapply(trees, `[[<-`, "first_regime", shared[[1L]])
}

# Text is sorted in the same way in every locale.
as_regimes <- function(values) {
  if (is.factor(values)) {
    regimes <- factor(values, ordered = FALSE)
    whole <- nlevels(regimes) == nlevels(values)
    return(structure(regimes, contrasts = if (whole) attr(values, "contrasts")))
  }
  factor(values, sort(unique(values), method = "radix"))
}

# The segments below the root, each branch's from its oldest to its youngest.
segment_order <- function(history) {
  sequence <- order(history$owner, history$owner == seq_along(history$owner))
  setdiff(sequence, root_node(history$phylo))
}

# The history on `grown`, which is its tree with more branches from the root.
# Each is in its `state`, or where that is NA in the root's.
grown_history <- function(history, grown, state) {
  added <- seq(max(history$owner) + 1L, node_count(grown))
  root <- history$weights[root_node(grown), ]
  state <- factor(rep_len(state, length(added)), regime_levels(history))
  weights <- indicators(state)
  weights[is.na(state), ] <- rep(root, each = sum(is.na(state)))
  own <- segment_order(history)
  new_history(
    history$name,
    grown,
    c(history$owner[own], added),
    c(node_lengths(history$phylo)[own], node_lengths(grown)[added]),
    rbind(history$weights[own, ], weights),
    root
  )
}

# The history on `finer`, which is its tree with nodes added within branches.
refined_history <- function(history, finer) {
  nodes <- max(history$owner)
  parent <- node_parents(finer)
  foot <- seq_along(parent)
  for (node in which(parent[seq_len(nodes)] > nodes)) {
    above <- parent[[node]]
    while (above > nodes) {
      foot[[above]] <- node
      above <- parent[[above]]
    }
  }
  child <- which(parent > 0L)
  end <- node_depths(history$phylo)
  start <- end - node_lengths(history$phylo)
  by_age <- segment_order(history)
  own <- split(by_age, history$owner[by_age])[as.character(foot[child])]
  owner <- rep(child, lengths(own))
  segment <- unlist(own, use.names = FALSE)
  depth <- node_depths(finer)
  from <- pmax(start[segment], depth[parent[owner]])
  length <- pmin(end[segment], depth[owner]) - from
  kept <- start[segment] < depth[owner] | !duplicated(owner)
  new_history(
    history$name,
    finer,
    owner[kept],
    pmax(length[kept], 0),
    history$weights[segment[kept], , drop = FALSE],
    history$weights[root_node(finer), ]
  )
}

# Hansen's (1997) weights of the optima in each node's expected curve. Each
# segment draws it towards its own, and the root is at its own.
optimum_weights <- function(history, mu) {
  parents <- node_parents(history$phylo)
  time <- replace(node_lengths(history$phylo) / mu, parents == 0L, Inf)
  weights <- -expm1(-time) * history$weights
  decay <- exp(-time)
  for (jump in ancestor_jumps(parents)) {
    weights <- weights + decay * weights[jump, , drop = FALSE]
    decay <- decay * decay[jump]
  }
  weights[seq_len(max(history$owner)), , drop = FALSE]
}

# The history on `grown`, which is its tree with a second copy of every branch.
# `twin` gives each node's copy.
twinned_history <- function(history, grown, twin) {
  own <- segment_order(history)
  new_history(
    history$name,
    grown,
    c(history$owner[own], twin[history$owner[own]]),
    rep(node_lengths(history$phylo)[own], 2L),
    history$weights[c(own, own), , drop = FALSE],
    history$weights[root_node(grown), ]
  )
}
