test_that("each taxon is predicted as by a fit that never saw it", {
  data <- simulated(tips = 6)
  y <- data$y[c(4, 1, 6, 2, 3, 5), ]
  fit <- pgp_fit(y, data$tree, data$model)
  loo <- pgp_loo(fit)
  expect_equal(loo$observed, y)
  for (row in 1:6) {
    without <- pgp_fit(y[-row, ], data$tree, data$model)
    expected <- predict(without, rownames(y)[row], type = "observation")
    expect_close(loo$lower[row, ], expected$lower)
    z <- (y[row, ] - expected$mean) / expected$sd
    expect_close(residuals(fit, "loo")[row, ], z)
    expect_equal(
      summary(loo)$score[row],
      mean(z^2 / 2 + log(sqrt(2 * pi) * expected$sd))
    )
  }
  expect_output(print(loo), "6 taxa")
})
