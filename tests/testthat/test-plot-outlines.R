test_that("a panel draws one channel against the other, and closes it", {
  ancestors <- pgp_ancestors(outline_fit())
  plot <- plot(ancestors, nodes = 9)
  path <- drawn(plot, "GeomPath", "estimate")
  expect_equal(path$x, unname(ancestors$mean["9", c(1:12, 1)]))
  expect_equal(path$y, unname(ancestors$mean["9", 12 + c(1:12, 1)]))
  band <- drawn(plot, "GeomPolygon")
  expect_equal(
    range(band$x),
    c(min(ancestors$lower["9", 1:12]), max(ancestors$upper["9", 1:12]))
  )
  expect_identical(plot$coordinates$ratio, 1)
  expect_draws_silently(plot)
})

test_that("an arc stays open, and a closed shape needs no periodic kernel", {
  arc <- predict(outline_fit(), 9, x = c(3, 1, 2))
  expect_equal(
    drawn(plot(arc), "GeomPath", "estimate")$x,
    unname(arc$mean[1, c(2, 3, 1)])
  )
  closed <- predict(outline_fit(kernel_matern(0.1, 2)), 9)
  plot <- plot(closed, channel = c("v", "u"))
  expect_equal(
    drawn(plot, "GeomPath", "estimate")$x,
    unname(closed$mean[1, c(13:24, 13)])
  )
})

test_that("on the tree, outlines keep their shape and stay in their boxes", {
  ancestors <- pgp_ancestors(outline_fit())
  plot <- plot(ancestors)
  paths <- drawn(plot, "GeomPath", "estimate")
  root <- paths[paths$group == min(paths$group), ][1:12, ]
  scale <- dist(root[c("x", "y")]) / dist(matrix(ancestors$mean["9", ], 12))
  expect_lt(sd(scale) / mean(scale), 1e-8)
  boxes <- drawn(plot, "GeomRect")
  band <- drawn(plot, "GeomPolygon")
  inside <- outer(band$x, boxes$xmin, ">") &
    outer(band$x, boxes$xmax, "<") &
    outer(band$y, boxes$ymin, ">") &
    outer(band$y, boxes$ymax, "<")
  expect_true(all(rowSums(inside) == 1))
  expect_identical(plot$coordinates$ratio, 1)
  expect_draws_silently(plot)
})

test_that("draws are outlines too", {
  draws <- pgp_draws(outline_fit(), n_draws = 3)
  path <- drawn(plot(draws, n_draws = 1), "GeomPath")
  expect_equal(path$y, unname(draws$draws[1, 1, 12 + c(1:12, 1)]))
})
