test_that("groups and their differences are those of dense regression", {
  case <- covariate_case()
  groups <- pgp_groups(covariate_fit(case), band = "pointwise")
  dense <- dense_regression(case)
  mass <- mean(case$design[unique(case$data$node), 4])
  rows <- cbind(1, c(0, 1, 0), c(0, 0, 1), mass)
  rows <- rbind(rows, rows[c(2, 3, 3), ] - rows[c(1, 1, 2), ])
  map <- kronecker(rows, diag(length(case$x)))
  table <- as.data.frame(groups)
  expect_close(table$mean, drop(map %*% dense$beta))
  expect_close(table$sd^2, diag(map %*% dense$spread %*% t(map)))
  expect_identical(
    unique(table$group[table$difference]),
    c("fruit - blood", "nectar - blood", "nectar - fruit")
  )
  expect_output(print(groups), "nectar - fruit")
  expect_s3_class(ggplot2::ggplot_build(plot(groups)), "ggplot_built")
})

test_that("draws of groups and effects have the dense joint covariance", {
  case <- covariate_case(mean = ~ 0 + diet)
  fit <- covariate_fit(case)
  dense <- dense_regression(case)
  sd <- sqrt(diag(dense$spread))
  for (means in list(pgp_groups(fit), pgp_effects(fit))) {
    draws <- pgp_draws(means, n_draws = 4000)$draws
    draws <- matrix(aperm(draws, c(1, 3, 2)), 4000)
    expect_lt(max(abs(colMeans(draws) - dense$beta) / sd), 0.06)
    expect_lt(max(abs(cov(draws) - dense$spread) / tcrossprod(sd)), 0.08)
  }
})

test_that("a shift of the peak is measured, on one tree or several", {
  case <- regression_data(24, slope = 0)
  peak <- ifelse(case$table$side == "right", 0.7, 0.4)
  y <- case$y + 30 * exp(-outer(peak, case$x, "-")^2 / 0.1)
  for (tree in list(case$tree, c(case$tree, case$tree))) {
    fit <- pgp_fit(y, tree, pgp_model(mean = ~side), case$table)
    draws <- pgp_draws(pgp_groups(fit), x = 0:100 / 100, n_draws = 200)
    shift <- subset(summary(draws), label == "right - left")[1, ]
    expect_identical(shift$statistic, "peak_position")
    expect_lt(max(abs(c(shift$lower, shift$upper) - 0.3)), 0.05)
  }
})

test_that("nodes are compared draw by draw", {
  draws <- pgp_draws(covariate_fit(covariate_case()), 1:2, n_draws = 51)
  table <- summary(draws, function(x, y) c(first = y[1]), compare = TRUE)
  first <- draws$draws[, , which.min(draws$x)]
  expect_close(table$median[3], median(first[, 2] - first[, 1]))
})

test_that("what makes no groups is refused", {
  fit <- covariate_fit(covariate_case(mean = ~mass))
  expect_error(pgp_groups(fit), "need a factor")
  expect_error(pgp_groups(fit, "diet"), "among mass")
  expect_error(pgp_groups(fit_for_plot(ape::rcoal(5))), "need a factor")
})
