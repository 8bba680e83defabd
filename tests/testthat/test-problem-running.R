set.seed(1)
tree <- ape::rcoal(20)
days <- seq(2, 28, 2)
brownian <- function() ape::rTraitCont(tree, sigma = 1)
truth <- plogis(1 + brownian() / 2) *
  pnorm(outer(-log(10) - brownian() / 4, log(days), "+") / 0.35)
counted <- function(y, trials = 25) {
  data.frame(taxon = tree$tip.label, x = rep(days, each = 20), y = c(y), trials)
}
totals <- t(apply(truth, 1, \(p) cumsum(rmultinom(1, 25, diff(c(0, p, 1))))))
totals <- totals[, 1:14]

test_that("totals are told from independent counts, unless the model says", {
  direction <- function(y, ...) {
    model <- pgp_model(family = "binomial", ...)
    new_family(model, as_curves(counted(y)))$running
  }
  expect_equal(direction(totals), 1)
  expect_equal(direction(25 - totals), -1)
  expect_equal(direction(replace(totals, 250, totals[250] - 2)), 1)
  expect_null(direction(totals, running = FALSE))
  apart <- rbinom(280, 25, truth)
  expect_null(direction(apart))
  expect_equal(direction(apart, running = TRUE), 1)
  plain <- counted(apart)[1:3]
  expect_error(pgp_fit(plain, tree, pgp_model(running = TRUE)), "not counts")
})

test_that("the weights are the rows' sums of the counts' inverse correlation", {
  share <- c(0.1, 0.3, 0.35, 0.8, 0.82)
  curves <- as_curves(data.frame(taxon = "A", x = 1:5, y = share * 1e7))
  curves$trials <- rep(1e7, 5)
  family <- list(name = "binomial", running = 1, curves = curves)
  dense <- cov2cor(outer(share, share, pmin) - outer(share, share))
  expect_equal(recount_weights(family), rowSums(solve(dense)), tolerance = 1e-5)
  family$name <- "poisson"
  dense <- cov2cor(outer(share, share, pmin))
  expect_equal(recount_weights(family), rowSums(solve(dense)), tolerance = 1e-5)
})

test_that("the bands of totals cover, and neither they nor new totals fall", {
  model <- function(...) pgp_model(family = "binomial", ...)
  covered <- function(fit) {
    bands <- predict(fit, 1:20)
    mean((bands$lower < truth & truth < bands$upper)[truth > 0.02])
  }
  fit <- pgp_fit(counted(totals), tree, model())
  expect_output(print(fit), "taken as running totals")
  expect_gt(covered(fit), 0.9)
  apart <- pgp_fit(counted(totals), tree, model(running = FALSE))
  expect_lt(covered(apart), 0.85)
  expect_true(has_shape(predict(fit)$mean, "increasing"))
  again <- as.matrix(simulate(fit)[[1]])
  expect_true(has_shape(again, "increasing"))
  expect_equal(mean(again), mean(totals), tolerance = 0.25)
})

test_that("totals with no family are known in any unit, and growth is not", {
  step <- function(y, ...) {
    new_family(pgp_model(...), as_curves(counted(y)[1:3]))$step
  }
  expect_equal(step(totals), 1)
  expect_equal(step(totals / 25), 0.04)
  expect_null(step(totals, running = FALSE))
  expect_null(step(totals, family = "gaussian"))
  expect_null(expect_silent(step(rbinom(280, 25, truth))))
  for (top in c(10, 100, 1000)) {
    expect_message(expect_null(step(round(top * truth))), "running = TRUE")
  }
  gains <- t(diff(t(cbind(0, 100 * truth))))
  weather <- t(apply(gains, 1, \(gain) cumsum(gain * c(0.5, 1.5))))
  spurts <- 100 * (truth + truth[, c(rep(1, 7), 1:7)])
  for (growth in list(weather, spurts)) {
    expect_message(expect_null(step(round(growth))), "running = TRUE")
  }
  unequal <- round(100 * totals / 21:40, 1)
  expect_message(expect_null(step(unequal)), "running = TRUE")
  # One seed adds from 2.5% to 4.8%. Few events make the estimate err upwards.
  expect_gt(step(unequal, running = TRUE), 100 / 40)
  expect_lt(step(unequal, running = TRUE), 2 * 100 / 21)
})

test_that("percentages are fitted as their counts are, and the fit says so", {
  counts <- pgp_fit(counted(totals)[1:3], tree, pgp_model(family = "poisson"))
  fit <- pgp_fit(counted(4 * totals)[1:3], tree)
  expect_output(print(fit), "running totals")
  for (type in c("curve", "observation")) {
    expected <- predict(counts, type = type)$upper
    found <- predict(fit, type = type)$upper
    expect_equal(found, 4 * expected, tolerance = 0.02)
  }
  bands <- predict(fit, 1:20)
  inside <- bands$lower < 100 * truth & 100 * truth < bands$upper
  expect_gt(mean(inside[truth > 0.02]), 0.9)
  expect_true(all(simulate(fit)[[1]]$y %% 4 == 0))
  expect_identical(update(fit)$family, fit$family)
})
