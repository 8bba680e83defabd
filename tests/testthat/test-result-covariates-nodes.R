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
    expect_error(
      predict(fit, nodes, newdata = newdata),
      message,
      class = "evocurve_error"
    )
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
  fit <- covariate_fit(covariate_case(mean = ~ I(mass - mean(mass))))
  refuses(NULL, "depends")
  fit <- fit_for_plot(case$tree)
  refuses(data.frame(mass = 1), "no covariate")
})
