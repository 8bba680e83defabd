test_that("an unrooted tree's root is named, and makes no fossils unasked", {
  withr::local_seed(1)
  tree <- ape::read.tree(text = "(A:1,B:1,(C:1,D:1):1);")
  model <- kerr_model(2, 1.5, 6)
  curves <- pgp_simulate(tree, 0:20, model)
  expect_message(pgp_fit(curves, tree, model), "node\\s+5.*\"A\", \"B\"")
  clock <- function(tree, ...) {
    suppressMessages(pgp_fit(curves, tree, model, branches = "clock", ...))
  }
  expect_error(clock(tree), "\"A\" and \"B\"", class = "evocurve_error_tree")
  expect_error(clock(tree, ages = c(A = 0)), "\"B\"")
  living <- ape::as.phylo(clock(tree, ages = c(A = 0, B = 0)))
  expect_true(ape::is.ultrametric(living))
  tree$root.edge <- 0
  expect_silent(pgp_fit(curves, tree, model))
  expect_false(ape::is.ultrametric(ape::as.phylo(clock(tree))))
  dated <- ape::read.tree(text = "(A:2,B:2,(C:1,D:1):1);")
  expect_silent(pgp_fit(curves, dated, model))
})
