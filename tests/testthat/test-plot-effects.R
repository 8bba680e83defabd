test_that("each effect has a panel with its curve and band", {
  effects <- pgp_effects(covariate_fit(covariate_case()))
  plot <- plot(effects, terms = "diet")
  expect_identical(
    strip_titles(plot),
    c("diet = fruit vs blood", "diet = nectar vs blood")
  )
  expect_equal(drawn(plot, "GeomLine")$y, c(t(effects$mean[2:3, ])))
  expect_equal(drawn(plot, "GeomRibbon")$ymin, c(t(effects$lower[2:3, ])))
  expect_draws_silently(plot)
  expect_error(
    plot(effects, "mass"),
    "log\\(mass\\)",
    class = "evocurve_error_argument"
  )
})
