features_of <- function(draws, x, span, reach) {
  plan <- reading_plan(draws, seq_along(x))
  engine_curve_features(draws, plan, x, span, reach)
}

test_that("the standard features are those of a fine broken line", {
  set.seed(1)
  x <- sort(runif(9, 0, 10))
  draws <- array(rnorm(5 * 2 * 9, 1), c(5, 2, 9))
  span <- rbind(c(1L, 9L), c(3L, 7L))
  found <- features_of(draws, x, span, 0)
  for (node in 1:2) {
    own <- span[node, 1]:span[node, 2]
    expected <- apply(draws[, node, own], 1, function(y) {
      fine <- approx(x[own], y, n = 20000)$y
      width <- diff(range(x[own]))
      rise <- diff(y) / diff(x[own])
      peak <- x[own][which.max(y)]
      if (!peak %in% range(x[own])) {
        near <- which.max(y) + -1:1
        parabola <- solve(outer(x[own][near], 0:2, "^"), y[near])
        peak <- -parabola[2] / parabola[3] / 2
      }
      c(
        peak,
        max(y),
        width * c(mean(fine), mean(fine > max(y) / 2)),
        max(rise),
        mean(x[own][which.max(rise) + 0:1])
      )
    })
    expect_equal(found[, node, ], t(expected), tolerance = 1e-3)
  }
})

test_that("a rise is taken over its reach, or else the whole curve", {
  y <- array(c(0, 0, 3, 3, 5, 7), c(1, 1, 6))
  rise <- function(reach, last = 6L) {
    features_of(y, 1:6 + 0, cbind(1L, last), reach)[5:6]
  }
  expect_equal(rise(1), c(3, 2.5))
  expect_equal(rise(2), c(2, 5))
  expect_equal(rise(50), c(7 / 5, 3.5))
  expect_true(all(is.na(rise(1, last = 1L))))
})

test_that("a peak between two positions is that of their parabola", {
  x <- c(0, 1, 1.7, 4)
  y <- array(-(x - 1.2)^2, c(1, 1, 4))
  found <- features_of(y, x, cbind(1L, 4L), 0)
  expect_equal(found[c(1, 4)], c(1.2, NaN))
})

test_that("a shape is the nearest curve by isotonic regression", {
  set.seed(2)
  rising <- function(y, times) {
    if (length(y) > 0) isoreg(rep(y, times))$yf[cumsum(times)]
  }
  for (run in 1:10) {
    y <- rnorm(8)
    times <- sample(3, 8, TRUE)
    shaped <- function(shape) c(engine_with_shape(t(y), t(times + 0), shape))
    peaks <- sapply(0:8, function(k) {
      left <- 1:8 <= k
      c(rising(y[left], times[left]), 0 - rising(-y[!left], times[!left]))
    })
    best <- which.min(colSums(times * (peaks - y)^2))
    expect_equal(shaped("increasing"), peaks[, 9])
    expect_equal(shaped("decreasing"), peaks[, 1])
    expect_equal(shaped("peaked"), peaks[, best])
  }
})

test_that("dividing out the prior gives back each reading and its error", {
  set.seed(3)
  taxa <- 3000
  prior <- matrix(c(1, 0.6, 0.6, 2), 2)
  error <- matrix(c(0.5, -0.2, -0.2, 0.3), 2)
  white <- function(n) {
    sqrt(n) * qr.Q(qr(scale(matrix(rnorm(2 * n), n), scale = FALSE)))
  }
  readings <- white(taxa) %*% chol(prior + error)
  posterior <- solve(solve(prior) + solve(error))
  means <- readings %*% solve(error, posterior)
  moves <- white(6) %*% chol(posterior)
  draws <- sapply(1:2, function(k) outer(moves[, k], means[, k], "+"))
  exact <- rep(seq_len(taxa) / 7, each = 6)
  own <- engine_own_traits(array(c(draws, exact), c(6, taxa, 3)))
  expect_equal(own$values[, 1:2], readings, tolerance = 1e-3)
  error <- error + posterior / 20
  expect_equal(own$errors[9, c(1, 2, 4, 5)], c(error), tolerance = 1e-3)
  expect_identical(own$values[, 3], seq_len(taxa) / 7)
  expect_true(all(own$errors[, c(3, 6:9)] == 0))
})

test_that("a taxon whose draws are missing or say nothing is unknown", {
  set.seed(4)
  draws <- outer(rnorm(20, sd = 0.1), rnorm(30), "+")
  draws[, 1] <- rnorm(20, sd = 3)
  draws[1:10, 2] <- NA
  draws[1:9, 3] <- NaN
  own <- engine_own_traits(array(draws, c(20, 30, 1)))
  expect_equal(which(is.na(own$values)), 1:2)
})

test_that("quick draws have the law of the others, and follow the seed", {
  set.seed(5)
  case <- thermal_case(8)
  fit <- pgp_fit(case$y, case$tree)
  bands <- predict(fit, c(1, 9, 12))
  draw <- function() {
    withr::with_seed(1, map_draws(fit, c(1, 9, 12), case$x, 20001, identity))
  }
  draws <- draw()[[1]]$draws
  expect_identical(draws, draw()[[1]]$draws)
  expect_equal(nrow(draws), 20001)
  expect_close(apply(draws, 2:3, sd) / bands$sd, rep(1, 33), 0.03)
  scores <- (draws[1:10000, 2, 5] - bands$mean[2, 5]) / bands$sd[2, 5]
  expect_gt(ks.test(scores + rnorm(10000, sd = 1e-9), "pnorm")$p.value, 0.001)
  plain <- pgp_draws(fit, c(1, 9, 12), n_draws = 10000)$draws
  expect_lt(max(abs(cor(matrix(draws, 20001)) - cor(matrix(plain, 1e4)))), 0.07)
})
