case <- tree_sample()
sample <- pgp_fit(case$curves, case$trees, case$model)
posterior <- short_mcmc(small_fit(pgp_model(amplitude = 1)), draws = 3)

test_that("fitted curves are the mean of the members' own", {
  each <- lapply(case$trees, function(tree) {
    fitted(pgp_fit(case$curves, tree, case$model))
  })
  expected <- Reduce(`+`, each) / 3
  expect_equal(fitted(sample), expected)
  expect_equal(residuals(sample), as.matrix(case$curves) - expected)
  expect_equal(sort(augment(sample)$.fitted), sort(c(expected)))
  expect_identical(nobs(sample), 90L)

  expected <- Reduce(`+`, lapply(fits_at_draws(posterior), fitted)) / 6
  expect_equal(fitted(posterior), expected)
  expect_identical(nobs(posterior), 64L)
})

test_that("every result has standardised leave-one-out residuals", {
  components <- pgp_components(case$curves, case$trees[[1]], 2, "pca")
  for (result in list(sample, posterior, components)) {
    loo <- pgp_loo(result)
    expect_s3_class(result, "pgp_result")
    expect_equal(residuals(result, "loo"), (loo$observed - loo$mean) / loo$sd)
  }
})

test_that("verbs that need a single fit say where to find one", {
  for (verb in list(logLik, AIC, anova, profile, pgp_bootstrap, pgp_mcmc)) {
    expect_error(verb(sample), "fit\\$fits", class = "evocurve_error_argument")
    expect_error(verb(posterior), "posterior\\$fit", class = "evocurve_error")
  }
})

test_that("a mixture is checked against its own simulations", {
  set.seed(1)
  expect_gt(pgp_check(sample, nsim = 40)$p_value, 0.05)
  expect_gt(pgp_check(posterior, nsim = 40)$p_value, 0.05)
})
