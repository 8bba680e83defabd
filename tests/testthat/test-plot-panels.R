test_that("panels hold the prediction and the data, in the order asked", {
  withr::local_seed(1)
  fit <- fit_for_plot(ape::read.tree(text = "((A:1,B:1)x:1,(C:1,D:1):1);"))
  prediction <- predict(fit, c(3L, 6L, 5L), x = c(1, 0, 0.5))
  plot <- plot(prediction)
  in_order <- function(values) c(t(values[, c(2L, 3L, 1L)]))
  expect_equal(drawn(plot, "GeomLine", "estimate")$y, in_order(prediction$mean))
  expect_equal(drawn(plot, "GeomRibbon")$ymin, in_order(prediction$lower))
  expect_equal(drawn(plot, "GeomRibbon")$ymax, in_order(prediction$upper))
  points <- drawn(plot, "GeomPoint")
  expect_equal(points$y, unname(as.matrix(fit$curves)["C", ]))
  expect_true(all(points$PANEL == 1L))
  expect_equal(strip_titles(plot), c("C", "Node 6: x\nA + B", "Node 5\nA + D"))
})

test_that("a departure is from the mean of the observed curves", {
  withr::local_seed(2)
  fit <- fit_for_plot(ape::rtree(5L))
  root <- predict(fit, 6L)
  expect_equal(
    drawn(plot(root, departure = TRUE), "GeomLine", "estimate")$y,
    unname(root$mean[1L, ] - colMeans(as.matrix(fit$curves)))
  )
})

test_that("of many ancestors, panels show the largest clades and say so", {
  withr::local_seed(3)
  fit <- fit_for_plot(ape::compute.brlen(ape::stree(30L, "left")))
  plot <- plot(fit, style = "panels")
  expect_equal(sub("\n.*", "", strip_titles(plot)), paste("Node", 31:46))
  expect_match(plot$labels$caption, "16 of 29 curves")
  expect_length(strip_titles(plot(fit, style = "panels", nodes = 31:50)), 20L)
})

test_that("one vast band does not flatten the curves", {
  withr::local_seed(4)
  tips <- predict(fit_for_plot(ape::rtree(4L)))
  shown <- function(tips) ggplot2::layer_scales(plot(tips))$y$range$range
  usual <- shown(tips)
  expect_equal(usual, range(tips$lower, tips$upper, tips$curves$y))
  tips$upper[1L, 1L] <- 1000
  expect_lt(diff(shown(tips)), 2 * diff(usual))
})
