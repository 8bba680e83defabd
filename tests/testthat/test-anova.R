test_that("anova tests nested fits, and refuses unlike likelihoods", {
  data <- simulated(15, 10)
  curves <- as_curves(data$y, data$x)
  ou <- pgp_fit(curves, data$tree)
  brownian <- pgp_fit(
    curves[15:1, ],
    data$tree,
    pgp_model(process = process_bm())
  )
  table <- anova(ou, brownian)
  expect_identical(rownames(table), c("brownian", "ou"))
  expect_close(
    table[2, "Pr(>Chisq)"],
    1 - pchisq(2 * (ou$loglik - brownian$loglik), 1)
  )
  zero <- update(ou, model = pgp_model(mean = ~0))
  ml <- update(ou, method = "ML")
  for (other in list(zero, ml, update(ou, curves = curves[-1, ]))) {
    expect_error(anova(ou, other), class = "evocurve_error_comparison")
  }
  expect_s3_class(anova(zero, ml), "anova")
  expect_error(
    pgp_compare(curves, data$tree, list(ou$model, zero$model)),
    "REML"
  )
})
