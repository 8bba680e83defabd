test_that("the comparison refits everything without each fold", {
  data <- simulated(12, 15)
  curves <- as_curves(data$y, data$x)
  table <- pgp_compare(curves, data$tree, list(pgp_model(), rough = pgp_model(kernel_matern(nu = 0.5))), 3)
  density <- sapply(1:3, function(fold) {
    tips <- data$tree$tip.label[data$tree$edge[data$tree$edge[, 2] <= 12, 2]]
    out <- tips[seq(fold, 12, by = 3)]
    bands <- predict(pgp_fit(curves[setdiff(tips, out), ], data$tree), out, type = "observation")
    dnorm(data$y[out, ], bands$mean, bands$sd, log = TRUE)
  })
  row <- table[table$model != "rough", ]
  expect_close(row$score, -mean(density), 1e-4)
  expect_close(row$AIC, AIC(pgp_fit(curves, data$tree)))
  expect_identical(row$delta_AIC, 0)
})

test_that("a single curve is compared by AIC, and a singular model is skipped", {
  set.seed(1)
  curve <- pgp_simulate(NULL, seq(-5, 5, by = 0.2), kerr_model(1.5, 1.5))
  models <- list(exact = kerr_model(), noisy = pgp_model(kernel_se(), mean = ~0))
  expect_warning(table <- pgp_compare(curve, NULL, models), class = "evocurve_warning_singular")
  expect_identical(is.na(table$AIC), c(FALSE, TRUE))
  expect_true(all(is.na(table$score)))
})

test_that("anova tests nested fits, and refuses unlike likelihoods", {
  data <- simulated(15, 10)
  curves <- as_curves(data$y, data$x)
  ou <- pgp_fit(curves, data$tree)
  brownian <- pgp_fit(curves[15:1, ], data$tree, pgp_model(process = process_bm()))
  table <- anova(ou, brownian)
  expect_identical(rownames(table), c("brownian", "ou"))
  expect_close(table[2, "Pr(>Chisq)"], 1 - pchisq(2 * (ou$loglik - brownian$loglik), 1))
  zero <- update(ou, model = pgp_model(mean = ~0))
  ml <- update(ou, method = "ML")
  for (other in list(zero, ml, update(ou, curves = curves[-1, ]))) {
    expect_error(anova(ou, other), class = "evocurve_error_comparison")
  }
  expect_s3_class(anova(zero, ml), "anova")
  expect_error(pgp_compare(curves, data$tree, list(ou$model, zero$model)), "REML")
})
