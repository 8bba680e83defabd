test_that("nodes and positions come back in the order asked", {
  case <- random_case(1)
  nodes <- c(max(case$tree$edge), 2, 1, 2)
  x <- c(0.9, -1, 0.1)
  actual <- predict(case_fit(case), nodes, x, level = 0.8)
  expected <- dense_predict(case$tree, case$spec, case$data, nodes, x)
  expect_close(actual$mean, expected$mean)
  expect_close(
    actual$upper,
    expected$mean + qnorm(0.9) * sqrt(expected$variance)
  )
  table <- as.data.frame(actual)
  expect_equal(table$node, rep(nodes, each = 3))
  expect_equal(table$lower[table$x == -1], unname(actual$lower[, 2]))
  expect_output(print(actual), "4 nodes at 3 positions")
})

test_that("a node can be named by the tips that it joins", {
  data <- simulated()
  fit <- pgp_fit(data$y, data$tree)
  tips <- c("t3", "t9")
  expect_equal(
    predict(fit, list(tips))$mean,
    predict(fit, ape::getMRCA(data$tree, tips))$mean
  )
  expect_equal(pgp_ancestors(fit)$node, 31:59)
})

test_that("parameter uncertainty matches a Monte Carlo average", {
  data <- simulated(tips = 40, specific = 0.5, seed = 2)
  fit <- pgp_fit(data$y, data$tree, pgp_model(amplitude = 1))
  plain <- pgp_ancestors(fit, parameter_uncertainty = FALSE)
  spread <- chol(vcov(fit) / tcrossprod(coef(fit)))
  normals <- matrix(rnorm(5 * 100), 5)
  squares <- apply(cbind(normals, -normals), 2, function(z) {
    p <- coef(fit) * exp(drop(z %*% spread))
    model <- pgp_model(
      kernel_matern(p[1], p[2]),
      process_ou(p[3]),
      specific = p[4],
      noise = p[5],
      amplitude = 1
    )
    other <- pgp_ancestors(pgp_fit(data$y, data$tree, model))
    other$sd^2 + (other$mean - plain$mean)^2
  })
  wide <- pgp_ancestors(fit)
  expect_identical(wide$mean, plain$mean)
  expect_gt(mean(wide$sd), mean(plain$sd))
  expect_close(
    c(wide$sd) / sqrt(rowMeans(squares)),
    rep(1, nrow(squares)),
    0.02
  )
})

test_that("default bands cover about 95% of ancestors", {
  covered <- vapply(
    1:60,
    function(seed) {
      data <- simulated(tips = 16, seed = seed)
      bands <- pgp_ancestors(pgp_fit(data$y, data$tree))
      mean(bands$lower < data$ancestors & data$ancestors < bands$upper)
    },
    0
  )
  expect_lt(abs(mean(covered) - 0.95), 0.02)
})

test_that("a simultaneous band holds the whole curve as often as it says", {
  set.seed(1)
  case <- new_case(ape::rtree(5), new_spec(), x = 0:11 / 11)
  band <- predict(case_fit(case), 5:7, band = "simultaneous")
  for (row in 1:3) {
    exact <- dense_predict(case$tree, case$spec, case$data, 4 + row, case$x)
    curves <- c(exact$mean) +
      t(chol(exact$covariance)) %*% matrix(rnorm(12 * 5000), 12)
    inside <- colSums(
      curves < band$lower[row, ] | curves > band$upper[row, ]
    ) ==
      0
    expect_lt(abs(mean(inside) - 0.95), 0.02)
  }
})

test_that("bad requests name their cause", {
  fit <- case_fit(random_case(1))
  expect_error(predict(fit, newdata = 1), "newdata", class = "evocurve_error")
  expect_error(predict(fit, 999), "999", class = "evocurve_error")
  expect_error(predict(fit, x = NA), "`x`", class = "evocurve_error")
  expect_error(predict(fit, level = 95), "level", class = "evocurve_error")
  expect_error(pgp_ancestors(1), "pgp_fit", class = "evocurve_error")
})
