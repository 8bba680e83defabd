# Node 67 has the first 16 of 64 tips, and node 97 the last 32.
shift_case <- function(jump = 0, ratio = 1, seed = 1) {
  set.seed(seed)
  tree <- ape::compute.brlen(ape::stree(64, "balanced"), power = 0.5)
  truth <- pgp_model(
    kernel_matern(1, 0.1),
    process_bm(),
    specific = 0.1,
    noise = 0.02,
    rate = ~regime,
    ratios = c(b = ratio)
  )
  y <- as.matrix(pgp_simulate(clade_map(tree, 98), 0:14 / 14, truth))
  y[1:16, 7:8] <- y[1:16, 7:8] + jump
  list(tree = tree, y = y)
}

test_that("the tail on a sphere is a Beta's, and a simulation's", {
  expect_equal(
    sphere_tail(0.5, rep(1, 30), 127),
    pbeta(0.5, 15, 48.5, lower.tail = FALSE, log.p = TRUE),
    tolerance = 1e-3
  )
  set.seed(1)
  weights <- c(1, 0.9, 0.3, 0.1, 0.1)
  squares <- matrix(rnorm(20 * 2e4)^2, 20)
  share <- colSums(weights * squares[1:5, ]) / colSums(squares)
  expect_equal(
    exp(sphere_tail(0.3, weights, 20)),
    mean(share > 0.3),
    tolerance = 0.1
  )
})

test_that("a jump and a fast clade are found, fitted and drawn", {
  case <- shift_case(jump = 4, ratio = 6)
  case$y[c(3, 40), 1:5] <- NA
  fit <- pgp_fit(case$y, case$tree, pgp_model(process = process_bm()))
  shifts <- pgp_shifts(fit)
  table <- as.data.frame(shifts)
  table <- table[order(table$type), ]
  expect_identical(table$node, c(67L, 98L))
  expect_identical(table$type, c("mean", "rate"))
  expect_equal(table$tips, c(16, 16))
  expect_equal(table$size[2], 6, tolerance = 0.35)
  effects <- pgp_effects(shifts$fit)
  error <- (effects$mean - 4 * (col(effects$mean) %in% 7:8)) / effects$sd
  expect_lt(max(abs(error["shift_67", ])), 3.5)
  expect_identical(pgp_rates(shifts$fit)$regime, c("root", "node_98"))
  expect_output(print(shifts), "t1 to t16")
  expect_s3_class(ggplot2::ggplot_build(plot(shifts)), "ggplot_built")
  expect_identical(nrow(pgp_shifts(shifts$fit)$shifts), 0L)
  expect_error(pgp_shifts(shifts$fit, "rate"), class = "evocurve_error_regimes")
})

test_that("a branch that fits as well is named", {
  case <- shift_case()
  case$y[1:32, 7:8] <- case$y[1:32, 7:8] + 6
  shifts <- pgp_shifts(pgp_fit(case$y, case$tree), "mean")
  expect_setequal(c(shifts$shifts$node, shifts$shifts$rivals[[1]]), c(66, 97))
  expect_output(print(shifts), "nearly as well")
})

test_that("without a shift the fit is returned as it was", {
  case <- shift_case()
  fit <- pgp_fit(case$y, case$tree)
  shifts <- pgp_shifts(fit)
  expect_identical(shifts$fit, fit)
  expect_output(print(shifts), "No shift")
  expect_s3_class(ggplot2::ggplot_build(plot(shifts)), "ggplot_built")
  expect_error(pgp_shifts(fit, "jump"), class = "evocurve_error_argument")
  expect_error(
    pgp_shifts(update(fit, tree = NULL)),
    class = "evocurve_error_argument"
  )
})
