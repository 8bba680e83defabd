test_that("the average does not follow the one taxon that reaches an x", {
  set.seed(1)
  tree <- ape::rcoal(12)
  y <- outer(rnorm(12, sd = 0.2), 1:8, "+") + rnorm(96, sd = 0.02)
  dimnames(y) <- list(tree$tip.label, 1:8)
  y[1, ] <- y[1, ] + 1
  y[-1, 8] <- NA
  fit <- pgp_fit(y, tree)
  root <- pgp_ancestors(fit, 13)
  line <- drawn(plot(root, departure = TRUE), "GeomLine", "estimate")
  expected <- root$mean[1, ] - colMeans(predict(fit)$mean)
  expect_equal(line$y, unname(expected), tolerance = 1e-6)
  expect_lt(abs(line$y[8] - line$y[7]), 0.2)
  expect_draws_silently(plot(pgp_loo(fit), "scatter", departure = TRUE))
  expect_draws_silently(plot(pgp_path(fit, 1), departure = TRUE))
})

test_that("each panel may have its own y axis, and keeps its name", {
  set.seed(1)
  tree <- ape::rcoal(4)
  y <- outer(10^(0:3), sin(1:8 / 3)) + rnorm(32, sd = 0.01)
  dimnames(y) <- list(tree$tip.label, 1:8)
  model <- pgp_model(
    kernel_matern(500, 4), process_ou(1),
    specific = 1, noise = 0.01, amplitude = 1
  )
  fit <- pgp_fit(y, tree, model)
  for (result in list(predict(fit), pgp_draws(fit, 1:4, n_draws = 5))) {
    plot <- plot(result, free_y = TRUE)
    axes <- ggplot2::ggplot_build(plot)$layout$panel_params
    tops <- vapply(axes, \(axis) axis$y.range[[2]], 0)
    expect_equal(tops / 10^(0:3), rep(1, 4), tolerance = 0.2)
    expect_identical(strip_titles(plot), tree$tip.label)
  }
  expect_error(plot(predict(fit), "tree", free_y = TRUE), "Only panels")
})

test_that("a tree of 34 tips names them all", {
  set.seed(1)
  tree <- ape::rcoal(34)
  texts <- drawn_text(plot(fit_for_plot(tree), "tree"), 180, 140)
  expect_true(all(tree$tip.label %in% unlist(lapply(texts, `[[`, "label"))))
})

# Circles, of which those of the first eight taxa are stretched along u.
circle_case <- function() {
  set.seed(1)
  tree <- ape::compute.brlen(ape::stree(32, "balanced"))
  table <- expand.grid(taxon = tree$tip.label, x = 1:12)
  radius <- 1 + rnorm(384, sd = 0.02)
  table$u <- radius * cospi(table$x / 6) * rep(c(1.5, 1), c(8, 24))
  table$v <- radius * sinpi(table$x / 6)
  list(tree = tree, table = table, curves = as_curves(table, y = c("u", "v")))
}

test_that("closed outlines are drawn as shapes, unless one channel is named", {
  case <- circle_case()
  paths <- drawn(plot(case$curves), "GeomPath")
  own <- case$table[case$table$taxon == "t1", ][c(1:12, 1), ]
  expect_equal(paths$x[paths$group == 1], own$u)
  expect_equal(paths$y[paths$group == 1], own$v)
  lines <- drawn(plot(case$curves, channel = "v"), "GeomLine")
  expect_equal(sort(lines$y), sort(case$table$v))
  root <- pgp_ancestors(pgp_fit(case$curves, case$tree), 33)
  expect_identical(plot(root)$labels[c("x", "y")], list(x = "u", y = "v"))
})

test_that("groups of outlines are shapes, on at most 16 panels", {
  case <- circle_case()
  data <- data.frame(taxon = case$tree$tip.label, g = gl(8, 4))
  groups <- pgp_groups(
    pgp_fit(case$curves, case$tree, pgp_model(mean = ~g), data),
    parameter_uncertainty = FALSE
  )
  expect_length(strip_titles(plot(groups)), 16)
  expect_match(one_line_caption(plot(groups)), "15 of 28 pairs")
  plot <- plot(groups, "differences", pairs = "3 - 1")
  expect_identical(strip_titles(plot), "3 - 1")
  expect_setequal(drawn(plot, "GeomPath")$x, groups$mean[c(1, 3), 1:12])
  ties <- drawn(plot, "GeomSegment")
  expect_equal(max(ties$x - ties$xend), 0.5, tolerance = 0.1)
  expect_false(any(abs(ties$x) < 0.1))
  expect_error(plot(groups, pairs = "9 - 1"), "pairs")
})

test_that("a shift names its clade, and draws outlines before and after", {
  case <- circle_case()
  shifts <- pgp_shifts(pgp_fit(case$curves, case$tree), "mean")
  expect_identical(as.data.frame(shifts)$clade, "t1 to t8")
  plot <- plot(shifts)
  expect_true("t1 and 7 more" %in% drawn(plot, "GeomText")$label)
  paths <- drawn(plot, "GeomPath")
  extent <- function(values) tapply(values, paths$group, \(v) diff(range(v)))
  aspects <- extent(paths$x) / extent(paths$y) / plot$coordinates$ratio
  expect_equal(unname(c(aspects)), c(1, 1.5), tolerance = 0.05)
})
