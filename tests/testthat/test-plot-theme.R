test_that("every plot takes xlab and ylab", {
  methods <- ls(asNamespace("evocurve"), pattern = "^plot[.]")
  for (name in methods) {
    own <- all(c("xlab", "ylab") %in% names(formals(get(name))))
    passed_on <- any(grepl(", ...)", deparse(body(get(name))), fixed = TRUE))
    expect_true(own || passed_on, label = name)
  }
  withr::local_seed(1)
  fit <- fit_for_plot(ape::rtree(4L))
  results <- list(fit$curves, pgp_loo(fit), pgp_effects(fit), pgp_draws(fit))
  for (result in results) {
    labels <- plot(result, xlab = "nm", ylab = "%")$labels
    expect_identical(c(labels$x, labels$y), c("nm", "%"))
  }
  expect_error(plot(fit$curves, xlab = 1), class = "evocurve_error_argument")
})
