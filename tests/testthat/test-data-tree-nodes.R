test_that("depths and ancestors ignore edge order and the root's number", {
  withr::local_seed(2)
  for (tips in c(2, 7, 40)) {
    tree <- ape::di2multi(ape::rtree(tips), tol = 0.2)
    number <- c(seq_len(tips), tips + sample.int(tree$Nnode))
    rows <- sample.int(nrow(tree$edge))
    mixed <- tree
    mixed$edge[] <- as.double(number[tree$edge[rows, ]])
    mixed$edge.length <- tree$edge.length[rows]
    expect_equal(
      node_depths(check_tree(mixed))[number],
      ape::node.depth.edgelength(tree)
    )
    expect_identical(
      which(node_parents(mixed) == 0L),
      as.integer(number[tips + 1])
    )
    sets <- replicate(20, sample(tips, min(tips, sample(2:4, 1))), FALSE)
    expect_equal(
      common_ancestors(sets, mixed),
      number[vapply(sets, ape::getMRCA, 1, phy = tree)]
    )
  }
})

test_that("deep trees need no recursion", {
  tree <- check_tree(lineage(seq(0, 20000)))
  expect_identical(node_depths(tree), as.double(c(20000, 0:19999)))
  expect_identical(common_ancestors(list(c(1L, 777L), 5L), tree), c(777L, 5L))
})

test_that("every node has a distinct name that leads back to it", {
  tree <- ape::read.tree(
    text = "(((A:1,node_7:1)90:1,B:1)90:1,((C:1,D:1)A:1)inner:1);"
  )
  expect_identical(node_labels(tree)[6:10], c(NA, "90", "90", "inner", "A"))
  expect_identical(
    node_names(tree)[6:10],
    c("node_6", "node_7_", "node_8", "inner", "node_10")
  )
  expect_identical(match_taxa(node_names(tree), tree), 1:10)
  large <- star_tree(paste0("t", 1:99999))
  expect_identical(node_names(large)[100000], "node_100000")
})
