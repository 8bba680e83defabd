test_that("a posterior refuses the verbs of its fit", {
  posterior <- short_mcmc(small_fit())
  for (verb in list(fitted, residuals, logLik, AIC, simulate, update)) {
    expect_error(verb(posterior), "needs a fit", class = "evocurve_error")
  }
})
