test_that("slices and profiles equal those of the dense likelihood", {
  case <- four_tips(x = 0:15)
  fit <- clock_fit(case)
  at <- coef(fit)
  for (name in c("sigma", "lambda", "age_5")) {
    moved <- replace(at, name, 1.05 * at[[name]])
    expect_close(
      profile(fit, type = "slice", at = moved[name])$loglik,
      dense_clock(case, moved)
    )
    others <- names(at) != name
    best <- optim(
      at[others],
      function(rest) -dense_clock(case, replace(moved, others, rest)),
      method = "BFGS",
      control = list(parscale = at[others] / 10)
    )
    expect_lt(abs(profile(fit, at = moved[name])$loglik + best$value), 1e-3)
  }
})

test_that("a slice stops at a constraint, and a profile moves it aside", {
  fit <- clock_fit(
    four_tips(x = 0:15),
    tree = ape::read.tree(text = "(((A,C),B),D);")
  )
  at <- coef(fit)
  expect_equal(max(profile(fit, "age_7", "slice")$value), at[["age_6"]])
  traced <- profile(fit, "age_7", points = 4)
  expect_gt(max(traced$value), at[["age_6"]])
  expect_lt(max(traced$loglik), fit$loglik + 1e-4)
  expect_error(
    profile(fit, at = list(age_7 = -1)),
    class = "evocurve_error_argument"
  )
  expect_error(profile(fit, "mu"), class = "evocurve_error_argument")
})
