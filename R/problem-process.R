# Whether a process is a valid covariance on a given tree.

check_process <- function(process, tree) {
  if (is_custom(process)) {
    check_custom_process(process, tree)
  }
  if (process$family == "se" && !is_lineage(tree)) {
    abort(
      "model",
      c(
        "{.fn process_se} needs a single lineage, and this tree has
         {length(tree$tip.label)} tips.",
        x = "On a branching tree, a squared exponential of path length is not a
             valid covariance: it can give negative variances.",
        i = "Use {.fn process_ou} or {.fn process_bm}, or a tree from
             {.fn lineage}."
      )
    )
  }
}

# Tries the function at times across the tree. Later, a time scale at which it
# fails is only a bad point for the optimiser.
check_custom_process <- function(process, tree) {
  height <- max(node_depths(tree))
  mu <- c(process$values[!is.na(process$values)], max(height, 1e-100))[[1L]]
  times <- height * c(0, 0.003, 0.01, 0.04, 0.1, 0.23, 0.5, 0.51, 0.8, 1)
  k <- time_matrix(process, times, mu)
  if (
    !all(is.finite(k)) ||
      !isSymmetric(k, 1e-8) ||
      max(diag(k)) <= 0 ||
      min(eigen(k, TRUE, TRUE)$values) < -1e-8 * max(k)
  ) {
    abort(
      "model",
      "{.arg covariance} is not a covariance on the times from 0 to
       {format_number(height)}: its matrix must be finite, symmetric and
       positive semi-definite."
    )
  }
  if (process$family == "general") {
    check_general_process(process, tree, height, mu)
  } else {
    check_markov(process, times, k, mu)
  }
}

# `k` is the covariance at `times`. Each step must carry all earlier times.
check_markov <- function(process, times, k, mu) {
  last <- length(times)
  decay <- markov_steps(process, times[-last], times[-1L], mu)[, 1L]
  missed <- k[, -1L] - k[, -last] * rep(decay, each = last)
  if (max(abs(missed[upper.tri(missed)])) > 1e-8 * max(k)) {
    abort(
      "model",
      c(
        "{.arg covariance} is not Markov: k(r, t) k(s, s) must equal k(r, s)
         k(s, t) whenever r < s < t.",
        i = "Use {.fn process_general}."
      )
    )
  }
}

largest_general <- 2000L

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
