# A problem whose branches are estimated has a `timing`:
#   type     "clock" or "free"
#   times    for each node, its age, or the length of the branch above it
#   free     the nodes whose times are optimised
#   idle     those of them that the data cannot determine
#   older, younger  pairs of nodes whose ages must keep that order
#   parent   of each node; the root is its own
#   upward   the nodes, children first
#   scale    the parameter that is held to give time a unit, if any
#   usual    whether the design is one whose ridges are all held
#   notes    what is held, and why

check_branches <- function(branches, ages, tree) {
  if (!is.null(ages) && branches != "clock") {
    abort("argument", "{.arg ages} needs {.code branches = \"clock\"}.")
  }
  if (branches == "fixed") {
    return(tree)
  }
  if (is.null(tree)) {
    abort("argument", "Branches cannot be estimated with {.code tree = NULL}.")
  }
  if (inherits(tree, "phylo") && is.null(tree$edge.length)) {
    tree$edge.length <- rep(1, NROW(tree$edge))
    depth <- node_depths(check_tree(tree))
    depth[seq_along(tree$tip.label)] <- max(depth)
    tree$edge.length <- depth[tree$edge[, 2L]] - depth[tree$edge[, 1L]]
    attr(tree$edge.length, "invented") <- TRUE
  }
  tree
}

# `ranking` lists nodes whose ages must not decrease, youngest first.
with_timing <- function(problem, type, ages = NULL, ranking = NULL) {
  problem$given[c("tree", "ages")] <- list(problem$tree, ages)
  if (isTRUE(attr(problem$tree$edge.length, "invented"))) {
    problem$given$tree$edge.length <- NULL
  }
  tree <- problem$phylo
  parents <- node_parents(tree)
  upward <- rev(preorder(parents))
  root <- upward[length(upward)]
  timing <- list(
    type = type,
    parent = replace(parents, root, root),
    upward = upward,
    root = root
  )
  problem$timing <- if (type == "clock") {
    clock_timing(timing, tree, check_ages(ages, tree), ranking)
  } else {
    c(timing, list(times = node_lengths(tree), free = upward[upward != root]))
  }
  problem <- hold_ridges(problem)
  with_times(problem, problem$timing$times)
}

# The given age of each node, or NA.
check_ages <- function(ages, tree) {
  given <- rep(NA_real_, node_count(tree))
  if (is.null(ages)) {
    return(given)
  }
  if (!is.numeric(ages) || !rlang::is_named(ages) || !all(is.finite(ages))) {
    abort_argument("ages", "finite numbers named by node", ages)
  }
  nodes <- match(names(ages), node_names(tree))
  numbered <- match(sub("^(age|node)_", "", names(ages)), seq_along(given))
  nodes[is.na(nodes)] <- numbered[is.na(nodes)]
  if (anyNA(nodes)) {
    nodes[is.na(nodes)] <- resolve_nodes(names(ages)[is.na(nodes)], tree)
  }
  if (anyDuplicated(nodes)) {
    abort(
      "argument",
      "{.arg ages} names the node {.val {names(ages)[anyDuplicated(nodes)]}}
       twice."
    )
  }
  replace(given, nodes, ages)
}

clock_timing <- function(timing, tree, given, ranking) {
  check_clock_root(tree, given)
  depth <- node_depths(tree)
  age <- max(depth) - depth
  tips <- seq_along(tree$tip.label)
  age[setdiff(tips, early_tips(tree))] <- 0
  fixed <- replace(
    given,
    tips,
    ifelse(is.na(given[tips]), age[tips], given[tips])
  )
  timing <- with_parents(timing, timing$parent, ranking)
  timing$free <- which(is.na(fixed))
  ratios <- (given / age)[-tips]
  ratios <- ratios[is.finite(ratios) & ratios > 0]
  if (length(ratios) > 0L) {
    age <- age * mean(ratios)
  }
  timing$times <- ifelse(is.na(fixed), age, fixed)
  clash <- which(age_limits(timing)$lower > fixed)
  if (length(clash) > 0L) {
    abort(
      "argument",
      c(
        "{.arg ages} makes {.val {node_names(tree)[clash[1L]]}} younger than
         one of its descendants.",
        i = "Ages count back from the present. Tips that {.arg ages} does not
             name keep the ages that the tree gives them."
      )
    )
  }
  if (isTRUE(all(fixed[timing$root] == fixed[tips]))) {
    abort(
      "argument",
      c(
        "{.arg ages} makes the root as young as every tip.",
        i = "Ages count back from the present, so the root has the greatest."
      )
    )
  }
  timing$times <- ordered_ages(timing)
  if (all(timing$times[timing$root] == timing$times[tips])) {
    timing$times <- spaced_times(timing)
  }
  timing
}

