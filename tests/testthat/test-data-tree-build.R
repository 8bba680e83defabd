test_that("a lineage has a node at each time", {
  tree <- check_tree(lineage(c(old = -3, mid = 0, same = 0, new = 2)))
  nodes <- match_taxa(c("old", "mid", "same", "new"), tree)
  expect_identical(
    unname(ape::dist.nodes(tree)[nodes[1], nodes]),
    c(0, 3, 3, 5)
  )
  expect_identical(ape::write.tree(lineage(c(0, 1, 3))), "((t3:2)t2:1)t1;")
  expect_true(is_lineage(tree))
  expect_false(is_lineage(star_tree(c("A", "B"))))
})

test_that("bad times are refused", {
  for (times in list(1, 2:1, c(0, NA), "a", c(a = 0, a = 1), c(a = 0, 1))) {
    expect_error(lineage(times), "times", class = "evocurve_error_argument")
  }
})

test_that("a star tree has unit branches", {
  expect_identical(ape::write.tree(star_tree(c("B", "A"))), "(B:1,A:1);")
  expect_identical(node_depths(check_tree(star_tree("A"))), c(1, 0))
})
