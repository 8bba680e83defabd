test_that("ancestors are pooled over the trees that have their clade", {
  case <- tree_sample()
  fit <- pgp_fit(case$curves, case$trees, case$model)
  each <- lapply(fit$fits, predict, list(c("A", "B")))
  means <- lapply(each, `[[`, "mean")
  sds <- lapply(each, `[[`, "sd")
  ancestors <- pgp_ancestors(fit)
  row <- as.character(ape::getMRCA(fit$tree, c("A", "B")))
  expect_equal(ancestors$support[[row]], 2 / 3)
  expect_close(ancestors$mean[row, ], (means[[1]] + means[[2]]) / 2)
  expect_close(ancestors$sd[row, ]^2, rubin_variance(means[1:2], sds[1:2]))
  expect_close(ancestors$upper - ancestors$mean, qnorm(0.975) * ancestors$sd)
  expect_draws_silently(plot(fit))

  common <- predict(fit, list(c("A", "B")))
  expect_close(common$mean, Reduce(`+`, means) / 3)
  expect_close(common$sd^2, rubin_variance(means, sds))
  expect_close(
    predict(fit, c("F", "A"))$mean["A", ],
    rowMeans(sapply(fit$fits, function(one) predict(one, "A")$mean))
  )
})

test_that("effects and given covariates carry over to every tree", {
  case <- tree_sample()
  case$model$mean <- check_mean(~mass)
  data <- data.frame(taxon = LETTERS[1:6], mass = c(1, 3, 2, 5, 4, 9))
  fit <- pgp_fit(case$curves, case$trees, case$model, data)
  each <- lapply(fit$fits, pgp_effects)
  effects <- pgp_effects(fit)
  expect_identical(rownames(effects$mean), c("(Intercept)", "mass"))
  expect_close(
    effects$sd^2,
    rubin_variance(lapply(each, `[[`, "mean"), lapply(each, `[[`, "sd"))
  )
  ask <- function(fit) {
    predict(fit, list(c("A", "B")), newdata = data.frame(mass = 20))$mean
  }
  expect_close(ask(fit), Reduce(`+`, lapply(fit$fits, ask)) / 3)
})
