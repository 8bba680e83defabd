# Points at `depth` on the paths from the root to `nodes`: a `tree` in which
# they are nodes, and each one's `node` in it, `name`, `depth` and `towards`,
# the node that was given. The tree's own nodes keep their numbers.
branch_points <- function(tree, nodes, depth) {
  names <- node_names(tree)
  if (is.null(depth)) {
    return(list(tree = tree, node = nodes, name = names[nodes]))
  }
  depth <- check_numbers(depth)
  count <- max(length(nodes), length(depth))
  if (!all(c(length(nodes), length(depth)) %in% c(1L, count))) {
    abort(
      "argument",
      "{.arg depth} has {length(depth)} values for {length(nodes)} nodes. Give
       one for each node, or one for all."
    )
  }
  nodes <- rep_len(nodes, count)
  depth <- rep_len(depth, count)
  depths <- node_depths(tree)
  # Trees are saved with about eight digits.
  slack <- 1e-7 * max(depths)
  outside <- which(depth < 0 | depth > depths[nodes] + slack)[1L]
  if (!is.na(outside)) {
    abort(
      "argument",
      "{.arg depth} must be from 0 to
       {format_number(depths[nodes[outside]], 7L)} on the path to
       {.val {names[nodes[outside]]}}, not {depth[outside]}."
    )
  }
  foot <- nodes
  for (jump in rev(ancestor_jumps(node_parents(tree)))) {
    rises <- depths[jump[foot]] >= depth - slack & depth < depths[nodes] - slack
    foot[rises] <- jump[foot[rises]]
  }
  inside <- depth < depths[foot] - slack
  split <- split_branches(tree, foot[inside], depth[inside])
  list(
    tree = split$tree,
    node = replace(foot, inside, split$node),
    name = paste0(names[nodes], "@", position_names(signif(depth, 6L))),
    depth = depth,
    towards = nodes
  )
}

# The `tree` with a new `node` at each depth on the branch above each `foot`.
split_branches <- function(tree, foot, depth) {
  place <- data.table::frank(list(foot, depth), ties.method = "dense")
  first <- match(seq_len(max(place, 0L)), place)
  foot <- foot[first]
  added <- node_count(tree) + seq_along(first)
  parent <- node_parents(tree)
  depths <- c(node_depths(tree), depth[first])
  parent <- c(parent, ifelse(duplicated(foot), added - 1L, parent[foot]))
  parent[foot] <- added
  child <- c(tree$edge[, 2L], added)
  moved <- which(child %in% c(foot, added))
  tree$edge.length[moved] <- (depths[child] - depths[parent[child]])[moved]
  tree$edge <- cbind(parent[child], child, deparse.level = 0L)
  node <- node_count(tree) + place
  tree$Nnode <- tree$Nnode + length(added)
  if (!is.null(tree[["node.label"]])) {
    tree$node.label <- c(tree$node.label, character(length(added)))
  }
  list(tree = structure(tree, order = NULL), node = node)
}
