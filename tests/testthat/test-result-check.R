test_that("the autocovariances are the data's and the model's", {
  set.seed(1)
  curves <- pgp_simulate(NULL, 1:30, kerr_model(2, 1.5), nodes = 8)
  check <- pgp_check(pgp_fit(curves, NULL, kerr_model(2, 1.5)), 400)
  table <- check$autocovariance
  y <- as.matrix(curves)
  expect_close(table$observed[3], mean(y[, 1:28] * y[, 3:30]))
  expect_close(table$fitted, 4 * exp(-table$distance^2 / 4.5), 0.03)
  expect_draws_silently(plot(check))
  expect_draws_silently(plot(check, "curves"))
})

test_that("a kernel of the wrong shape leaves the envelope", {
  set.seed(1)
  truth <- pgp_model(kernel_matern(1, 8), process_ou(1))
  curves <- pgp_simulate(NULL, 1:40, truth, nodes = 12, mean = 5)
  outside <- function(kernel) {
    fit <- pgp_fit(curves, NULL, pgp_model(kernel, noise = 0, amplitude = 1))
    with(
      pgp_check(fit)$autocovariance,
      mean(observed < lower | observed > upper)
    )
  }
  expect_gt(outside(kernel_se()), 0.5)
  expect_lt(outside(kernel_matern()), 0.2)
})

test_that("each channel's curves have their own panels", {
  fit <- small_fit()
  points <- as.data.frame(fit$curves)
  other <- as.data.frame(simulate(fit, seed = 1)[[1]])
  both <- rbind(cbind(points, channel = "u"), cbind(other, channel = "v"))
  check <- pgp_check(pgp_fit(both, fit$tree), nsim = 20)
  expect_equal(nlevels(ggplot2::layer_data(plot(check, "curves"))$PANEL), 4)
})

test_that("the p-value holds its level, and finds a wrong kernel", {
  set.seed(1)
  p_value <- function(lambda) {
    curves <- pgp_simulate(NULL, 1:15, kerr_model(1, lambda), nodes = 10)
    pgp_check(pgp_fit(curves, NULL, kerr_model(1, 1)), 19)$p_value
  }
  expect_lt(abs(mean(replicate(40, p_value(1))) - 0.525), 0.14)
  expect_equal(p_value(20), 0.05)
})

test_that("long curves are checked on some of their points", {
  withr::local_seed(1)
  tree <- ape::rcoal(12)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.1)
  fit <- pgp_fit(pgp_simulate(tree, 1:400 / 400, truth), tree)
  check <- pgp_check(fit, 39)
  thinned <- as.matrix(fit$curves)
  thinned[, 1:400 %% 4 != 1] <- NA
  expect_identical(as.matrix(check$observed), thinned)
  expect_gt(check$p_value, 0.05)
})

test_that("a discounted outlier is no misfit, and pgp_loo() says it counts", {
  set.seed(1)
  tree <- ape::rcoal(20)
  truth <- pgp_model(kernel_matern(1, 4), process_ou(1), noise = 0.1)
  y <- as.matrix(pgp_simulate(tree, 1:15, truth, mean = 5))
  clean <- pgp_check(pgp_fit(y, tree), 5)$autocovariance$observed
  y[3, 5] <- -999
  y[7, ] <- 100 * y[7, ]
  fit <- pgp_fit(y, tree)
  check <- pgp_check(fit, 39)
  expect_equal(check$autocovariance$observed, clean, tolerance = 0.2)
  expect_gt(check$p_value, 0.05)
  expect_output(print(pgp_loo(fit)), "count the readings that")
})

test_that("components pass their check, unless the curves are rougher", {
  set.seed(1)
  tree <- ape::rcoal(30)
  x <- 0:20 / 20
  rates <- data.frame(sigma = c(2, 1), mu = c(1, 0.3), specific = 0.3)
  basis <- rbind(x, sin(pi * x))
  y <- pgp_simulate_components(tree, x, basis, rates, noise = 0.1)
  fit <- pgp_components(y, tree, 2, "pca")
  expect_gt(pgp_check(fit, 60)$p_value, 0.05)
  fit$curves$y <- fit$curves$y + rnorm(nobs(fit), sd = 3)
  expect_lt(pgp_check(fit, 60)$p_value, 0.05)
})

test_that("long Gaussian curves with trials can be checked", {
  set.seed(1)
  tree <- ape::rcoal(6)
  long <- expand.grid(taxon = tree$tip.label, x = 1:200, trials = 20)
  long$y <- rbinom(nrow(long), 20, 0.5)
  fit <- pgp_fit(long, tree, pgp_model(family = "gaussian"))
  expect_equal(pgp_check(fit, 5)$observed$y, long$y / 20)
})
