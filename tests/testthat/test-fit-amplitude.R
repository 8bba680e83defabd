test_that("the amplitude follows a real change in spread", {
  data <- simulated(tips = 200, points = 60, mu = 0.1)
  truth <- exp(1.5 * data$x)
  fit <- pgp_fit(data$y * rep(truth, each = 200), data$tree)
  amplitude <- amplitude_at(fit$problem$model$amplitude, data$x)
  expect_equal(mean(amplitude^2), 1)
  expect_lt(max(abs(log(amplitude / truth * sqrt(mean(truth^2))))), 0.2)
})

test_that("a bad amplitude function is an error", {
  data <- simulated()
  expect_error(
    pgp_fit(data$y, data$tree, pgp_model(amplitude = identity)),
    "amplitude",
    class = "evocurve_error_argument"
  )
})

test_that("the amplitude is smooth where own grids crowd about a few x", {
  set.seed(1)
  x <- sort(rep(1:8, 15) + rnorm(120, sd = 0.01))
  long <- data.frame(taxon = c(replicate(8, sample(paste0("t", 1:15)))), x)
  long$y <- rnorm(120, sd = exp(0.3 * x))
  fit <- pgp_fit(long, ape::rcoal(15))
  level <- log(amplitude_at(fit$problem$model$amplitude, x))
  expect_lt(max(tapply(level, round(x), function(v) diff(range(v)))), 0.05)
  expect_gt(cor(level, x), 0.8)
})
