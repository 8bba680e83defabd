test_that("the mean is pointwise only where taxa share their x", {
  data <- simulated(12, 10)
  basis_of <- function(curves, ...) {
    new_problem(curves, data$tree, pgp_model(amplitude = 1, ...))$mean_basis
  }
  expect_identical(basis_of(data$y), "pointwise")
  expect_identical(basis_of(data$y, mean_basis = "spline"), "spline")
  long <- as.data.frame(as_curves(data$y))
  long$x <- long$x + runif(nrow(long), 0, 0.1)
  expect_identical(basis_of(long), "spline")
  expect_error(
    basis_of(long, mean_basis = "pointwise"),
    "spline",
    class = "evocurve_error_design"
  )
})

test_that("a level that is not measured at some x gets a spline", {
  data <- simulated(12, 10)
  data$y[1:6, 4] <- NA
  diet <- data.frame(taxon = rownames(data$y), diet = gl(2, 6))
  fit <- function(...) {
    model <- pgp_model(amplitude = 1, mean = ~diet, ...)
    pgp_fit(data$y, data$tree, model, diet)
  }
  expect_identical(fit()$problem$mean_basis, "spline")
  expect_error(
    fit(mean_basis = "pointwise"),
    "x = 0.33",
    class = "evocurve_error_design"
  )
})

test_that("routes agree when the mean has several terms", {
  data <- simulated(12, 6)
  data$y[c(3, 20, 41)] <- NA
  mass <- data.frame(taxon = rownames(data$y), mass = rnorm(12, 100))
  model <- pgp_model(
    kernel_matern(1, 0.3),
    process_bm(),
    specific = 0,
    noise = 0.2,
    amplitude = 1,
    mean = ~mass
  )
  seen <- which(!is.na(data$y))
  points <- data.frame(node = row(data$y)[seen], x = data$x[col(data$y)[seen]])
  spec <- new_spec(
    process = "bm",
    sigma = 1,
    lambda = 0.3,
    specific = 0,
    amplitude = function(x) 1 + 0 * x
  )
  v <- dense_covariance(data$tree, spec, points, points) +
    diag(0.04, length(seen))
  design <- (diag(6) %x% cbind(1, mass$mass))[seen, ]
  gls <- lm.fit(
    forwardsolve(t(chol(v)), design),
    forwardsolve(t(chol(v)), data$y[seen])
  )
  expected <- -(gls$df.residual *
    log(2 * pi) +
    c(determinant(v)$modulus) +
    sum(gls$residuals^2)) /
    2 -
    sum(log(abs(diag(gls$qr$qr))))
  for (route in c("dense", "blocks")) {
    fit <- pgp_fit(
      as_curves(data$y, data$x),
      data$tree,
      model,
      mass,
      control = pgp_control(route = route)
    )
    expect_close(fit$loglik, expected)
    expect_close(pgp_effects(fit)$mean, unname(gls$coefficients))
  }
})

test_that("the mean of a closed curve runs round the loop", {
  data <- simulated(8, 10)
  curves <- as_curves(data$y, x = 0:9)
  for (basis in c("pointwise", "spline")) {
    fit <- pgp_fit(
      curves,
      data$tree,
      pgp_model(kernel_periodic(period = 10), mean_basis = basis)
    )
    mean <- predict(fit, 1, c(0, 10 - 1e-7, 2.5, -7.5))$mean
    expect_close(mean[c(2, 4)], mean[c(1, 3)], 1e-5)
  }
  splines <- engine_basis_matrix(fit$problem$basis, runif(20, -10, 20))
  expect_close(rowSums(splines), rep(1, 20))
})
