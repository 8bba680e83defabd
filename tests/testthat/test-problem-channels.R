between_channels <- matrix(
  c(1.5, -0.6, -0.6, 0.7),
  2,
  dimnames = rep(list(c("u", "v")), 2)
)

# The points of a case in two channels, in shuffled order.
channel_case <- function(case, covariance = between_channels) {
  table <- as.data.frame(case$curves)
  case$y <- cbind(u = table$y, v = rnorm(nrow(table)))
  table <- rbind(table, table)
  table$y <- c(case$y)
  table$channel <- rep(c("u", "v"), each = nrow(case$y))
  case$curves <- as_curves(table[order(table$x, table$taxon), ])
  case$model$channels <- covariance
  case
}

test_that("channels equal the dense Gaussian with a Kronecker covariance", {
  set.seed(1)
  for (case in list(new_case(ape::rtree(6), new_spec()), messy_case(2))) {
    case <- channel_case(case)
    gls <- dense_gls(case$tree, case$spec, case$data)
    inverse <- solve(between_channels %x% gls$v)
    design <- diag(2) %x% gls$design
    precision <- crossprod(design, inverse %*% design)
    residual <- c(case$y) -
      design %*% solve(precision, crossprod(design, inverse %*% c(case$y)))
    log_det <- function(m) c(determinant(m)$modulus)
    ml <- -(length(case$y) *
      log(2 * pi) -
      log_det(inverse) +
      sum(residual * (inverse %*% residual))) /
      2
    expect_close(pgp_loglik(case$curves, case$tree, case$model, "ML"), ml)
    fit <- case_fit(case)
    expect_close(
      fit$loglik,
      ml - (log_det(precision) - ncol(design) * log(2 * pi)) / 2
    )

    # With a separable covariance, no channel informs another's mean.
    x <- c(0.15, 0.5)
    actual <- predict(fit, 1:4, x)
    expect_identical(
      colnames(actual$mean),
      c("u:0.15", "u:0.5", "v:0.15", "v:0.5")
    )
    for (k in 1:2) {
      case$data$y <- case$y[, k]
      expected <- dense_predict(case$tree, case$spec, case$data, 1:4, x)
      own <- as.integer(actual$channel) == k
      expect_close(actual$mean[, own], expected$mean)
      expect_close(
        actual$sd[, own]^2,
        between_channels[k, k] * expected$variance
      )
    }
    draws <- pgp_draws(fit, 1, 0.3, n_draws = 20000)$draws[, 1, ]
    expect_close(cor(draws), cov2cor(between_channels), 0.03)
  }
})

test_that("a new reading adds an individual and the noise to each channel", {
  case <- channel_case(messy_case(2))
  x <- c(0.15, 0.5)
  one <- dense_predict(case$tree, case$spec, case$data, 1, x, "observation")
  expected <- between_channels %x% one$covariance
  values <- model_values(case$model)
  for (route in case$routes) {
    engine <- case_engine(case, route)
    bands <- engine_predict(engine, exactly(values), 1L, x, "observation")
    expect_close(bands$sd^2, diag(expected))
    errors <- engine_draw_errors(engine, values, 1L, x, "observation", 20000L)
    expect_close(cov(errors[, 1L, ]), expected, 0.04)
  }
})

test_that("the errors at the points are those of leaving out, in their order", {
  for (case in list(messy_case(2), messy_case(4))) {
    case <- channel_case(case)
    mixture <- exactly(model_values(case$model))
    for (route in case$routes) {
      engine <- case_engine(case, route)
      cells <- point_cells(engine$problem)
      bands <- engine_leave_one_out(engine, mixture)
      errors <- engine_point_errors(engine, mixture)
      known <- bands$sd[cells] < 100
      expect_close(errors$sd[known], bands$sd[cells][known])
      missed <- case$curves$y - bands$mean[cells]
      expect_close(errors$mean[known], missed[known])
    }
  }
})

test_that("their covariance is recovered, and every verb works", {
  set.seed(2)
  tree <- ape::rcoal(40)
  truth <- pgp_model(
    kernel_matern(1, 0.1),
    process_ou(0.3),
    noise = 0.1,
    channels = between_channels
  )
  curves <- pgp_simulate(tree, 0:24 / 24, truth, mean = list(v = -5, u = sin))
  fit <- pgp_fit(curves, tree, pgp_model(amplitude = 1))
  expect_close(fit$problem$channels$covariance, between_channels / 1.1, 0.15)
  expect_equal(attr(logLik(fit), "df"), 5 + 2 * 25 + 2)
  expect_close(coef(fit)[["noise"]], 0.1 * sqrt(1.1), 0.15)

  fit <- pgp_fit(curves, tree)
  loo <- pgp_loo(fit)
  expect_equal(loo$observed, as.matrix(curves))
  expect_close(mean(summary(loo)$coverage), 0.95, 0.03)
  expect_lt(sd(residuals(fit)), 0.15)
  expect_named(
    as.data.frame(pgp_ancestors(fit, band = "simultaneous", x = 0:1)),
    c("node", "label", "x", "channel", "mean", "sd", "lower", "upper")
  )
  expect_true("v.area" %in% summary(pgp_draws(fit, n_draws = 20))$statistic)
  again <- as.matrix(simulate(fit, seed = 1)[[1]])
  expect_close(mean(again[, 26:50]), -5, 0.2)
  copy <- pgp_simulate(
    tree,
    0:24 / 24,
    truth,
    given = curves,
    mean = list(sin, -5)
  )
  expect_lt(sd(as.matrix(copy) - as.matrix(curves)), 0.25)
})

test_that("channels that do not match are refused by name", {
  set.seed(3)
  case <- channel_case(new_case(ape::rtree(5), new_spec()), NULL)
  table <- as.data.frame(case$curves)
  fit <- function(table, model = pgp_model(amplitude = 1)) {
    pgp_fit(table, case$tree, model)
  }
  expect_error(fit(table[-1, ]), "t1", class = "evocurve_error_design")
  expect_error(fit(cbind(table, se = 1)), class = "evocurve_error_design")
  expect_error(
    fit(table, pgp_model(channels = cbind(u = 1))),
    "\"v\"",
    class = "evocurve_error_model"
  )
  table$y[table$channel == "v"] <- 2 * table$y[table$channel == "u"]
  expect_error(fit(table), class = "evocurve_error_constant")
  expect_error(pgp_model(channels = diag(2)), class = "evocurve_error_argument")
})
