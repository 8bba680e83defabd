test_that("a node with known covariates has the dense prediction", {
  case <- covariate_case()
  root <- data.frame(taxon = "node_14", mass = 2, diet = "nectar")
  row <- c(1, 0, 1, log(2))
  for (route in case$routes) {
    fit <- covariate_fit(case, route = route)
    checks <- list(
      list(predict(fit, 3), 3, case$design[3, ]),
      list(predict(fit, 13), 13, case$design[13, ]),
      list(predict(fit, 3, newdata = root[-1]), 3, row),
      list(predict(fit, 14, newdata = root), 14, row),
      list(predict(covariate_fit(case, rbind(case$table, root)), 14), 14, row)
    )
    for (check in checks) {
      dense <- dense_regression_at(case, check[[2]], check[[3]])
      expect_close(check[[1]]$mean, dense$mean)
      expect_close(check[[1]]$sd^2, diag(dense$covariance))
    }
  }
})

test_that("an unknown covariate is reconstructed, with its uncertainty", {
  case <- covariate_case(mean = ~mass)
  case$table$mass <- case$design[, 2] <- ape::rTraitCont(case$tree, sigma = 1)
  case$data$y <- case$data$y + 3 * case$table$mass[case$data$node]
  case$curves$y <- case$data$y
  fit <- covariate_fit(case)

  # The covariate's own model, by dense REML and kriging.
  guess <- with_node_covariates(fit_to_problem(fit), 16)$model$covariates$guess
  values <- abs(guess$root[2]) * guess$fit$values
  spec <- new_spec(process = "bm", sigma = values[["sigma"]], specific = 0,
                   noise = values[["noise"]], amplitude = function(x) 1 + 0 * x)
  known <- data.frame(node = 1:13, x = 0, y = case$table$mass)
  best <- optim(c(1, 0.1), function(p) {
    spec[c("sigma", "noise")] <- p
    -dense_loglik(case$tree, spec, known)
  })
  expect_lt(-best$value - dense_loglik(case$tree, spec, known), 1e-2)
  mass <- dense_predict(case$tree, spec, known, 16, 0, "observation")

  dense <- dense_regression_at(case, 16, c(1, mass$mean))
  slope <- dense_regression(case)$beta[6:10]
  covariance <- dense$covariance + c(mass$variance) * tcrossprod(slope)
  prediction <- predict(fit, 16)
  expect_close(prediction$mean, dense$mean)
  expect_close(prediction$sd^2, diag(covariance))
  expect_close(prediction$upper - prediction$mean, qnorm(0.975) * prediction$sd)
  draws <- pgp_draws(fit, 16, n_draws = 20000)$draws[, 1, ]
  expect_close(cov(draws), covariance, 0.04)
})

test_that("ancestors do not depend on how the covariates are coded", {
  ancestors <- lapply(
    c(~ diet + mass, ~ 0 + diet + I(1e6 * mass - 5),
      ~ relevel(factor(diet), "nectar") + scale(mass)),
    function(mean) pgp_ancestors(covariate_fit(covariate_case(mean = mean)))
  )
  for (other in ancestors[-1]) {
    expect_close(other$mean, ancestors[[1]]$mean, 1e-6)
    expect_close(other$sd, ancestors[[1]]$sd, 1e-6)
  }
})

test_that("what is given is kept when the rest is reconstructed", {
  fit <- covariate_fit(covariate_case())
  diets <- data.frame(diet = c("blood", "nectar"))
  means <- lapply(1:2, function(k) {
    predict(fit, 14, newdata = diets[k, , drop = FALSE])$mean
  })
  expect_close(means[[2]] - means[[1]], pgp_effects(fit)$mean["dietnectar", ])
  expect_close(predict(fit, 15:14, newdata = diets)$mean[2, ], means[[2]])
})

test_that("covariates that cannot be used are refused", {
  case <- covariate_case()
  case$table$diet[13] <- "fish"
  fit <- covariate_fit(case)
  refuses <- function(newdata, message, nodes = 14) {
    expect_error(predict(fit, nodes, newdata = newdata), message,
                 class = "evocurve_error")
  }
  expect_true(all(is.finite(pgp_ancestors(fit)$sd)))
  refuses(NULL, "fish", 13)
  refuses(data.frame(diet = "seeds"), "seeds")
  refuses(data.frame(mass = 0), "-Inf")
  refuses(data.frame(mass = "heavy"), "mass")
  refuses(data.frame(weight = 1), "none of the columns")
  refuses(data.frame(mass = 1:2), "one row", 14:16)
  refuses(data.frame(taxon = "nobody", mass = 1), "nobody")
  fit <- covariate_fit(covariate_case(mean = ~ diet * mass))
  refuses(data.frame(diet = "fruit"), "interaction")
  fit <- fit_for_plot(case$tree)
  refuses(data.frame(mass = 1), "no covariate")
})
