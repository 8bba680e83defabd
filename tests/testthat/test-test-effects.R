test_that("a main effect is tested without its interactions", {
  statistics <- lapply(c(~ diet * mass, ~ diet + mass), function(mean) {
    fit <- covariate_fit(covariate_case(mean = mean))
    pgp_test_effects(fit, c("diet", "mass"), n_draws = 1)$statistic
  })
  expect_close(statistics[[1]], statistics[[2]])
})

test_that("a real effect is found, and p-values are even without one", {
  case <- regression_data(slope = 3)
  fit <- pgp_fit(case$y, case$tree, pgp_model(mean = ~ side + mass), case$table)
  expect_identical(pgp_test_effects(fit, "mass", 99)$p_value, 0.01)
  p <- vapply(
    1:30,
    function(seed) {
      case <- regression_data(12, 0, seed)
      fit <- pgp_fit(case$y, case$tree, pgp_model(mean = ~mass), case$table)
      pgp_test_effects(fit, n_draws = 9)$p_value
    },
    0
  )
  expect_lt(abs(mean(p) - 0.55), 3 * sd(1:10 / 10) / sqrt(30))
})

test_that("what cannot be tested is refused", {
  fit <- covariate_fit(covariate_case())
  expect_error(pgp_test_effects(fit, "size"), "diet, log\\(mass\\)")
  expect_error(pgp_test_effects(fit, x = 1), "two numbers")
  expect_error(pgp_test_effects(fit, x = c(50, 60)), "No curve")
  expect_error(pgp_test_effects(fit, channel = "a"), "have none")
  expect_error(pgp_test_effects(fit_for_plot(ape::rcoal(5))), "covariate")
})

test_that("effects are tested on curves with gaps and with individuals", {
  case <- regression_data(12, slope = 5)
  gappy <- as.data.frame(as_curves(replace(case$y, sample(144, 40), NA)))
  twice <- rbind(cbind(gappy, individual = 1), cbind(gappy, individual = 2))
  twice$y <- twice$y + rnorm(nrow(twice), sd = 0.1)
  fits <- list(
    pgp_fit(gappy, case$tree, pgp_model(mean = ~ side + mass), case$table),
    pgp_fit(
      twice,
      case$tree,
      pgp_model(mean = ~ side + mass, mean_basis = "spline"),
      case$table
    )
  )
  for (fit in fits) {
    tests <- pgp_test_effects(fit, n_draws = 19)
    expect_identical(tests$p_value[2], 0.05)
    expect_lt(tests$statistic[1], tests$statistic[2])
  }
})

test_that("the levels of ~ 0 + diet are tested against each other", {
  tests <- lapply(c(~diet, ~ 0 + diet), function(mean) {
    pgp_test_effects(covariate_fit(covariate_case(mean = mean)), n_draws = 1)
  })
  expect_identical(tests[[2]]$df, 2L)
  expect_equal(tests[[2]]$statistic, tests[[1]]$statistic, tolerance = 1e-4)
})

test_that("an effect is found in its own stretch and channel only", {
  case <- regression_data(30, slope = 0)
  other <- regression_data(30, slope = 0, seed = 2)$y
  step <- 3 * (case$x > 0.7)
  curves <- data.frame(
    taxon = rownames(case$y),
    x = rep(case$x, each = 30),
    moved = c(case$y + outer(case$table$side == "left", step)),
    still = c(other)
  )
  curves <- as_curves(curves, y = c("moved", "still"))
  fit <- pgp_fit(curves, case$tree, pgp_model(mean = ~side), case$table)
  test <- pgp_test_effects(fit, n_draws = 99)
  expect_equal(
    unlist(attr(test, "stretches")[c("from", "to")], use.names = FALSE),
    range(case$x[step > 0])
  )
  expect_s3_class(ggplot2::ggplot_build(plot(test)), "ggplot_built")
  p_value <- function(...) pgp_test_effects(fit, n_draws = 99, ...)$p_value
  expect_identical(p_value(x = c(0.8, 1), channel = "moved"), 0.01)
  expect_gt(p_value(x = c(0, 0.7)), 0.05)
  expect_gt(p_value(channel = "still"), 0.05)
})

test_that("stretches are the smallest clear windows, joined where they touch", {
  windows <- data.frame(
    term = "a",
    first = c(1, 1, 3, 7, 9),
    last = c(9, 2, 4, 7, 9),
    p_value = c(0.001, 0.01, 0.02, 0.04, 0.3)
  )
  windows[c("from", "to")] <- 10 * windows[c("first", "last")]
  tests <- structure(data.frame(term = c("a", "b")), windows = windows)
  expect_identical(with_stretches(tests, 0.05)$where, c("10 to 40; 70", ""))
  expect_identical(with_stretches(tests, 0.005)$where, c("10 to 90", ""))
})
