test_that("an unknown covariate is reconstructed, with its uncertainty", {
  case <- covariate_case(mean = ~mass)
  case$table$mass <- case$design[, 2] <- ape::rTraitCont(case$tree, sigma = 1)
  case$data$y <- case$data$y + 3 * case$table$mass[case$data$node]
  case$curves$y <- case$data$y
  fit <- covariate_fit(case)

  # The covariate's own model, by dense REML and kriging.
  guess <- with_node_covariates(fit_to_problem(fit), 16)$model$covariates$guess
  values <- abs(guess$root[2]) * guess$fit$values
  spec <- new_spec(
    process = "bm",
    sigma = values[["sigma"]],
    specific = 0,
    noise = values[["noise"]],
    amplitude = function(x) 1 + 0 * x
  )
  known <- data.frame(node = 1:13, x = 0, y = case$table$mass)
  best <- optim(c(1, 0.1), function(p) {
    spec[c("sigma", "noise")] <- p
    -dense_loglik(case$tree, spec, known)
  })
  expect_lt(-best$value - dense_loglik(case$tree, spec, known), 1e-2)
  mass <- dense_predict(case$tree, spec, known, 16, 0, "observation")

  dense <- dense_regression_at(case, 16, c(1, mass$mean))
  slope <- dense_regression(case)$beta[6:10]
  covariance <- dense$covariance + c(mass$variance) * tcrossprod(slope)
  prediction <- predict(fit, 16)
  expect_close(prediction$mean, dense$mean)
  expect_close(prediction$sd^2, diag(covariance))
  expect_close(prediction$upper - prediction$mean, qnorm(0.975) * prediction$sd)
  draws <- pgp_draws(fit, 16, n_draws = 20000)$draws[, 1, ]
  expect_close(cov(draws), covariance, 0.04)
})

test_that("ancestors do not depend on how the covariates are coded", {
  ancestors <- lapply(
    c(
      ~ diet + mass,
      ~ 0 + diet + I(1e6 * mass - 5),
      ~ relevel(factor(diet), "nectar") + scale(mass)
    ),
    function(mean) pgp_ancestors(covariate_fit(covariate_case(mean = mean)))
  )
  for (other in ancestors[-1]) {
    expect_close(other$mean, ancestors[[1]]$mean, 1e-6)
    expect_close(other$sd, ancestors[[1]]$sd, 1e-6)
  }
})
