test_that("the statistic is a dense likelihood ratio", {
  case <- covariate_case(spec = new_spec(process = "bm"))
  loglik <- function(sigma, specific) {
    spec <- case$spec
    spec[c("sigma", "specific")] <- c(sigma, specific)
    dense_regression(case, spec)$REML
  }
  null <- optimize(loglik, c(0.1, 10), sigma = 0, maximum = TRUE, tol = 1e-8)
  height <- max(ape::node.depth.edgelength(case$tree)[case$nodes])
  shares <- c(0.1, 0.4, 0.5, 0.9)
  best <- max(mapply(
    loglik,
    null$maximum * sqrt(shares / height),
    null$maximum * sqrt(1 - shares)
  ))
  fit <- pgp_fit(
    case$curves,
    case$tree,
    case$model,
    case$table,
    control = pgp_control(tolerance = 1e-12)
  )
  expect_equal(
    pgp_test_signal(fit, 1)$statistic,
    2 * (best - null$objective),
    tolerance = 1e-4
  )
})

test_that("signal is found, and p-values are even without it", {
  case <- simulated(24, 12)
  fit <- pgp_fit(case$y, case$tree)
  expect_identical(pgp_test_signal(fit, 99)$p_value, 0.01)
  p <- replicate(30, {
    rownames(case$y) <- sample(rownames(case$y))
    pgp_test_signal(pgp_fit(case$y, case$tree, case$model), 9)$p_value
  })
  expect_lt(abs(mean(p) - 0.55), 3 * sd(1:10 / 10) / sqrt(30))
})

test_that("a star shows no signal, and a missing or fitted tree is refused", {
  case <- simulated(8, 6)
  star <- star_tree(case$tree$tip.label)
  expect_identical(pgp_test_signal(pgp_fit(case$y, star), 99)$p_value, 1)
  expect_error(pgp_test_signal(pgp_fit(case$y, NULL)), "tree = NULL")
  fit <- pgp_fit(case$y, case$tree, case$model, branches = "clock")
  expect_error(pgp_test_signal(fit), "estimated from")
})
