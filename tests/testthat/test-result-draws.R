test_that("draws have the bands' mean and spread, rescaling included", {
  data <- simulated()
  fit <- pgp_fit(data$y * rep(exp(data$x), each = 30), data$tree)
  x <- c(0.5, 0.03, 1.1)
  bands <- predict(fit, c(31, 2, 31), x)
  draws <- pgp_draws(fit, c(31, 2, 31), x, n_draws = 10000)$draws
  expect_lt(max(abs(colMeans(draws) - bands$mean) / bands$sd), 0.04)
  expect_close(apply(draws, 2:3, sd) / bands$sd, rep(1, 9), 0.03)
  expect_identical(draws[, 1, ], draws[, 3, ])
})

test_that("the interval for an area is the exact Gaussian one", {
  set.seed(1)
  case <- new_case(ape::rtree(5), new_spec(), x = 0:4 / 4)
  exact <- dense_predict(case$tree, case$spec, case$data, 6, case$x)
  weights <- c(1, 2, 2, 2, 1) / 8
  sd <- sqrt(sum(weights * exact$covariance %*% weights))
  draws <- pgp_draws(case_fit(case), n_draws = 4000)
  table <- summary(draws)
  expect_equal(table$statistic, c("peak_position", "peak_height", "area"))
  limits <- unlist(table[3, c("lower", "upper")])
  expect_lt(
    max(abs((limits - sum(weights * exact$mean)) / sd - c(-1.96, 1.96))),
    0.15
  )
  expect_equal(
    summary(draws, function(x, y) c(first = y[1]))$median,
    median(draws$draws[, 1, 1])
  )
})

test_that("a peak between coarse positions has an interval that holds it", {
  set.seed(1)
  tree <- ape::rcoal(20)
  x <- seq(10, 40, by = 5)
  truth <- pgp_model(kernel_se(0.02, 15), process_ou(1), noise = 0.005)
  hump <- function(x) exp(-((x - 26.5) / 12)^2)
  fit <- pgp_fit(pgp_simulate(tree, x, truth, mean = hump), tree)
  peak <- summary(pgp_draws(fit))[1, ]
  expect_true(peak$lower < 26.5 && 26.5 < peak$upper)
  expect_lt(peak$upper - peak$lower, 2)
})

test_that("draws follow the seed, and too many are refused", {
  fit <- case_fit(random_case(1))
  draw <- function() withr::with_seed(1, pgp_draws(fit, n_draws = 3))
  expect_identical(draw(), draw())
  expect_output(print(draw()), "3 joint draws of 1 node")
  expect_error(pgp_draws(fit, n_draws = 1e9), class = "evocurve_error_size")
})

test_that("draws far down a comb have the dense joint covariance", {
  set.seed(2)
  tree <- ape::compute.brlen(ape::stree(12, "left"))
  case <- new_case(tree, new_spec(), x = 0:2 / 2)
  nodes <- c(12, 9, 16, 2)
  exact <- dense_predict(case$tree, case$spec, case$data, nodes, case$x)
  draws <- pgp_draws(case_fit(case), nodes, n_draws = 20000)$draws
  sd <- sqrt(diag(exact$covariance))
  error <- (cov(matrix(draws, 20000)) - exact$covariance) / outer(sd, sd)
  expect_lt(max(abs(error)), 0.04)
})

test_that("draws that are not joint are still right at each node", {
  set.seed(3)
  case <- new_case(ape::rtree(5), new_spec())
  fit <- case_fit(case, "tree")
  engine <- local_engine(fit_to_problem(fit))
  nodes <- c(2, 7)
  for (x in list(case$x, c(0.1, 0.55, 1.2))) {
    errors <- engine_draw_errors(
      engine,
      fit$values,
      nodes,
      x,
      "curve",
      20000L,
      FALSE
    )
    for (k in 1:2) {
      exact <- dense_predict(case$tree, case$spec, case$data, nodes[k], x)
      sd <- sqrt(diag(exact$covariance))
      error <- (cov(errors[, k, ]) - exact$covariance) / outer(sd, sd)
      expect_lt(max(abs(error)), 0.04)
    }
  }
})
