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
