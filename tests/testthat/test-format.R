test_that("a decimal comma in R's printing changes no result", {
  case <- mutation_case()
  results <- function() {
    model <- pgp_model(kernel_periodic(period = 1.5), amplitude = 1)
    fit <- pgp_fit(case$y, case$tree, model)
    list(
      as_curves(as.matrix(fit$curves)),
      capture_output(print(fit)),
      capture_output(print(summary(fit))),
      predict(fit, x = c(0.25, 1200.5)),
      pgp_path(fit, "t1", 0.25),
      pgp_loo(fit),
      confint(fit, "noise", method = "wald"),
      withr::with_seed(1, pgp_draws(fit, n_draws = 2))
    )
  }
  expected <- results()
  withr::local_options(OutDec = ",")
  expect_no_warning(expect_identical(results(), expected))
})
