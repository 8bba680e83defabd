test_that("the intervals for a lone scale are the closed forms", {
  set.seed(1)
  fit <- pgp_fit(
    pgp_simulate(NULL, 1:40, kerr_model(2, 1)),
    NULL,
    kerr_model(lambda = 1)
  )
  sigma <- coef(fit)[["sigma"]]
  ratio <- (sigma / c(confint(fit, level = 0.9)))^2
  expect_close(40 * (ratio - 1 - log(ratio)), rep(qchisq(0.9, 1), 2), 1e-3)
  expect_close(
    confint(fit, method = "wald"),
    sigma * (1 + qnorm(c(0.025, 0.975)) / sqrt(80)),
    1e-3
  )
  estimates <- pgp_bootstrap(fit, 100)
  expect_gt(ks.test(40 * (estimates / sigma)^2, "pchisq", 40)$p.value, 0.01)
})

test_that("profile intervals end where the likelihood has fallen by the cut", {
  two <- list(tree = ape::read.tree(text = "(A:3,B:3);"))
  set.seed(1)
  two$curves <- pgp_simulate(two$tree, 0:50, kerr_model(1, 1, 12))
  for (fit in list(clock_fit(two), clock_fit(four_tips(nodes = "all")))) {
    ends <- confint(fit)
    traced <- profile(fit, at = asplit(ends, 1))
    expect_close(fit$loglik - traced$loglik, rep(1.92073, length(ends)), 2e-3)
  }
})

test_that("an interval reaches zero or infinity where the data set no limit", {
  data <- simulated(process = process_bm())
  fit <- pgp_fit(as_curves(data$y, data$x), data$tree)
  ends <- confint(fit, c("mu", "specific", "sigma"))
  expect_identical(ends["sigma", 2], Inf)
  expect_identical(c(ends["mu", 2], ends["specific", 1]), c(Inf, 0))
  expect_true(ends["mu", 1] > 0 && is.finite(ends["specific", 2]))
})

test_that("the bootstrap refits the ages, and follows the seed", {
  fit <- clock_fit(four_tips(x = 0:20), pgp_model())
  draw <- function() {
    withr::with_seed(1, confint(fit, method = "bootstrap", nsim = 5))
  }
  ends <- draw()
  expect_identical(ends, draw())
  expect_lt(ends["age_6", 1], ends["age_6", 2])
})

test_that("the bootstrap gives no interval on a ridge, and drops no estimate", {
  case <- ridge_case()
  for (tree in case$trees[1:2]) {
    fit <- case$fit_on(tree)
    set.seed(1)
    missing <- colMeans(is.na(pgp_bootstrap(fit, 20)))
    expect_equal(missing, is.na(coef(fit)) + 0)
  }
})

test_that("an estimate on a bound gets an interval", {
  # Rough curves that diverge faster than Brownian motion, so that mu is at its
  # bound while the note is about lambda.
  set.seed(1)
  tree <- ape::rcoal(20)
  depth <- ape::node.depth.edgelength(tree)
  far <- dated_tree(tree, (max(depth) - depth[-(1:20)])^1.5)
  y <- as_curves(replicate(5, ape::rTraitCont(far)), 1:5)
  fit <- pgp_fit(y, tree, pgp_model(amplitude = 1))
  expect_identical(fit$optimum$point[["mu"]], fit$coordinates$lower[["mu"]])
  expect_identical(vcov(fit)["mu", "mu"], NA_real_)
  ends <- confint(fit, "mu")
  expect_identical(ends[[2]], Inf)
  held <- pgp_model(process = process_ou(ends[[1]]), amplitude = 1)
  drop <- fit$loglik - pgp_fit(y, tree, held)$loglik
  expect_close(drop, qchisq(0.95, 1) / 2, 0.01)
})

test_that("the mandibles at five positions get an interval for mu", {
  data <- real_means("bat_mandible")
  x <- c(1, 9, 17, 25, 33)
  curves <- as_curves(data$y[, x], x)
  fit <- pgp_fit(curves, data$tree, pgp_model(amplitude = 1))
  lower <- confint(fit, "mu")[[1]]
  held <- pgp_model(process = process_ou(lower), amplitude = 1)
  drop <- fit$loglik - pgp_fit(curves, data$tree, held)$loglik
  expect_close(drop, qchisq(0.95, 1) / 2, 0.01)
})

test_that("a clock with every age given has the fixed tree's share", {
  data <- simulated(12, 10)
  model <- pgp_model(amplitude = 1)
  ages <- ape::branching.times(data$tree)
  dated <- pgp_fit(data$y, data$tree, model, branches = "clock", ages = ages)
  expect_close(
    confint(dated, "heritable_share"),
    confint(pgp_fit(data$y, data$tree, model), "heritable_share"),
    1e-3
  )
})
