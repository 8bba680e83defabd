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

test_that("every replicate is scored, with its own known error", {
  set.seed(1)
  tree <- ape::rcoal(6)
  model <- pgp_model(kernel_matern(1, 2), process_ou(1), 0, NULL, 0.1, 1)
  long <- expand.grid(taxon = tree$tip.label, x = 1:4, copy = 1:2)
  long$se <- runif(48)
  long$y <- rnorm(48)
  own <- long$taxon == "t1"
  bands <- predict(pgp_fit(long[!own, ], tree, model), "t1", 1:4, "observation")
  sd <- sqrt(c(bands$sd)^2 + long$se[own]^2)
  taxa <- summary(pgp_loo(pgp_fit(long, tree, model)))
  expect_close(
    taxa$score[taxa$taxon == "t1"],
    -mean(dnorm(long$y[own], c(bands$mean), sd, log = TRUE))
  )
})
