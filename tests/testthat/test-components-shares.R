test_that("one component's share has the posterior of its grid", {
  set.seed(1)
  tree <- ape::rcoal(40)
  weight <- ape::rTraitCont(tree, sigma = 1) + rnorm(40, sd = 0.4)
  fit <- pgp_components(outer(weight, c("1" = 1, "2" = 2)), tree, k = 1)
  rates <- rate_forms(fit_to_problem(fit$fits[[1]]), cbind(weight))
  grid <- share_grid(rates)
  share <- (grid$lowest + grid$highest) / 2
  loglik <- -(rates$log_det + rates$df * log(drop(rates$forms))) / 2
  expected <- weighted.mean(share, grid$prior * exp(loglik - max(loglik)))
  expect_lt(abs(mean(fit$posterior$shares) - expected), 0.02)
})

test_that("components are told apart only if they evolve differently", {
  set.seed(2)
  tree <- ape::rphylo(150, 1, 0)
  x <- seq(0, 1, by = 0.1)
  fitted <- function(sigma, specific) {
    rates <- data.frame(sigma, mu = 20, specific)
    basis <- rbind(x, sin(pi * x))
    pgp_components(pgp_simulate_components(tree, x, basis, rates), tree, k = 2)
  }
  unlike <- fitted(c(5, 0), c(0.1, 1))
  expect_length(alike_components(unlike), 0)
  expect_gt(summary(unlike)$share_lower[1], 0.9)
  expect_lt(summary(unlike)$heritable_share[2], 0.3)
  expect_output(print(fitted(2, c(1, 1))), "1, 2 cannot be told apart")
})
