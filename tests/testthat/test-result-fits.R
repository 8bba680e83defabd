test_that("parameters are pooled by Rubin's rules on the log scale", {
  case <- tree_sample()
  model <- pgp_model(process = process_bm(), specific = 0, noise = 0.1)
  trees <- ape::.compressTipLabel(case$trees)
  fit <- pgp_fit(case$curves, trees, model)
  each <- lapply(1:3, function(k) pgp_fit(case$curves, trees[[k]], model))
  logs <- log(t(sapply(each, coef)))
  within <- lapply(each, function(one) vcov(one) / tcrossprod(coef(one)))
  total <- Reduce(`+`, within) / 3 + 4 / 3 * cov(logs)
  expect_equal(coef(fit), exp(colMeans(logs)), tolerance = 1e-6)
  expect_equal(vcov(fit), total * tcrossprod(coef(fit)), tolerance = 1e-5)
  expect_equal(
    summary(fit)$between,
    unname(4 / 3 * diag(cov(logs)) / diag(total)),
    tolerance = 1e-4
  )
  expect_equal(
    confint(fit, "sigma")[, "97.5 %"],
    exp(mean(logs[, 1]) + qnorm(0.975) * sqrt(total[1, 1])),
    tolerance = 1e-5
  )
  expect_identical(tidy(fit)$term, c("sigma", "lambda"))
  expect_equal(glance(fit)$logLik, sapply(each, `[[`, "loglik"))
  expect_output(print(fit), "to 3 trees")
  expect_equal(coef(update(fit$fits[[2]])), coef(each[[2]]), tolerance = 1e-6)
  expect_identical(update(fit, method = "ML")$fits[[3]]$method, "ML")
})

test_that("a sample of one tree, or with nothing to estimate, works", {
  case <- tree_sample()
  fit <- pgp_fit(case$curves, case$trees[1], case$model)
  expect_equal(pgp_ancestors(fit)$upper, pgp_ancestors(fit$fits[[1]])$upper)
  expect_identical(nrow(summary(fit)), 0L)
  expect_output(print(fit), "to 1 tree")
  expect_identical(ape::as.phylo(fit), case$trees[[1]])
})

test_that("a parameter is pooled over the trees that identify it", {
  case <- ridge_case()
  fit <- case$fit_on(case$trees)
  sigma <- sapply(fit$fits, coef)["sigma", ]
  expect_identical(is.na(sigma), c(TRUE, FALSE, FALSE))
  expect_equal(coef(fit)[["sigma"]], sqrt(sigma[[2]] * sigma[[3]]))
  others <- case$fit_on(case$trees[2:3])
  expect_equal(confint(fit, "sigma"), confint(others, "sigma"))
  expect_equal(summary(fit)["sigma", "determined"], 2 / 3)
  expect_output(print(fit), paste("lowest +", format_number(min(sigma[2:3]))))

  never <- case$fit_on(case$trees[c(1, 1)])
  alone <- tidy(never$fits[[1]])$std.error[[2]]
  expect_equal(tidy(never)$std.error[1:2], c(NA, alone))
  expect_identical(coef(never)[["sigma"]], NA_real_)
  expect_no_warning(capture.output(print(never)))
})
