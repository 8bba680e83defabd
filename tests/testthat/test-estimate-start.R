test_that("the variogram averages over every pair of repeated points", {
  set.seed(1)
  x <- sort(runif(9))
  data <- data.frame(curve = sample(4, 70, TRUE), at = sample(9, 70, TRUE))
  data$y <- data$curve + rnorm(70, sd = 0.3)
  data$place <- ave(data$at, data$curve, FUN = function(at) {
    as.integer(factor(at))
  })
  data$weight <- 1 / ave(data$y, data$curve, data$at, FUN = length)
  pairs <- merge(data, data, by = "curve", suffixes = 1:2)
  lags <- pairs$place2 - pairs$place1
  expected <- vapply(
    intersect(2^(0:3), lags),
    function(lag) {
      with(pairs[lags == lag, ], {
        weight <- weight1 * weight2
        c(
          weighted.mean(x[at2] - x[at1], weight),
          sum(weight * (y2 - y1)^2) / sum(weight * (y1^2 + y2^2))
        )
      })
    },
    double(2)
  )
  expect_equal(
    engine_variogram(data$curve, data$at, data$y, x),
    list(distance = expected[1, ], semivariance = expected[2, ])
  )
})

test_that("a start on a boundary stays exactly on it", {
  data <- simulated(seed = 3)
  fit <- pgp_fit(data$y, data$tree, pgp_model(amplitude = 1))
  expect_identical(coef(fit)[["specific"]], 0)
  expect_identical(coef(update(fit, start = coef(fit)))[["specific"]], 0)
})

test_that("information that rounding left indefinite gives finite errors", {
  information <- 1e8 * matrix(c(1, 1 + 1e-6, 1 + 1e-6, 1), 2)
  expect_gt(min(eigen(coordinate_covariance(information))$values), 0)
  expect_equal(coordinate_covariance(diag(2:3)), diag(1 / (2:3 + 1 / 9)))
})
