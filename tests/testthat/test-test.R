test_that("a Monte Carlo p-value is valid, and stops early when it is large", {
  set.seed(1)
  test <- function(statistic) {
    monte_carlo_test(statistic, function() runif(1), 199)
  }
  expect_identical(test(2)$p_value, 1 / 200)
  expect_identical(unlist(test(-1)[-1]), c(p_value = 1, draws = 10))
  p <- replicate(500, test(runif(1))$p_value)
  expect_lt(abs(mean(p <= 0.05) - 0.05), 3 * sqrt(0.05 * 0.95 / 500))
  expect_lt(abs(mean(p <= 0.5) - 0.5), 3 * sqrt(0.25 / 500))
})

test_that("a kernel model's signal is tested at evenly spaced positions", {
  case <- simulated(10, 255)
  statistics <- lapply(list(1:255, seq(1, 255, by = 2)), function(kept) {
    fit <- kernel_fit(case$y[, kept], case$tree)
    pgp_test_signal(fit, n_draws = 1)$statistic
  })
  expect_close(statistics[[1]], statistics[[2]])
})
