test_that("the matrix is the dense one, for nodes in any order", {
  for (tree in odd_trees()[1:3]) {
    nodes <- c(max(tree$edge):1, 2)
    ou <- dense_tree_covariance(tree, list(process = "ou", mu = 1.3))
    expect_equal(
      unname(pgp_covariance(tree, process_ou(1.3), nodes)),
      ou[nodes, nodes]
    )
    expect_equal(
      unname(pgp_covariance(tree, process_bm(), "all")),
      shared_depths(tree)
    )
  }
  expect_error(pgp_covariance(tree, process_ou()), class = "evocurve_error")
})

test_that("points on branches share the path that they have in common", {
  set.seed(1)
  tree <- ape::rtree(8)
  shared <- shared_depths(tree)
  nodes <- c(sample(15, 30, replace = TRUE), 1, 1, 2, 3)
  depth <- diag(shared)[nodes] * c(runif(30), 0.5, 0.5, 0, 1)
  expected <- pmin(shared[nodes, nodes], outer(depth, depth, pmin))
  expect_equal(
    unname(pgp_covariance(tree, process_bm(), nodes, depth)),
    expected
  )
  expect_error(
    pgp_covariance(tree, process_bm(), 1, 99),
    "must be from 0 to",
    class = "evocurve_error_argument"
  )
})
