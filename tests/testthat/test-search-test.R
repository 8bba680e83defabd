test_that("a wrong tree is rejected, and the true one is not", {
  withr::local_seed(1)
  curves <- clear_curves()
  model <- pgp_model(
    kernel_matern(1, 0.04),
    process_bm(),
    specific = 0,
    noise = 0.03,
    amplitude = 1
  )
  fit <- pgp_search(curves, model)
  read <- function(text) ape::read.tree(text = text)
  for (text in c("(((A,C),B),((D,E),(F,Z)));", "(A,B,C,D,E,F);")) {
    test <- pgp_tree_test(fit, read(text), simulations = 19)
    expect_equal(test$p.value, 0.05)
    # With the kernel given, the statistic is the ratio of two full fits.
    given <- ape::keep.tip(read(text), LETTERS[1:6])
    null <- pgp_fit(curves, given, model, branches = "clock")
    expect_equal(
      test$statistic[[1]],
      2 * (fit$loglik - null$loglik),
      tolerance = 1e-4
    )
    expect_same_topology(test$null$tree, given)
  }
  expect_length(test$simulated, 19)
  expect_equal(pgp_tree_test(fit, clear_tree(), 9)$p.value, 1)
  expect_error(
    pgp_tree_test(fit, read("((A,B),C);")),
    class = "evocurve_error_taxa"
  )
})

test_that("without a clock, the given tree's root does not count", {
  withr::local_seed(2)
  fit <- pgp_search(clear_curves(), clock = FALSE)
  rerooted <- ape::root(clear_tree(), "A", resolve.root = TRUE)
  test <- pgp_tree_test(fit, rerooted, 9)
  expect_equal(test$null$loglik, fit$loglik, tolerance = 1e-5)
  expect_equal(test$p.value, 1)
})

test_that("a simulation learns what a search of its curves would", {
  withr::local_seed(3)
  y <- as.matrix(clear_curves(points = 12L))
  y[cbind(c(1, 3, 3), c(2, 7, 8))] <- NA
  fit <- pgp_search(y)
  curves <- simulate(fit)[[1]]
  parts <- c("values", "errors", "weights")
  expect_equal(
    relearned(fit, curves)$learned[parts],
    pgp_search(curves)$problem$learned[parts],
    tolerance = 1e-3
  )
})

test_that("curves of one trait are simulated along that trait", {
  withr::local_seed(4)
  tree <- ape::rcoal(10)
  shape <- sin(1:24 / 3) + (1:24 > 12)
  y <- outer(ape::rTraitCont(tree, sigma = 2), shape) + rnorm(240, sd = 0.05)
  problem <- fit_to_problem(pgp_fit(`colnames<-`(y, 1:24), tree))
  own <- with_own_axes(problem$learned, problem)
  sizes <- colSums(own$loadings^2) * own$variances
  expect_gt(sizes[1] / sum(sizes), 0.995)
  expect_gt(abs(cor(own$loadings[, 1], prcomp(y)$rotation[, 1])), 0.9999)
  expect_equal(
    own$loadings %*% own$mean,
    problem$learned$loadings %*% problem$learned$mean
  )
})

test_that("the default model rejects a wrong tree, with gaps or without", {
  withr::local_seed(5)
  tree <- ape::compute.brlen(ape::stree(16, "balanced"), power = 0.7)
  wrong <- tree
  wrong$tip.label <- sample(tree$tip.label)
  y <- as.matrix(clear_curves(tree, 20L))
  for (curves in list(y, replace(y, sample(320, 40), NA))) {
    expect_equal(pgp_tree_test(pgp_search(curves), wrong, 9)$p.value, 0.1)
  }
})
