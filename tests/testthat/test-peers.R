one_trait <- function(seed) {
  data <- simulated(tips = 60, points = 1, seed = seed, mu = 0.5, noise = 0.3)
  list(tree = data$tree, y = data$y[, 1])
}

test_that("one-column fits agree with phylolm", {
  skip_if_not_installed("phylolm")
  data <- one_trait(2)
  table <- data.frame(y = data$y)
  for (method in c("ML", "REML")) {
    peer <- phylolm::phylolm(
      y ~ 1,
      table,
      data$tree,
      "BM",
      REML = method == "REML"
    )
    fit <- pgp_fit(
      data$y,
      data$tree,
      pgp_model(process = process_bm(), specific = 0, noise = 0),
      method = method
    )
    expect_equal(c(logLik(fit)), c(peer$logLik), tolerance = 1e-7)
    expect_equal(coef(fit)[["sigma"]]^2, peer$sigma2, tolerance = 1e-3)
  }
  peer <- phylolm::phylolm(
    y ~ 1,
    table,
    data$tree,
    "OUrandomRoot",
    measurement_error = TRUE
  )
  fit <- pgp_fit(data$y, data$tree, method = "ML")
  expect_equal(c(logLik(fit)), c(peer$logLik), tolerance = 1e-6)
  expect_equal(
    unname(coef(fit)),
    c(
      sqrt(peer$sigma2 / (2 * peer$optpar)),
      1 / peer$optpar,
      sqrt(peer$sigma2_error)
    ),
    tolerance = 2e-3
  )
})

test_that("Brownian ancestors agree with phytools::fastAnc", {
  skip_if_not_installed("phytools")
  data <- one_trait(3)
  model <- pgp_model(
    process = process_bm(),
    specific = 0,
    noise = 0,
    amplitude = 1
  )
  fit <- pgp_fit(data$y, data$tree, model, control = pgp_control(1e-12))
  ours <- pgp_ancestors(fit, parameter_uncertainty = FALSE)
  peer <- phytools::fastAnc(data$tree, data$y, vars = TRUE)
  expect_equal(rownames(ours$mean), names(peer$ace))
  expect_close(ours$mean[, 1], c(unclass(peer$ace)))
  expect_close(ours$sd[, 1]^2, c(unclass(peer$var)), 1e-5)
})
