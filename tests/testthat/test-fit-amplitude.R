test_that("the amplitude follows a real change in spread", {
  data <- simulated(tips = 200, points = 60, mu = 0.1)
  truth <- exp(1.5 * data$x)
  fit <- pgp_fit(data$y * rep(truth, each = 200), data$tree)
  amplitude <- amplitude_at(fit$problem$model$amplitude, data$x)
  expect_equal(mean(amplitude^2), 1)
  expect_lt(max(abs(log(amplitude / truth * sqrt(mean(truth^2))))), 0.2)
})

test_that("bands are rescaled only when the amplitude is estimated", {
  data <- simulated()
  estimated <- pgp_fit(data$y, data$tree)
  profile <- estimated$problem$model$amplitude
  given <- pgp_fit(
    data$y,
    data$tree,
    pgp_model(amplitude = function(x) amplitude_at(profile, x))
  )
  expect_equal(coef(given), coef(estimated))
  sd <- function(fit) predict(fit, 31, parameter_uncertainty = FALSE)$sd
  expect_null(given$calibration)
  expect_close(sd(estimated) / sd(given), band_stretch(estimated, data$x))
})

test_that("the dispersion is near 1 under the model, and sees unequal rates", {
  data <- simulated(tips = 150, points = 40)
  expect_lt(dispersion(pgp_fit(data$y, data$tree)), 1.4)
  uneven <- data$y + rep(c(0, 0, 0.5), 50) * rnorm(length(data$y))
  expect_gt(dispersion(pgp_fit(uneven, data$tree)), 5)
})

test_that("a bad amplitude function is an error", {
  data <- simulated()
  expect_error(
    pgp_fit(data$y, data$tree, pgp_model(amplitude = identity)),
    "amplitude",
    class = "evocurve_error_argument"
  )
})

test_that("a kernel of the wrong smoothness does not bias the ancestors", {
  data <- simulated(tips = 1500, points = 60)
  truth <- pgp_model(
    kernel_se(1, 0.15),
    process_ou(0.8),
    specific = 0,
    noise = 0.1,
    amplitude = 1
  )
  y <- pgp_simulate(data$tree, data$x, truth)
  fit <- pgp_fit(y, data$tree)
  best <- pgp_ancestors(pgp_fit(y, data$tree, truth))
  expect_lt(coef(fit)[["mu"]], 0.6)
  expect_output(print(fit), "broad\\s+shape")
  expect_lt(
    mean((pgp_ancestors(fit)$mean - best$mean)^2) / mean(best$sd^2),
    0.04
  )
  expect_equal(fitted(fit), predict(fit)$mean)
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
