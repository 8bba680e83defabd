test_that("every family's probabilities of the counts add up to one", {
  counts <- list(y = 0:6, trials = rep(6, 7L))
  families <- list(
    list(name = "gaussian"),
    list(name = "binomial"),
    list(name = "positive", power = 0.3, shift = 0, unit = 0.4)
  )
  for (family in families) {
    mean <- rep(0.3, 7L)
    points <- held_out_points(family, counts, mean, 3 * mean, 0.95, "binomial")
    expect_equal(sum(exp(points$density)), 1, tolerance = 1e-6)
  }
})

test_that("a positive curve's density and its zero add up to one", {
  family <- list(name = "positive", power = 0.5, shift = 0.2, unit = 3)
  density <- function(y) {
    mean <- 0 * y
    exp(held_out_points(family, list(y = y), mean, mean + 1, 0.95)$density)
  }
  total <- density(0) + integrate(density, 0, Inf)$value
  expect_equal(total, 1, tolerance = 1e-5)
})

test_that("leaving out scores a count as a fit without its taxon does", {
  case <- family_case("binomial", tips = 6L)
  model <- pgp_model(
    kernel_matern(1, 0.4),
    process_ou(1),
    specific = 0,
    noise = 0.2,
    amplitude = 1,
    family = "binomial"
  )
  fit_to <- function(curves) pgp_fit(curves, case$tree, model)
  expect_equal(
    unlist(summary(pgp_loo(fit_to(case$curves)))[2L, c("rmse", "score")]),
    held_out_score(case$curves, fit_to, list(2L))[c("rmse", "score")],
    tolerance = 0.02
  )
})

test_that("pgp_compare() puts the true family first", {
  for (family in c("positive", "poisson")) {
    case <- family_case(family, tips = 24L)
    models <- list(gaussian = pgp_model(), own = case$model)
    table <- pgp_compare(case$curves, case$tree, models, folds = 3L)
    expect_identical(table$model, c("own", "gaussian"))
    expect_identical(table$delta_AIC, c(NA, 0))
  }
})
