test_that("the statistic is the dense Wald statistic, averaged over x", {
  case <- covariate_case(mean = ~ mass + diet, tips = 16L)
  case$table$diet <- rep_len(letters[1:5], 17)
  case$design <- model.matrix(~ mass + diet, case$table)
  dense <- dense_regression(case)
  wald <- function(columns) {
    mean(vapply(
      1:5,
      function(x) {
        k <- x + 5 * (columns - 1)
        sum(dense$beta[k] * solve(dense$spread[k, k], dense$beta[k]))
      },
      0
    )) /
      length(columns)
  }
  tests <- pgp_test_effects(covariate_fit(case), n_draws = 1)
  expect_identical(tests$term, c("mass", "diet"))
  expect_identical(tests$df, c(1L, 4L))
  expect_close(tests$statistic, c(wald(2), wald(3:6)))
})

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
  fit <- covariate_fit(covariate_case(mean = ~ 0 + diet))
  expect_error(pgp_test_effects(fit), "intercept")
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
