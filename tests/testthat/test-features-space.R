set.seed(1)
case <- thermal_case(20, noise = 0.005)
fit <- pgp_fit(case$y, case$tree)
widths <- proportions(c(1, rep(2, 9), 1))

test_that("the axes are the principal components of the true curves", {
  space <- pgp_space(fit)
  peer <- prcomp(t(t(case$truth) * sqrt(widths)))
  signs <- sign(colSums(space$score[1:20, ] * peer$x[, 1:2]))
  scores <- t(t(peer$x[, 1:2]) * signs)
  expect_equal(c(space$score[1:20, ]), c(scores), tolerance = 0.05)
  expect_equal(space$share, proportions(peer$sdev^2)[1:2], tolerance = 0.02)
  inside <- space$lower[1:20, ] < scores & scores < space$upper[1:20, ]
  expect_gt(mean(inside), 0.8)
  table <- as.data.frame(space)
  expect_named(table, c("node", "label", "axis", "score", "lower", "upper"))
  expect_equal(nrow(table), 2 * 39)
  expect_output(print(space), "39 nodes on 2 axes")
  expect_equal(nrow(drawn(plot(space), "GeomSegment")), 38)
  groups <- setNames(case$data$group, case$tree$tip.label)
  expect_draws_silently(plot(space, labels = TRUE, groups = groups))
  expect_draws_silently(plot(space, type = "axes"))
  expect_error(pgp_space(fit, axes = 12), "at most 11")
})

test_that("curves that differ in one way give that part the variation", {
  for (part in 1:3) {
    b <- outer(scale(case$optimum)[, 1], 1:3 == part)
    u <- outer(-25 - 1.5 * b[, 2], case$x, "+") / (6 * exp(0.15 * b[, 3]))
    y <- exp(0.3 * b[, 1] - u^2 / 2) + rnorm(220, sd = 0.005)
    found <- pgp_variation(pgp_fit(as_curves(y, case$x), case$tree), 0.9, 20)
    expect_gt(found$share[part], 0.8)
    expect_equal(sum(found$share), 1)
  }
  expect_output(print(found), "with 90% intervals:.*height")
  expect_equal(found$part, c("height", "position", "width", "other"))
  expect_draws_silently(plot(found))
})

test_that("the disparity of the tips is that of their true curves", {
  disparity <- function(rows) sum(widths * apply(case$truth[rows, ], 2, var))
  timed <- pgp_disparity(fit, n_draws = 20)
  expect_equal(timed$disparity[nrow(timed)], disparity(1:20), tolerance = 0.02)
  ages <- ape::branching.times(case$tree)
  expect_equal(timed$n, sapply(timed$time, \(time) 1 + sum(ages > 1 - time)))
  groups <- pgp_disparity(fit, "group", case$data, n_draws = 20)
  truths <- tapply(1:20, case$data$group, disparity)
  expect_equal(groups$disparity, as.vector(truths), tolerance = 0.03)
  expect_output(print(groups), "with 95% intervals:.*expected")
  expect_draws_silently(plot(timed))
  expect_draws_silently(plot(groups))
  expect_error(pgp_disparity(fit, "diet", case$data), "no column")
})

test_that("the expected disparity is that of curves simulated from the fit", {
  known <- fit_for_plot(case$tree, x = 0:10 / 10)
  all <- setNames(rep("all", 20), case$tree$tip.label)
  found <- pgp_disparity(known, all, level = 0.8, n_draws = 2000)
  correlation <- exp(-ape::cophenetic.phylo(case$tree)) + 0.01 * diag(20)
  along <- dense_correlation("1.5", abs(outer(0:10, 0:10, "-")) / 3)
  simulated <- replicate(2000, {
    y <- crossprod(chol(correlation), matrix(rnorm(220), 20)) %*% chol(along)
    sum(widths * colSums(scale(y, scale = FALSE)^2)) / 19
  })
  expect_equal(
    unlist(found[c("expected", "expected_lower", "expected_upper")]),
    quantile(simulated, c(0.5, 0.1, 0.9)),
    tolerance = 0.1,
    ignore_attr = TRUE
  )
})
