set.seed(2)
tree <- ape::rtree(10)
general <- function(...) {
  unname(pgp_covariance(tree, process_general(...), "all"))
}

test_that("conditioning on the past agrees with property 2", {
  expect_equal(general(ou_in_time, 2), exp(-unname(ape::dist.nodes(tree)) / 2))
  expect_equal(general(function(s, t) pmin(s, t)), shared_depths(tree))
})

test_that("Matern 3/2 time hands on its value and its slope", {
  u <- shared_depths(tree)
  for (mu in c(0.1, 1, 10)) {
    a <- sqrt(3) * (diag(u)[row(u)] - u) / mu
    exact <- ((1 + a) * (1 + t(a)) + (u > 0) * a * t(a)) * exp(-a - t(a))
    expect_lt(max(abs(general(matern_in_time, mu) - exact)), 2e-3)
  }
})

test_that("property 3 holds for Ornstein-Uhlenbeck and fails for Matern 3/2", {
  # A is as far from its sister as from the root.
  tree <- ape::read.tree(text = "((A:1,B:1):1)root;")
  from_a <- function(k) {
    pgp_covariance(tree, process_general(k, 2), "all")["A", c("B", "root")]
  }
  expect_equal(unname(from_a(ou_in_time)), rep(exp(-1), 2))
  expect_gt(-diff(from_a(matern_in_time)), 0.2)
})

test_that("a squared exponential holds on a lineage only", {
  smooth <- function(s, t) exp(-(s - t)^2 / 2)
  line <- lineage(c(0, 0.5, 2))
  expect_equal(
    pgp_covariance(line, process_general(smooth), "all"),
    pgp_covariance(line, process_se(1), "all"),
    tolerance = 1e-6
  )
  expect_error(general(smooth), "too smooth", class = "evocurve_error_model")
  expect_error(
    pgp_covariance(ape::rtree(1001), process_general(smooth)),
    class = "evocurve_error_size"
  )
})
