test_that("simulated weights have the covariance of their row", {
  set.seed(1)
  tree <- ape::read.tree(text = "((A:4,B:1):3,C:9);")
  rates <- data.frame(
    sigma = c(2, 0, 0.5),
    mu = c(8, NA, Inf),
    specific = c(1, 1.5, 0)
  )
  copies <- 400L
  basis <- diag(3L * copies)
  y <- as.matrix(pgp_simulate_components(
    tree,
    seq_len(3L * copies),
    basis,
    rates[rep(1:3, each = copies), ],
    "all"
  ))
  expected <- list(
    dense_weight_covariance(tree, rates[1, ]),
    diag(2.25, 5),
    shared_depths(tree) / 4
  )
  for (row in 1:3) {
    found <- tcrossprod(y[, (row - 1) * copies + seq_len(copies)]) / copies
    expect_lt(max(abs(found - expected[[row]])), 0.2 * max(expected[[row]]))
  }
})

test_that("a bad table names its cell", {
  simulate <- function(...) {
    pgp_simulate_components(lineage(0:1), 1:2, diag(2), data.frame(...))
  }
  expect_error(simulate(sigma = 1:2, mu = c(1, NA)), "mu[2]", fixed = TRUE)
  expect_error(simulate(sigma = 1, mu = 1), class = "evocurve_error_argument")
})

test_that("the expansion has the covariance of the separable model", {
  x <- c(0, 0.1, 0.15, 0.4, 0.8, 1)
  model <- pgp_model(
    kernel_matern(2, 0.3),
    process_ou(3),
    specific = 0.5,
    amplitude = function(x) 1 + x
  )
  parts <- pgp_expand(model, x)
  along <- dense_correlation(1.5, abs(outer(x, x, "-")) / 0.3) *
    tcrossprod(1 + x)
  expect_equal(crossprod(parts$parameters$sigma * parts$basis), 4 * along)
  expect_equal(crossprod(parts$parameters$specific * parts$basis), along / 4)
  expect_identical(parts$parameters$mu, rep(3, 6))
  expect_equal(
    pgp_expand(model, x, k = 2)$explained,
    cumsum(eigen(along)$values[1:2]) / sum(diag(along))
  )
})
