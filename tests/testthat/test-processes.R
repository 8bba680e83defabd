smooth_case <- function() {
  set.seed(1)
  new_case(
    lineage(c(0, 0.3, 0.5, 1.2, 2)),
    new_spec(process = "se", mu = 0.6),
    nodes = c(1, 2, 3, 5)
  )
}

test_that("a lineage that is smooth in time equals the dense Gaussian", {
  case <- smooth_case()
  rownames(case$y) <- node_names(case$tree)[case$nodes]
  fit <- pgp_fit(as_curves(case$y, case$x), case$tree, case$model)
  expect_close(fit$loglik, dense_loglik(case$tree, case$spec, case$data))
  expected <- dense_predict(case$tree, case$spec, case$data, 1:5, c(0.1, 0.7))
  actual <- predict(fit, 1:5, c(0.1, 0.7))
  expect_close(actual$mean, expected$mean)
  expect_close(actual$sd^2, expected$variance)
})

test_that("its simulations have the model's covariance", {
  case <- smooth_case()
  draws <- engine_simulate(
    case$tree,
    case$model,
    model_values(case$model),
    1:5,
    c(0, 0.3),
    "curve",
    20000L
  )
  sites <- expand.grid(node = 1:5, x = c(0, 0.3))
  expect_close(
    crossprod(matrix(draws, 20000)) / 20000,
    dense_covariance(case$tree, case$spec, sites, sites),
    0.04
  )
})

test_that("it is refused on a branching tree", {
  case <- new_case(ape::rtree(4), smooth_case()$spec)
  expect_error(case_fit(case), "not a", class = "evocurve_error_model")
  expect_error(
    pgp_simulate(case$tree, 1:3, case$model),
    class = "evocurve_error_model"
  )
})
