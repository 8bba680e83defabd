# Simulated readings of a family, on a tree of `tips`.
family_case <- function(family, tips = 12L, x = 0:7 / 7, seed = 1L, ...) {
  set.seed(seed)
  tree <- ape::rcoal(tips)
  truth <- pgp_model(
    kernel_matern(1, 0.4),
    process_ou(1),
    within = 0.4,
    noise = 0.2,
    family = family
  )
  hump <- function(x) 1 - 10 * (x - 0.5)^2
  trials <- if (family == "binomial") 10
  list(
    curves = pgp_simulate(tree, x, truth, mean = hump, trials = trials, ...),
    tree = tree,
    model = pgp_model(family = family)
  )
}

family_fit <- function(family, ...) {
  case <- family_case(family, ...)
  pgp_fit(case$curves, case$tree, case$model)
}

# The log marginal likelihood and the posterior moments of four latent values
# with a mean of zero, on a grid. `likelihood(k, eta)` is that of point k.
on_a_grid <- function(covariance, likelihood) {
  nodes <- seq(-4.5, 4.5, length.out = 25L)
  normals <- as.matrix(expand.grid(rep(list(nodes), 4L)))
  eta <- normals %*% chol(covariance)
  weight <- exp(rowSums(stats::dnorm(normals, log = TRUE))) * diff(nodes)[1L]^4
  for (k in 1:4) {
    weight <- weight * likelihood(k, eta[, k])
  }
  mean <- colSums(weight * eta) / sum(weight)
  list(
    loglik = log(sum(weight)),
    mean = mean,
    sd = sqrt(colSums(weight * eta^2) / sum(weight) - mean^2)
  )
}
