case <- tree_sample()
sample <- pgp_fit(case$curves, case$trees, case$model)

test_that("draws have the moments of the mixture of trees with each clade", {
  set.seed(1)
  clades <- list(c("A", "B"), c("D", "E"), LETTERS[1:6])
  nodes <- vapply(clades, ape::getMRCA, 0L, phy = sample$tree)
  draws <- pgp_draws(sample, c(nodes, nodes[1]), 0.5, n_draws = 2e4)$draws
  expect_identical(draws[, 4, ], draws[, 1, ])
  for (row in 1:3) {
    fits <- sample$fits[if (row == 1) 1:2 else 1:3]
    each <- lapply(fits, predict, clades[row], 0.5)
    means <- vapply(each, `[[`, 0, "mean")
    variance <- mean(vapply(each, `[[`, 0, "sd")^2 + (means - mean(means))^2)
    expect_lt(abs(mean(draws[, row, ]) - mean(means)), 0.03 * sqrt(variance))
    expect_equal(var(draws[, row, ]), variance, tolerance = 0.04)
  }
})

test_that("draws are joint over the nodes", {
  set.seed(1)
  same <- pgp_fit(case$curves, case$trees[c(1, 1)], case$model)
  correlation <- function(fit) {
    cor(pgp_draws(fit, 7:9, 0.5, n_draws = 1e4)$draws[, , 1])
  }
  expected <- correlation(same$fits[[1]])
  expect_gt(expected[1, 2], 0.3)
  expect_lt(max(abs(correlation(same) - expected)), 0.04)
})

test_that("members are drawn by weight, and nodes share one where they can", {
  set.seed(1)
  present <- rbind(c(TRUE, TRUE, TRUE), c(TRUE, FALSE, TRUE))
  source <- drawn_members(c(0.1, 0.6, 0.3), present, 2e4)
  expect_equal(tabulate(source[, 1]) / 2e4, c(0.1, 0.6, 0.3), tolerance = 0.03)
  expect_equal(tabulate(source[, 2]) / 2e4, c(0.25, 0, 0.75), tolerance = 0.03)
  expect_true(all(source[, 1] == source[, 2] | source[, 1] == 2))
})

test_that("a posterior of trees draws what it predicts", {
  fit <- small_fit(pgp_model(amplitude = 1), branches = "clock")
  posterior <- short_mcmc(fit, sample_tree = TRUE)
  set.seed(1)
  draws <- pgp_draws(posterior, 9:10, 0.5, n_draws = 1e4)$draws[, , 1]
  bands <- predict(posterior, 9:10, 0.5)
  expect_lt(max(abs(colMeans(draws) - bands$mean) / bands$sd), 0.04)
  expect_equal(apply(draws, 2, sd), bands$sd[, 1], tolerance = 0.04)
})

test_that("simulated curves come from every tree, and follow the seed", {
  sets <- simulate(sample, 1500, seed = 1)
  apart <- vapply(sets, function(set) diff(as.matrix(set)[c("A", "B"), 1]), 0)
  # The paths from A to B have lengths 2, 0.4 and 4.
  expect_equal(var(apart), 6.4 / 3 + 2 * 0.1^2, tolerance = 0.12)
  expect_identical(simulate(sample, 2, seed = 3), simulate(sample, 2, seed = 3))
})

test_that("a test on a sample of trees averages those on its trees", {
  data <- data.frame(taxon = LETTERS[1:6], mass = c(3, 1, 4, 1, 5, 9))
  model <- pgp_model(process = process_bm(), mean = ~mass, amplitude = 1)
  fit <- pgp_fit(case$curves, case$trees, model, data)
  for (test in list(pgp_test_signal, pgp_test_effects)) {
    set.seed(1)
    each <- do.call(rbind, lapply(fit$fits, test, n_draws = 99))
    pooled <- test(fit, n_draws = 99)
    expect_equal(pooled$statistic, mean(each$statistic))
    expect_lt(abs(pooled$p_value - mean(each$p_value)), 0.15)
    expect_named(pooled, names(each))
  }
})

test_that("a posterior's test is that of its fit", {
  fit <- small_fit(pgp_model(amplitude = 1))
  test <- function(result) withr::with_seed(1, pgp_test_signal(result, 19))
  expect_equal(test(short_mcmc(fit)), test(fit))
})
