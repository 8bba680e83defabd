test_that("each weight's parameters maximise its dense likelihood", {
  case <- component_case(1)
  fit <- pgp_components(case$y, case$tree)
  expect_equal(unname(rowMeans(fit$basis^2)), rep(1, 3))
  expect_equal(fit$weights %*% fit$basis, sweep(case$y, 2, colMeans(case$y)))
  reml <- function(values) {
    v <- dense_weight_covariance(case$tree, as.list(abs(values)))[1:60, 1:60]
    contrasts <- diff(diag(60))
    dense_log_density(
      contrasts %*% fit$weights[, 1],
      contrasts %*% v %*% t(contrasts)
    )
  }
  found <- unlist(fit$parameters[1, ])
  best <- optim(found * 1.2, reml, control = list(fnscale = -1))
  expect_lt(best$value - reml(found), 0.01)
})

test_that("a component with no heritable part is reported as such", {
  case <- component_case(2, tips = 128L)
  fit <- pgp_components(case$y, case$tree)
  expect_identical(fit$parameters$sigma == 0, c(FALSE, FALSE, TRUE))
  expect_identical(fit$parameters$mu[3], NA_real_)
  expect_equal(
    fit$parameters$specific[3],
    sd(fit$weights[, 3]),
    tolerance = 1e-3
  )
  expect_output(print(fit), "no clear heritable part in component 3")
})

test_that("order and units change nothing, and the generator is left alone", {
  case <- component_case(3, noise = 0.1)
  set.seed(1)
  fit <- pgp_components(case$y, case$tree)
  expect_identical(runif(1), withr::with_seed(1, runif(1)))
  tree <- case$tree
  tree$edge.length <- 1e6 * tree$edge.length
  other <- pgp_components(1e-6 * case$y[60:1, 24:1], tree)
  expect_equal(other$basis, fit$basis, tolerance = 1e-3)
  expect_equal(
    1e6 * pgp_ancestors(other)$mean[, 24:1],
    pgp_ancestors(fit)$mean,
    tolerance = 1e-3
  )
})

test_that("what components cannot take is refused", {
  case <- component_case(4, tips = 12L)
  fit <- function(y = case$y, ...) pgp_components(y, case$tree, ...)
  expect_error(fit(k = 4), "only 3 directions", class = "evocurve_error")
  expect_error(fit(k = 0.5), class = "evocurve_error_argument")
  expect_error(fit(case$y[1:3, ]), class = "evocurve_error_design")
  expect_error(fit(0 * case$y + 1), class = "evocurve_error_constant")
  expect_error(pgp_components(case$y, NULL), class = "evocurve_error")
  expect_error(
    pgp_components(case$y, star_tree(rownames(case$y))),
    "equally related",
    class = "evocurve_error_design"
  )
})
