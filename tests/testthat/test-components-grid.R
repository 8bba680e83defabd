two_components <- function() {
  set.seed(1)
  tree <- ape::rcoal(40)
  x <- seq(0, 1, by = 0.1)
  rates <- data.frame(sigma = c(2, 0), mu = c(3, NA), specific = c(0.1, 1))
  basis <- rbind(x, sin(pi * x))
  curves <- pgp_simulate_components(tree, x, basis, rates, noise = 0.02)
  list(tree = tree, y = as.matrix(curves))
}

test_that("curves with gaps give the components of the complete ones", {
  case <- two_components()
  gappy <- replace(case$y, sample(440, 80), NA)
  whole <- pgp_components(case$y, case$tree, k = 2)
  fit <- pgp_components(gappy, case$tree, k = 2)
  expect_gt(min(rowMeans(whole$basis * fit$basis)), 0.99)
  tips <- predict(fit, type = "observation")
  z <- ((case$y - tips$mean) / tips$sd)[is.na(gappy)]
  expect_gt(mean(abs(z) < 1.96), 0.9)
  expect_lt(sqrt(mean((case$y - tips$mean)^2)), 0.03)
  expect_gt(min(tips$sd[is.na(gappy)]), median(tips$sd[!is.na(gappy)]))
  expect_identical(is.na(residuals(fit, "loo")), is.na(gappy))
  expect_identical(is.na(as.matrix(simulate(fit)[[1]])), is.na(gappy))
  expect_false(anyNA(pgp_draws(fit, 1:2, n_draws = 3)$draws))
})

test_that("a new individual's band holds the variation between individuals", {
  case <- two_components()
  table <- as.data.frame(as_curves(case$y))
  table <- rbind(cbind(table, individual = 1), cbind(table, individual = 2))
  own <- rnorm(80, sd = 0.5)
  table$y <- table$y + own[interaction(table$taxon, table$individual)]
  fit <- pgp_components(table[-(1:3), ], case$tree, k = 3)
  added <- predict(fit, type = "observation")$sd^2 - predict(fit)$sd^2
  expected <- mean((own[1:40] - own[41:80])^2) / 2
  expect_equal(median(added), expected, tolerance = 0.05)
})
