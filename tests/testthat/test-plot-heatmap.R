test_that("a heat map holds each tip's curve on the tip's row", {
  withr::local_seed(1)
  fit <- fit_for_plot(ape::rtree(30L))
  y <- replace(as.matrix(fit$curves), cbind(3, 4:9), NA)
  fit <- pgp_fit(y, fit$tree, fit$model)
  cells <- function(plot) matrix(plot$layers[[1]]$data$value, 30, byrow = TRUE)
  # rtree() numbers its tips from the bottom up.
  expect_equal(cells(plot(fit)), unname(y))
  tips <- predict(fit)
  expect_equal(cells(plot(tips)), unname(tips$mean))
  expect_equal(
    cells(plot(fit, departure = TRUE)),
    unname(sweep(y, 2, colMeans(tips$mean)))
  )
})

test_that("ancestors' panels are marked at their nodes", {
  withr::local_seed(2)
  tree <- ape::rtree(30L)
  ancestors <- pgp_ancestors(fit_for_plot(tree))
  expect_true(31 %in% drawn(plot(ancestors), "GeomLabel")$label)
  plot <- plot(ancestors, nodes = c(35, 50))
  marks <- drawn(plot, "GeomLabel")
  expect_setequal(marks$label, c(35, 50))
  depth <- ape::node.depth.edgelength(tree)[marks$label]
  expect_equal(marks$x[1] / marks$x[2], depth[1] / depth[2])
  lines <- drawn(plot, "GeomLine", "estimate")
  top <- lines$y[lines$y > max(drawn(plot, "GeomRect")$ymin)]
  expect_equal(cor(top, ancestors$mean[as.character(marks$label[1]), ]), 1)
})

test_that("every tip is named while the names fit", {
  withr::local_seed(3)
  tree <- ape::rtree(80L)
  plot <- plot(fit_for_plot(tree))
  names <- function(height) {
    labels <- unlist(lapply(drawn_text(plot, 180, height), `[[`, "label"))
    intersect(labels, tree$tip.label)
  }
  expect_identical(names(180), rev(tree$tip.label))
  expect_true(length(names(100)) %in% 20:40)
})

test_that("regimes colour the branches", {
  withr::local_seed(4)
  tree <- ape::read.tree(text = "((A:1,B:1):1,C:2);")
  ancestors <- pgp_ancestors(fit_for_plot(tree))
  ancestors$regime <- factor(c("wet", "wet", "dry", NA, "wet"))
  for (style in c("tree", "heatmap")) {
    plot <- plot(ancestors, style)
    branches <- drawn(plot, "GeomSegment")
    dry <- branches[branches$colour == regime_colours(2)[1], ]
    expect_equal(dry$yend, c(5, 5) / 6)
    expect_equal(sum(branches$colour == regime_colours(2)[2]), 6)
    labels <- unlist(lapply(drawn_text(plot, 85, 85), `[[`, "label"))
    expect_true(all(c("wet", "dry") %in% labels))
  }
})

test_that("odd trees and designs are drawn in every style", {
  withr::local_seed(5)
  fits <- c(
    lapply(odd_trees()[1:3], fit_for_plot),
    list(
      fit_for_plot(ape::rtree(4L), x = 0),
      fit_for_plot(lineage(0:2), mean = ~0),
      outline_fit()
    )
  )
  for (fit in fits) {
    expect_draws_silently(plot(fit, style = "heatmap"))
    expect_draws_silently(plot(fit, style = "ages"))
  }
})
