test_that("the learned covariance is drawn beside the kernel's", {
  withr::local_seed(1)
  tree <- ape::rcoal(40)
  x <- 0:19 / 19
  # Every curve is a multiple of one shape, which no kernel implies.
  y <- outer(ape::rTraitCont(tree, sigma = 1), sin(6 * x)) +
    stats::rnorm(800, sd = 0.01)
  fit <- pgp_fit(as_curves(y, x = x), tree)
  lines <- pgp_plot_covariance(fit)$layers[[2L]]$data
  first <- lines$y[lines$mode == 1 & lines$of == "Learned"]
  expect_gt(abs(stats::cor(first, sin(6 * x))), 0.999)
  expect_equal(mean(first^2), 1, tolerance = 0.02)
  kernel <- pgp_fit(as_curves(y, x = x), tree, pgp_model(amplitude = 1))
  expect_error(pgp_plot_covariance(kernel), "learned none")
})
