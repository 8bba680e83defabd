test_that("nodes lie where ape puts them", {
  withr::local_seed(1)
  for (tips in c(3L, 17L, 200L)) {
    tree <- ape::rtree(tips)
    layout <- tree_layout(tree)
    depth <- ape::node.depth.edgelength(tree)
    expect_equal(layout$x, depth / max(depth))
    expect_equal(layout$y, (ape::node.height(tree) - 0.5) / tips)
    expect_equal(layout$tips, ape::node.depth(tree))
  }
})

test_that("a clade's tips are neighbours whatever the order of the edges", {
  withr::local_seed(2)
  tree <- ape::di2multi(ape::rtree(40L), tol = 0.3)
  clades <- ape::prop.part(tree)
  shuffled <- tree
  rows <- sample(nrow(tree$edge))
  shuffled$edge <- tree$edge[rows, ]
  shuffled$edge.length <- tree$edge.length[rows]
  layout <- tree_layout(shuffled)
  spans <- vapply(clades, function(tips) diff(range(layout$first[tips])), 0)
  expect_equal(spans + 1, lengths(clades))
  nodes <- internal_nodes(tree)
  expect_equal(
    apply(outer_tips(layout, nodes), 1L, ape::getMRCA, phy = tree),
    nodes
  )
})

test_that("a lineage is a level line, and a tree of no height has a place", {
  layout <- tree_layout(lineage(c(0, 1, 4)))
  expect_equal(layout$y, rep(0.5, 3L))
  expect_equal(sort(layout$x), c(0, 0.25, 1))
  expect_equal(tree_layout(ape::read.tree(text = "(A:0,B:0);"))$x, c(0, 0, 0))
})

test_that("each branch is a step from its parent", {
  layout <- tree_layout(ape::read.tree(text = "((A:1,B:3):1,C:2);"))
  segments <- branch_segments(layout)
  expect_equal(nrow(segments), 8L)
  expect_equal(
    unname(as.matrix(segments[segments$node == 1L, -1L])),
    rbind(c(1 / 4, 1 / 3, 1 / 4, 1 / 6), c(1 / 4, 1 / 6, 1 / 2, 1 / 6))
  )
})

test_that("a deep comb is drawn with few segments, out to its tips", {
  tree <- ape::stree(20000L, "left")
  tree$edge.length <- rep(1, nrow(tree$edge))
  segments <- branch_segments(tree_layout(tree), resolution = 100)
  expect_lt(nrow(segments), 1000L)
  expect_gt(max(segments$xend), 0.99)
})
