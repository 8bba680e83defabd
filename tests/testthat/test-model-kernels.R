# A kernel's constructor, and its correlation at a distance, for lambda = 0.3.
kernel_contracts <- function() {
  matern <- function(nu) {
    function(d) {
      t <- pmax(sqrt(2 * nu) * d / 0.3, 1e-300^(1 / 3))
      2^(1 - nu) / gamma(nu) * t^nu * besselK(t, nu)
    }
  }
  with <- function(make, ...) function(sigma, lambda) make(sigma, lambda, ...)
  list(
    list(kernel_se, function(d) exp(-d^2 / 0.18)),
    list(with(kernel_matern, nu = 0.5), matern(0.5)),
    list(kernel_matern, matern(1.5)),
    list(with(kernel_matern, nu = 2.5), matern(2.5)),
    list(with(kernel_periodic, period = 0.8), function(d) {
      exp((cos(2 * pi * d / 0.8) - 1) / (2 * pi * 0.3 / 0.8)^2)
    }),
    list(with(kernel_periodic, period = 2, nu = 1.5), function(d) {
      matern(1.5)(Mod(exp(1i * pi * d) - 1) / pi)
    })
  )
}

test_that("every kernel keeps the contract", {
  set.seed(1)
  x <- c(0, 0.1, 0.35, 0.8, 0.95, 1.9)
  y <- rbind(A = rnorm(6))
  for (contract in kernel_contracts()) {
    make <- contract[[1]]
    model <- function(lambda) {
      pgp_model(make(1.3, lambda), noise = 0.2, amplitude = 1, mean = ~0)
    }
    covariance <- function(a, b) 1.69 * contract[[2]](abs(outer(a, b, "-")))
    v <- covariance(x, x) + diag(0.04, 6)
    fit <- pgp_fit(as_curves(y, x), NULL, model(0.3))
    expect_close(
      -2 * fit$loglik,
      c(determinant(2 * pi * v)$modulus + y %*% solve(v, t(y)))
    )

    new <- c(-0.4, 0.5, 2.5)
    weights <- solve(v, covariance(x, new))
    prediction <- predict(fit, x = new)
    expect_close(prediction$mean, y %*% weights)
    expect_close(prediction$sd^2, 1.69 - colSums(weights * covariance(x, new)))

    score <- engine_score(local_engine(fit_to_problem(fit)), fit$values, "ML")
    ends <- vapply(
      0.3 * exp(c(-1e-5, 1e-5)),
      function(lambda) {
        pgp_loglik(fit$curves, NULL, model(lambda))
      },
      0
    )
    expect_close(
      score$gradient[names(engine_defaults) == "lambda"],
      diff(ends) / 2e-5,
      1e-6
    )

    draws <- pgp_simulate(NULL, x, model(0.3), nodes = 5000)
    expect_close(cov(as.matrix(draws)), v, 0.08)
    free <- pgp_fit(draws, NULL, pgp_model(make(NULL, NULL), amplitude = 1))
    expect_close(coef(free)[1:2] / c(1.3, 0.3), c(1, 1), 0.06)

    expect_output(print(make(NULL, 2)), "sigma estimated, lambda = 2")
    expect_error(make(-1, 1), "sigma", class = "evocurve_error_argument")
  }
})

test_that("a periodic kernel finds a length scale far below the spacing of x", {
  set.seed(1)
  x <- 37 * 0:35
  truth <- pgp_model(kernel_periodic(1, 2, 36), noise = 0.1)
  curves <- pgp_simulate(NULL, x, truth, nodes = 40)
  fit <- pgp_fit(curves, NULL, pgp_model(kernel_periodic(period = 36)))
  expect_equal(coef(fit)[["lambda"]], 2, tolerance = 0.05)
})

test_that("a periodic kernel needs its period", {
  expect_error(kernel_periodic(), "period", class = "evocurve_error_argument")
  expect_error(kernel_periodic(period = 0), "period")
  expect_error(kernel_periodic(period = 1, nu = 2), "nu")
})

test_that("a periodic fit predicts the same a period apart", {
  case <- simulated(12, 10)
  y <- case$y * rep(1:10, each = 12)
  fit <- pgp_fit(y, case$tree, pgp_model(kernel_periodic(period = 10 / 9)))
  x <- c(0, 0.3, 1.05)
  here <- predict(fit, 14, x)
  there <- predict(fit, 14, x + c(1, -1, 2) * 10 / 9)
  expect_close(there$mean, here$mean, 1e-6)
  expect_close(there$sd, here$sd, 1e-6)
})
