test_that("verbs that cannot be pooled say what to do", {
  case <- tree_sample()
  fit <- pgp_fit(case$curves, case$trees, case$model)
  verbs <- list(
    logLik,
    fitted,
    residuals,
    simulate,
    augment,
    anova,
    profile,
    pgp_loo,
    pgp_draws,
    pgp_test_signal,
    pgp_test_effects
  )
  for (verb in verbs) {
    expect_error(verb(fit), "fit\\$fits", class = "evocurve_error_argument")
  }
})
