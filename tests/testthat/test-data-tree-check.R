four_tips <- function(...) {
  tree <- ape::read.tree(text = "((A:1,B:1):1,(C:1,D:1):1);")
  utils::modifyList(tree, list(...))
}

expect_bad_tree <- function(tree, pattern) {
  testthat::expect_error(
    check_tree(tree),
    gsub(" ", "\\\\s+", pattern),
    class = "evocurve_error_tree"
  )
}

test_that("unusual but sound trees come back unchanged", {
  texts <- c("(A:1,B:1,C:1);", "((A:0,B:0):1,C:1);", "(((A:1):1,B:.2):1,C:.5);")
  trees <- c(
    lapply(texts, function(text) ape::read.tree(text = text)),
    list(four_tips(edge = four_tips()$edge[6:1, ] + 0))
  )
  for (tree in trees) {
    expect_identical(check_tree(tree), tree)
  }
})

test_that("a bad branch length names its edge", {
  for (value in c(NA, NaN, -1, Inf)) {
    expect_bad_tree(
      four_tips(edge.length = c(1, 1, value, 1, 1, 1)),
      paste("Edge 3 .*tip \"B\", has length", value)
    )
  }
  expect_bad_tree(four_tips(edge.length = NULL), "no branch lengths")
  expect_bad_tree(four_tips(edge.length = 1:2), "each of the 6 edges")
})

test_that("a broken topology names its edge", {
  rewired <- function(row, ends) {
    tree <- four_tips()
    tree$edge[row, ] <- ends
    tree
  }
  expect_bad_tree(rewired(1, c(6, 6)), "Edge 1 .*cycle")
  expect_bad_tree(rewired(c(1, 4), c(7, 6, 6, 7)), "cycle")
  expect_bad_tree(rewired(5, c(7, 1)), "Edge 5 .*second parent")
  expect_bad_tree(rewired(3, c(1, 2)), "Edge 3 .*starts at a tip")
  expect_bad_tree(rewired(5:6, c(6, 6, 3, 4)), "Edge 4 .*no children")
  for (node in c(0, 8, NA, 1.5, Inf)) {
    expect_bad_tree(rewired(2, c(6, node)), "Edge 2 .*does not exist")
  }
  expect_bad_tree(four_tips(edge = four_tips()$edge[-1, ]), "several roots")
  expect_bad_tree(four_tips(edge = NULL), "numeric matrix")
})

test_that("bad labels, counts and classes are refused", {
  expect_bad_tree(
    four_tips(tip.label = c("A", "{x}", "C", "{x}")),
    "Tips 2 and 4"
  )
  expect_bad_tree(four_tips(tip.label = c("A", NA, "C", "D")), "Tip 2")
  expect_bad_tree(four_tips(node.label = "a"), "1 label")
  for (count in list(NULL, NA, 0, 2.5, 2, 4, 1e12, "3")) {
    expect_bad_tree(four_tips(Nnode = count), "Nnode")
  }
  expect_bad_tree(c(four_tips(), four_tips()), "one tree")
  expect_bad_tree("tree.nwk", "read.tree")
  expect_bad_tree(NULL, "phylo")
})

test_that("a rewired tree passes only if every node reaches one root", {
  withr::local_seed(1)
  passed <- 0L
  for (run in 1:100) {
    tree <- ape::rtree(5)
    tree$edge[sample(16, 1)] <- sample(9, 1)
    fault <- tryCatch(check_tree(tree), evocurve_error_tree = identity)
    if (inherits(fault, "error")) {
      next
    }
    reached <- setdiff(1:9, tree$edge[, 2])
    expect_length(reached, 1L)
    for (step in 1:9) {
      reached <- union(reached, tree$edge[tree$edge[, 1] %in% reached, 2])
    }
    expect_setequal(reached, 1:9)
    passed <- passed + 1L
  }
  expect_gt(passed, 5L)
})
