test_that("a fit at the Brownian limit simulates curves like its data", {
  set.seed(4)
  tree <- ape::rcoal(12)
  truth <- pgp_model(kernel_matern(1, 3), process_bm(), noise = 0.1)
  curves <- pgp_simulate(tree, 1:10, truth)
  for (basis in c("pointwise", "spline")) {
    held <- pgp_model(
      kernel_matern(100, 3),
      process_ou(2e4),
      specific = 0,
      noise = 0.1,
      amplitude = 1,
      mean_basis = basis
    )
    given <- pgp_fit(curves, tree, held)
    loose <- replace(given, "estimated", "mu")
    raw <- simulate(given, 3, seed = 1)
    centred <- simulate(loose, 3, seed = 1)
    if (basis == "pointwise") {
      expect_equal(
        vapply(centred, pgp_loglik, 0, tree, held),
        vapply(raw, pgp_loglik, 0, tree, held)
      )
    }
    average <- function(curves) colMeans(as.matrix(curves))
    expect_lt(max(abs(sapply(centred, average) - average(curves))), 0.25)
    spread <- function(curves) scale(as.matrix(curves), scale = FALSE)[, ]
    expect_equal(lapply(centred, spread), lapply(raw, spread))
  }
})

test_that("simulations carry their seed, as those of lm() do", {
  data <- simulated(tips = 8)
  fit <- pgp_fit(data$y, data$tree)
  expected <- attr(simulate(lm(mpg ~ 1, mtcars), seed = 3), "seed")
  pooled <- update(fit, tree = c(data$tree, data$tree))
  for (result in list(fit, pooled)) {
    expect_identical(attr(simulate(result, seed = 3), "seed"), expected)
    first <- simulate(result, 2)
    assign(".Random.seed", attr(first, "seed"), globalenv())
    expect_identical(simulate(result, 2), first)
  }
  expect_lt(length(capture.output(first)), 20)
})
