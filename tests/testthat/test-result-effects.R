test_that("effect curves equal generalised least squares", {
  for (seed in 1:2) {
    case <- covariate_case(seed, c(~ diet + log(mass), ~ 0 + diet)[[seed]])
    dense <- dense_regression(case)
    for (route in case$routes) {
      effects <- pgp_effects(covariate_fit(case, route = route), level = 0.8)
      expect_identical(rownames(effects$mean), colnames(case$design))
      table <- as.data.frame(effects)
      expect_close(table$mean, dense$beta)
      expect_close(table$sd^2, diag(dense$spread))
      expect_close(table$upper, dense$beta + qnorm(0.9) * table$sd)
    }
  }
  expect_identical(effects$term, rep("diet", 3))
  expect_output(print(effects), "3 effect curves at 5 positions")
})

test_that("with independent curves they are those of lm() at each x", {
  case <- regression_data()
  model <- pgp_model(mean = ~ mass * side, mean_basis = "pointwise")
  fit <- pgp_fit(case$y, NULL, model, case$table)
  expect_close(
    pgp_effects(fit)$mean,
    coef(lm(case$y ~ mass * side, case$table))
  )
})

test_that("a simultaneous band holds the whole effect curve", {
  case <- covariate_case()
  fit <- covariate_fit(case)
  reach <- mean(replicate(10, {
    effects <- pgp_effects(fit, band = "simultaneous")
    ((effects$upper - effects$mean) / effects$sd)[4, 1]
  }))
  correlation <- cov2cor(dense_regression(case)$spread[16:20, 16:20])
  errors <- matrix(rnorm(1e5), ncol = 5) %*% chol(correlation)
  expect_lt(abs(mean(apply(abs(errors), 1, max) < reach) - 0.95), 0.01)
})

test_that("a plain mean is one effect, and a zero mean has none", {
  tree <- ape::rcoal(6)
  expect_identical(pgp_effects(fit_for_plot(tree))$term, "(Intercept)")
  expect_error(pgp_effects(fit_for_plot(tree, mean = ~0)), "no effect curve")
})

test_that("at the Brownian limit the baseline is that of Brownian motion", {
  set.seed(3)
  tree <- ape::rcoal(15)
  truth <- pgp_model(kernel_matern(1, 3), process_bm(), noise = 0.1)
  curves <- pgp_simulate(tree, 1:8, truth)
  data <- data.frame(taxon = tree$tip.label, side = gl(2, 1, 15), mass = 1:15)
  for (mean in c(~ side + mass, ~ 0 + mass + side)) {
    fit <- function(sigma, process) {
      kernel <- kernel_matern(sigma, 3)
      model <- pgp_model(kernel, process, 0, NULL, 0.1, 1, mean)
      pgp_fit(curves, tree, model, data)
    }
    loose <- replace(fit(1000, process_ou(2e6)), "estimated", "mu")
    effects <- pgp_effects(loose)
    parts <- c("mean", "sd")
    expect_equal(
      effects[parts],
      pgp_effects(fit(1, process_bm()))[parts],
      tolerance = 1e-4
    )
    expect_output(print(effects), "root's curve")
    whole <- pgp_effects(loose, band = "simultaneous")
    expect_true(all(whole$upper > effects$upper))
  }
})

test_that("bands of an effect hold their level with few taxa", {
  set.seed(1)
  truth <- pgp_model(kernel_matern(1, 0.15, 5 / 2), process_ou(1), noise = 0.1)
  covered <- replicate(60, {
    tree <- ape::rcoal(10)
    data <- data.frame(mass = ape::rTraitCont(tree), size = rnorm(10))
    curves <- pgp_simulate(tree, 0:15 / 15, truth)
    fit <- pgp_fit(curves, tree, pgp_model(mean = ~ mass + size), data)
    with(pgp_effects(fit), mean(lower[-1, ] < 0 & upper[-1, ] > 0))
  })
  expect_lt(abs(mean(covered) - 0.95), 0.025)
})

test_that("a root that the estimate has forgotten is not the baseline", {
  set.seed(20)
  tree <- ape::rtree(25)
  truth <- pgp_model(kernel_matern(1, 3), process_ou(1), 0.7, noise = 0.1)
  fit <- pgp_fit(pgp_simulate(tree, 1:4, truth), tree)
  expect_true(has_loose_root(fit, parameter_mixture(fit)))
  expect_lt(coef(fit)[["mu"]], fit$problem$height)
  effects <- pgp_effects(fit)
  plain <- pgp_effects(fit, parameter_uncertainty = FALSE)
  expect_false(effects$root)
  expect_equal(effects$mean, plain$mean)
  expect_true(all(effects$sd > plain$sd))
  expect_true(all(effects$sd < predict(fit, 26, type = "heritable")$sd))
})
