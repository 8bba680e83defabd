# Eight folds by position among the tips. Returns the standardised errors and
# the standard deviations, in units of the curves' pooled spread.
held_out <- function(data) {
  y <- data$y / sqrt(mean(apply(data$y, 2, var)))
  tips <- data$tree$tip.label
  folds <- lapply(split(tips, (seq_along(tips) - 1) %% 8), function(out) {
    fit <- pgp_fit(y[setdiff(tips, out), ], data$tree)
    predicted <- predict(fit, out, type = "observation")
    list(z = (y[out, ] - predicted$mean) / predicted$sd, sd = predicted$sd)
  })
  lapply(c(z = "z", sd = "sd"), function(part) {
    do.call(rbind, lapply(folds, `[[`, part))
  })
}

test_that("mandibles are predicted better than by a model at each x", {
  data <- real_means("bat_mandible")
  expect_silent(summary(pgp_fit(data$y, data$tree)))
  result <- held_out(data)
  expect_lt(mean(result$z^2 / 2 + log(result$sd)), 0.13)
  covered <- abs(result$z) < 1.96
  expect_gte(mean(covered), 0.9)
  expect_gte(mean(colMeans(covered) >= 0.85), 0.9)
})

test_that("sixteen plant spectra get honest bands", {
  data <- real_means("plant_spectra")
  expect_silent(summary(pgp_fit(data$y, data$tree)))
  data$y <- data$y[, seq(1, ncol(data$y), by = 5)]
  result <- held_out(data)
  expect_lt(mean(result$z^2 / 2 + log(result$sd)), 0.54)
  expect_gte(mean(abs(result$z) < 1.96), 0.9)
})
