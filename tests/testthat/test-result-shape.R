set.seed(1)
case <- thermal_case(12, noise = 0.15)

test_that("no estimate, band or draw breaks its shape", {
  growth <- t(apply(case$truth, 1, cumsum)) + rnorm(132, sd = 0.5)
  sets <- list(peaked = case$y, increasing = growth, decreasing = -growth)
  for (shape in names(sets)) {
    model <- pgp_model(mean = ~group, shape = shape)
    fit <- pgp_fit(sets[[shape]], case$tree, model, data = case$data)
    expect_output(print(fit), paste("Shape:", shape))
    for (x in list(NULL, seq(5, 45, 0.7))) {
      bands <- predict(fit, 1:23, x)
      expect_true(has_shape(with(bands, rbind(mean, lower, upper)), shape))
      expect_true(all(bands$lower <= bands$mean & bands$mean <= bands$upper))
      draws <- pgp_draws(fit, c(1, 13), x, n_draws = 20)$draws
      expect_true(has_shape(matrix(draws, 40), shape))
    }
    expect_true(has_shape(pgp_groups(fit, "group")$mean[1:2, ], shape))
    expect_equal(pgp_groups(fit, "group", x = c(11, 30))$x, c(11, 30))
    expect_true(has_shape(pgp_loo(fit)$mean, shape))
    expect_true(has_shape(fitted(fit), shape))
    free <- pgp_draws(fit, 1:12, x, n_draws = 5, scale = "link")$draws
    expect_false(has_shape(matrix(free, 60), shape))
  }
})

test_that("a shape holds under a family and on a sample of trees", {
  model <- pgp_model(family = "positive", shape = "peaked")
  trees <- c(case$tree, ape::compute.brlen(case$tree))
  fits <- pgp_fit(case$truth * exp(rnorm(132, sd = 0.4)), trees, model)
  bands <- predict(fits)
  expect_true(has_shape(with(bands, rbind(mean, lower, upper)), "peaked"))
  draws <- pgp_draws(fits, n_draws = 20)$draws
  expect_true(has_shape(draws[, 1, ], "peaked"))
  expect_gt(min(draws), 0)
})

test_that("a curve at a few x is part of the whole shaped curve", {
  fit <- pgp_fit(case$y, case$tree, pgp_model(shape = "increasing"))
  whole <- predict(fit, 1:3)$mean
  expect_equal(predict(fit, 1:3, c(37, 16))$mean, whole[, c(10, 3)])
  expect_error(pgp_model(shape = "wavy"), "increasing")
})