# A clock's timing for these parents, whose nodes keep their order in `upward`.
with_parents <- function(timing, parent, ranking) {
  children <- timing$upward[timing$upward != timing$root]
  timing$parent[children] <- parent[children]
  timing$younger <- c(children, ranking[-length(ranking)])
  timing$older <- c(parent[children], ranking[-1L])
  timing
}

# The least values at or above `values` that make each of `high` at least `gap`
# above its partner in `low`.
raised <- function(values, high, low, gap = 0) {
  # No chain of pairs is longer than there are values.
  for (pass in seq_along(values)) {
    if (all(values[high] >= values[low] + gap)) break
    for (k in seq_along(high)) {
      values[high[k]] <- max(values[high[k]], values[low[k]] + gap)
    }
  }
  values
}

# How young and how old each node can be, given the ages that are fixed.
age_limits <- function(timing) {
  list(
    lower = raised(
      replace(timing$times, timing$free, -Inf),
      timing$older,
      timing$younger
    ),
    upper = -raised(
      replace(-timing$times, timing$free, -Inf),
      rev(timing$younger),
      rev(timing$older)
    )
  )
}

# The ages, with the free ones moved into order.
ordered_ages <- function(timing) {
  if (all(timing$times[timing$older] >= timing$times[timing$younger])) {
    return(timing$times)
  }
  pmin.int(
    raised(timing$times, timing$older, timing$younger),
    age_limits(timing)$upper
  )
}

# Times that leave every branch some length, where the fixed ones allow it.
spaced_times <- function(timing) {
  if (timing$type == "free") {
    return(replace(timing$times, timing$free, mean(timing$times)))
  }
  limits <- age_limits(timing)
  rank <- raised(0 * timing$times, timing$older, timing$younger, 1)
  span <- diff(range(timing$times))
  top <- max(timing$times) + if (span > 0) span / 2 else 1
  limits$lower +
    (pmin.int(limits$upper, top) - limits$lower) * rank / (max(rank) + 1)
}

timed_tree <- function(tree, timing) {
  tree$edge.length <- timing_lengths(timing)[tree$edge[, 2L]]
  tree
}

with_times <- function(problem, times) {
  problem$timing$times <- times
  problem$phylo <- timed_tree(problem$phylo, problem$timing)
  problem$tree <- with_lengths(problem$tree, problem$phylo$edge.length)
  depths <- if (problem$timing$type == "clock") {
    times[[problem$timing$root]] - times
  } else {
    node_depths(problem$phylo)
  }
  problem$height <- max(depths[measured_nodes(problem)])
  problem
}

# The nodes whose ages are coefficients, named as coef() names them.
dated_nodes <- function(timing) {
  nodes <- as.integer(if (identical(timing$type, "clock")) timing$free)
  nodes <- nodes[!nodes %in% timing$idle]
  names(nodes) <- sprintf("age_%d", nodes)
  nodes
}

# A clock's problem on another ranked history of the same tips. Its splits are
# numbered from the oldest, so one history's ages are in order for any other.
with_history <- function(problem, tree) {
  ranking <- rev(internal_nodes(tree))
  problem$phylo <- problem$tree <- tree
  problem$timing$upward <- c(seq_along(tree$tip.label), ranking)
  problem$timing <- with_parents(problem$timing, node_parents(tree), ranking)
  problem
}

# The same measured nodes with whole curves of zeros, under the kernel model.
on_whole_grid <- function(problem) {
  problem$model[c("amplitude", "mean_basis")] <- list(1, "pointwise")
  taxa <- problem$curves$taxa
  x <- problem$x[evenly(length(problem$x), 50L)]
  y <- matrix(NA_real_, length(taxa), length(x), dimnames = list(taxa, NULL))
  y[problem$measured, ] <- 0
  with_curves(problem, as_curves(y, x), "tree")
}
