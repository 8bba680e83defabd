# The covariance on a tree of a process that is not Markov. The engine's
# file shared_past.h gives the method.

largest_general <- 2000L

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
      engine_shared_past(k, shared)
    }
    last <<- c(with_slope(process, among, mu), list(key = list(nodes, mu)))
    last
  }
}

# A process is too smooth if two sisters' covariance still depends on how finely
# their past is known.
check_general_process <- function(process, tree, height, mu) {
  check_order(node_count(tree), "nodes", largest_general)
  if (is_lineage(tree)) {
    return()
  }
  # The sisters' branches are about as long as a lineage's memory.
  lags <- height / 2^(1:10)
  memory <- covariance_in_time(process, lags, 2 * lags, mu) /
    covariance_in_time(process, 2 * lags, 2 * lags, mu)
  lag <- lags[order(abs(memory - 0.6))[1L]]
  probe <- new_phylo(c(3L, 4L, 4L), c(4L, 1L, 2L), rep(lag, 3L), 1:2)
  apart <- vapply(
    c(1, 1e4) * past_resolution,
    function(resolution) {
      k <- general_kernel(process, probe, resolution)(1:2, mu)$value
      k[1L, 1L] - k[1L, 2L]
    },
    0
  )
  if (anyNA(apart)) {
    abort("model", "{.arg covariance} is not positive semi-definite.")
  }
  if (apart[2L] > 3 * apart[1L]) {
    abort(
      "model",
      c(
        "{.arg covariance} is too smooth for a branching tree: a lineage's past
         all but fixes its future, so sisters could not differ.",
        i = "Use a rougher one, such as Matern 3/2, or a shorter time scale."
      )
    )
  }
}
