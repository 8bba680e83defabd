test_that("clades are matched as ape matches them", {
  set.seed(1)
  trees <- unclass(ape::rmtree(40, 5))
  clades <- match_clades(trees)
  tips_below <- function(tree) {
    sets <- c(as.list(1:5), ape::prop.part(tree))
    vapply(sets, function(set) toString(sort(tree$tip.label[set])), "")
  }
  sets <- lapply(trees, tips_below)
  expect_identical(
    clades$nodes,
    sapply(sets, match, x = sets[[clades$reference]])
  )
  counts <- table(unlist(sets))
  credibility <- vapply(sets, function(set) sum(log(counts[set])), 0)
  expect_equal(credibility[clades$reference], max(credibility))
})

test_that("a node with one child is not taken for its child", {
  read <- function(text) ape::read.tree(text = text)
  trees <- list(read("(((A,B)),C);"), read("(C,((B,A)));"), read("((A,B),C);"))
  clades <- match_clades(trees)
  expect_identical(
    clades$nodes[, clades$reference],
    seq_len(nrow(clades$nodes))
  )
  pair <- ape::getMRCA(trees[[clades$reference]], c("A", "B"))
  expect_identical(clades$nodes[pair, ], c(6L, 6L, 5L))
})

test_that("a faulty tree of a sample is named", {
  trees <- ape::rmtree(3, 5)
  trees[[3]]$tip.label[1] <- "other"
  expect_error(check_tree_sample(trees), "1 and 3.*other")
  trees[[2]]$edge.length[1] <- -1
  expect_error(
    check_tree_sample(trees),
    "tree 2",
    class = "evocurve_error_tree"
  )
})
