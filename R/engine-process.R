# A user's process on a tree. For one that is not Markov, the engine's file
# shared_past.h gives the method.

# The shared past is known up to white noise of this share of the variance.
past_resolution <- 1e-10

# The times at which the past is known, as shares of the tree's height: those of
# the nodes, an even grid, and two just before each split, which carry the
# lineage's slope into its descendants.
past_times <- function(depth, splits) {
  times <- c(depth, seq(0, 1, length.out = 200L), splits - 1e-3, splits - 1e-4)
  sort(unique(round(times[times >= 0], 10L)))
}

# A function of distinct nodes and mu that gives k_T and its slope. The times
# depend on the tree alone, so that the matrices of any nodes agree.
general_kernel <- function(process, phylo, resolution = past_resolution) {
  depth <- node_depths(phylo)
  height <- max(depth, 1e-100)
  splits <- tabulate(node_parents(phylo), length(depth)) > 1L
  times <- past_times(depth / height, depth[splits] / height)
  last <- list()
  function(nodes, mu) {
    if (identical(last$key, list(nodes, mu))) {
      return(last)
    }
    common <- engine_tree_kernel(phylo, process_bm(), nodes) / height
    shared <- array(findInterval(common + 1e-10, times), dim(common))
    among <- function(mu) {
      k <- time_matrix(process, height * times, mu)
      diag(k) <- diag(k) + resolution * max(diag(k))
      cpp_shared_past(k, shared)
    }
    last <<- c(with_slope(process, among, mu), list(key = list(nodes, mu)))
    last
  }
}

# The process with what src/bind_process.cpp calls on this tree.
process_on_tree <- function(process, phylo) {
  if (process$family == "general") {
    process$among <- general_kernel(process, phylo)
  }
  if (process$family == "markov") {
    depth <- node_depths(phylo)
    parent <- node_parents(phylo)
    root <- which(parent == 0L)
    from <- depth[replace(parent, root, root)]
    transitions <- function(mu) {
      steps <- markov_steps(process, from, depth, mu)
      steps[root, ] <- c(0, covariance_in_time(process, 0, 0, mu))
      steps
    }
    process$table <- function(mu) {
      do.call(cbind, with_slope(process, transitions, mu))
    }
  }
  process
}

# k_T among distinct nodes.
engine_tree_kernel <- function(phylo, process, nodes) {
  model <- list(kernel = kernel_se(), process = process)
  cpp_tree_kernel(
    engine_structure(phylo, model, length(nodes)^2),
    engine_values(process$values),
    nodes
  )
}
