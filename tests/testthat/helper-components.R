talk_table <- data.frame(
  sigma = c(4.5, 0, 3),
  mu = c(17.9, NA, 8.95),
  specific = c(0.45, 1, 0.45)
)

# Three overlapping bumps of mean square 1, with weights from `rates`.
component_case <- function(
  seed,
  tips = 60L,
  points = 24L,
  noise = 0,
  rates = talk_table
) {
  withr::local_seed(seed)
  tree <- ape::rtree(tips)
  tree$edge.length <- tree$edge.length *
    9 /
    max(ape::node.depth.edgelength(tree))
  x <- seq(0, 1, length.out = points)
  basis <- exp(-outer(c(0.3, 0.5, 0.7), x, "-")^2 / (2 * 0.12^2))
  basis <- basis / sqrt(rowMeans(basis^2))
  curves <- pgp_simulate_components(
    tree,
    x,
    basis,
    rates,
    mean = 5 * x,
    noise = noise
  )
  list(tree = tree, x = x, basis = basis, y = as.matrix(curves))
}

# One weight's covariance over all nodes, from ape's path lengths.
dense_weight_covariance <- function(tree, rates) {
  path <- unname(ape::dist.nodes(tree))
  heritable <- if (rates$sigma > 0) exp(-path / rates$mu) else 0
  rates$sigma^2 * heritable + diag(rates$specific^2, nrow(path))
}

# Kriging with an unknown constant, from the rows `seen` of `k`.
dense_kriging <- function(k, seen, y, wanted) {
  system <- rbind(cbind(k[seen, seen], 1), c(rep(1, length(seen)), 0))
  across <- rbind(k[seen, wanted, drop = FALSE], 1)
  weights <- solve(system, across)
  list(
    mean = drop(crossprod(weights, c(y, 0))),
    variance = diag(k)[wanted] - colSums(weights * across)
  )
}

ou_in_time <- function(s, t, mu) exp(-abs(s - t) / mu)

matern_in_time <- function(s, t, mu) {
  r <- sqrt(3) * abs(s - t) / mu
  (1 + r) * exp(-r)
}

# The depth of the common ancestor of every two nodes.
shared_depths <- function(tree) {
  dense_tree_covariance(tree, list(process = "bm"))
}

# The log density of y, about zero.
dense_log_density <- function(y, v) {
  -(length(y) *
    log(2 * pi) +
    c(determinant(v)$modulus) +
    sum(y * solve(v, y))) /
    2
}
