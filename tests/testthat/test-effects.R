test_that("effect curves equal generalised least squares", {
  for (seed in 1:2) {
    case <- covariate_case(seed, c(~ diet + log(mass), ~ 0 + diet)[[seed]])
    dense <- dense_regression(case)
    for (route in case$routes) {
      effects <- pgp_effects(covariate_fit(case, route = route), level = 0.8)
      expect_identical(rownames(effects$mean), colnames(case$design))
      table <- as.data.frame(effects)
      expect_close(table$mean, dense$beta)
      expect_close(table$sd^2, diag(dense$spread))
      expect_close(table$upper, dense$beta + qnorm(0.9) * table$sd)
    }
  }
  expect_identical(effects$term, rep("diet", 3))
  expect_output(print(effects), "3 effect curves at 5 positions")
})

test_that("with independent curves they are those of lm() at each x", {
  case <- regression_data()
  fit <- pgp_fit(case$y, NULL, pgp_model(mean = ~ mass * side), case$table)
  expect_close(
    pgp_effects(fit)$mean,
    coef(lm(case$y ~ mass * side, case$table))
  )
})

test_that("a simultaneous band holds the whole effect curve", {
  case <- covariate_case()
  fit <- covariate_fit(case)
  reach <- mean(replicate(10, {
    effects <- pgp_effects(fit, band = "simultaneous")
    ((effects$upper - effects$mean) / effects$sd)[4, 1]
  }))
  correlation <- cov2cor(dense_regression(case)$spread[16:20, 16:20])
  errors <- matrix(rnorm(1e5), ncol = 5) %*% chol(correlation)
  expect_lt(abs(mean(apply(abs(errors), 1, max) < reach) - 0.95), 0.01)
})

test_that("a plain mean is one effect, and a zero mean has none", {
  tree <- ape::rcoal(6)
  expect_identical(pgp_effects(fit_for_plot(tree))$term, "(Intercept)")
  expect_error(pgp_effects(fit_for_plot(tree, mean = ~0)), "no effect curve")
})
