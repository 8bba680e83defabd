boxes_for <- function(tree, favoured = integer()) {
  layout <- tree_layout(tree)
  slot <- inset_slot(sum(layout$tip), nrow(layout))
  place_insets(layout, seq_len(nrow(layout)), slot, favoured)
}

test_that("insets are of one size, and hide no inset and no marked node", {
  withr::local_seed(1)
  trees <- c(
    odd_trees(),
    list(lineage(1:40)),
    lapply(c(3L, 16L, 49L, 1000L), ape::rcoal),
    lapply(c(5L, 23L, 128L), ape::rtree)
  )
  for (tree in trees) {
    boxes <- boxes_for(tree)
    across <- outer(boxes$xmin, boxes$xmax, "<")
    along <- outer(boxes$ymin, boxes$ymax, "<")
    expect_equal(sum(across & t(across) & along & t(along)), nrow(boxes))
    expect_lt(diff(range(boxes$xmax - boxes$xmin)), 1e-12)
    expect_lt(diff(range(boxes$ymax - boxes$ymin)), 1e-12)
    at <- tree_layout(tree)[intersect(boxes$node, internal_nodes(tree)), ]
    expect_false(any(
      outer(at$x, boxes$xmin, ">") &
        outer(at$x, boxes$xmax, "<") &
        outer(at$y, boxes$ymin, ">") &
        outer(at$y, boxes$ymax, "<")
    ))
  }
})

test_that("every node of a small tree gets an inset", {
  withr::local_seed(2)
  for (tips in c(3L, 5L, 8L, 12L)) {
    expect_setequal(boxes_for(ape::rtree(tips))$node, seq_len(2L * tips - 1L))
  }
})

test_that("on a large tree the insets start at the root and spread out", {
  tree <- ape::compute.brlen(ape::stree(1000L, "left"))
  boxes <- boxes_for(tree, favoured = 500L)
  expect_true(all(c(500L, 1001L) %in% boxes$node))
  for (shown in split(boxes$node, boxes$node > 1000L)) {
    expect_lt(max(diff(sort(c(0, tree_layout(tree)$y[shown], 1)))), 0.15)
  }
})

test_that("data go into their node's box on a common scale", {
  boxes <- data.frame(
    node = c(7L, 3L),
    xmin = c(0, 10),
    xmax = c(1, 11),
    ymin = 5,
    ymax = 6
  )
  data <- data.frame(node = c(3L, 3L, 7L), x = c(400, 800, 400), y = 2)
  moved <- into_insets(data, boxes, list(x = c(400, 800), y = c(2, 2)))
  expect_equal(moved$x, c(10.04, 10.96, 0.04))
  expect_equal(moved$y, rep(5.44, 3L))
})
