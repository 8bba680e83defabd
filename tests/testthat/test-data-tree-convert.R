test_that("phylo4 and treedata trees give the same results as a phylo", {
  tree <- ape::read.tree(text = "((A:1,B:2)ab:3,C:4);")
  where <- new.env()
  phylo4 <- methods::setClass(
    "phylo4",
    list(edge = "matrix", edge.length = "numeric", label = "character"),
    where = where
  )
  treedata <- methods::setClass("treedata", list(phylo = "ANY"), where = where)
  withr::defer(lapply(c("phylo4", "treedata"), methods::removeClass, where))
  four <- phylo4(
    edge = cbind(c(4, 5, 0, 5, 4), c(5, 1, 4, 2, 3)),
    edge.length = c(`4-3` = 4, `0-4` = NA, `4-5` = 3, `5-1` = 1, `5-2` = 2),
    label = c(`1` = "A", `2` = "B", `3` = "C", `4` = NA, `5` = "ab")
  )
  model <- kerr_model(1, 1, 2)
  curves <- rbind(A = c(`1` = 1, `2` = 2), ab = 0:1, C = 3:2)
  for (other in list(four, treedata(phylo = tree))) {
    expect_equal(
      pgp_ancestors(pgp_fit(curves, other, model))$mean,
      pgp_ancestors(pgp_fit(curves, tree, model))$mean
    )
    expect_equal(
      pgp_covariance(other, process_bm()),
      pgp_covariance(tree, process_bm())
    )
    expect_identical(pgp_simulate(other, 1:2, model)$taxa, c("A", "B", "C"))
  }
})

test_that("a branch that rounding made negative is zero", {
  tree <- ape::read.tree(text = "((A:300,B:300):-3e-14,C:300);")
  curves <- c(A = 1, B = 2, C = 4)
  expect_message(
    fit <- pgp_fit(curves, tree, kerr_model(1, 1, 200)),
    "1 negative branch length as zero"
  )
  expect_identical(ape::as.phylo(fit)$edge.length, c(0, 300, 300, 300))
  tree$edge.length[1] <- -0.01
  expect_error(pgp_fit(curves, tree), class = "evocurve_error_tree")
})

test_that("estimated branches lose a simmap's maps", {
  withr::local_seed(1)
  tree <- ape::read.tree(text = "((A:1,B:1):2,C:3);")
  curves <- pgp_simulate(tree, 0:20, kerr_model(2, 1.5, 6))
  tree$maps <- lapply(tree$edge.length, function(length) c(wet = length))
  tree$mapped.edge <- cbind(wet = tree$edge.length)
  class(tree) <- c("simmap", "phylo")
  fit <- pgp_fit(curves, tree, kerr_model(), branches = "clock")
  dated <- ape::as.phylo(fit)
  expect_identical(class(dated), "phylo")
  expect_named(dated, c("edge", "edge.length", "Nnode", "tip.label"))
})
