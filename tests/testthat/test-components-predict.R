case <- component_case(2, tips = 30L, noise = 0.1)
fit <- pgp_components(case$y, case$tree, k = 2)

dense_curves <- function(seen, wanted, left_out) {
  parts <- lapply(1:2, function(j) {
    k <- dense_weight_covariance(case$tree, fit$parameters[j, ])
    dense_kriging(k, seen, fit$weights[seen, j], wanted)
  })
  gather <- function(name) do.call(cbind, lapply(parts, `[[`, name))
  rest <- colMeans((case$y - fit$weights %*% fit$basis)[seen, ])
  list(
    mean = sweep(gather("mean") %*% fit$basis, 2, rest, "+"),
    sd = sqrt(sweep(gather("variance") %*% fit$basis^2, 2, left_out, "+"))
  )
}

test_that("ancestors are the kriged weights in the basis, and the remainder", {
  expect_gt(fit$parameters$sigma[1], 0)
  found <- pgp_ancestors(fit, parameter_uncertainty = FALSE)
  expect_equal(
    found[c("mean", "sd")],
    dense_curves(1:30, 31:59, colSums(fit$left_out$root^2)),
    ignore_attr = TRUE
  )
})

test_that("leaving a taxon out is kriging without it", {
  loo <- pgp_loo(fit, parameter_uncertainty = FALSE)
  left_out <- colSums(fit$left_out$root^2) + fit$left_out$noise^2
  dense <- dense_curves(c(1:6, 8:30), 7, left_out)
  expect_equal(loo$mean[7, ], drop(dense$mean))
  expect_equal(loo$sd[7, ], drop(dense$sd))
  expect_equal(loo$observed, case$y)
})

test_that("nodes and positions come in the order asked", {
  whole <- predict(fit, c(31, 40))
  x <- c(2, mean(case$x[3:4]), 0)
  some <- predict(fit, c(40, 31, 40), x)
  expect_equal(
    some$mean,
    cbind(whole$mean[, 24], rowMeans(whole$mean[, 3:4]), whole$mean[, 1])[
      c(2, 1, 2),
    ],
    ignore_attr = TRUE
  )
})

test_that("draws have the moments of the bands, which they can widen", {
  set.seed(1)
  bands <- predict(fit, c(31, 40), type = "observation")
  draws <- pgp_draws(fit, c(31, 40), type = "observation", n_draws = 4000)$draws
  expect_lt(max(abs(colMeans(draws) - bands$mean) / bands$sd), 0.06)
  expect_lt(max(abs(apply(draws, 2:3, sd) / bands$sd - 1)), 0.05)
  wide <- predict(fit, c(31, 40), type = "observation", band = "simultaneous")
  inside <- apply(draws[, 2, ], 1, function(y) {
    all(wide$lower[2, ] < y & y < wide$upper[2, ])
  })
  expect_equal(mean(inside), 0.95, tolerance = 0.02)
})

test_that("covariates shift the curves of the taxa that have them", {
  data <- data.frame(mass = sin(1:30), row.names = rownames(case$y))
  effect <- cos(9 * case$x)
  y <- case$y + outer(data$mass, effect)
  refit <- function(y) {
    pgp_components(y[-1, ], case$tree, k = 2, mean = ~mass, data = data)
  }
  gap <- predict(refit(y), 1)$mean - predict(refit(case$y), 1)$mean
  expect_equal(c(gap), data$mass[1] * effect, tolerance = 1e-4)
  spread <- function(y) mean(predict(refit(y), 31)$sd)
  expect_gt(spread(case$y + 30 * outer(data$mass, effect)), 2 * spread(case$y))
})
