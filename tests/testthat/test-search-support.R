test_that("support is the share of the replicates that ape counts", {
  withr::local_seed(1)
  tree <- ape::read.tree(
    text = "(((A:.3,B:.3):.01,C:.31):.69,((D:.05,E:.05):.5,F:.55):.45);"
  )
  curves <- clear_curves(tree)
  for (clock in c(TRUE, FALSE)) {
    support <- pgp_support(pgp_search(curves, clock = clock), 20)
    trees <- ape::di2multi(support$trees, tol = 1e-9)
    counts <- ape::prop.clades(support$tree, trees, rooted = clock)
    expect_equal(support$clades$support, counts[-1] / 20)
    cherry <- support$clades$node == ape::getMRCA(support$tree, c("D", "E"))
    if (clock) {
      expect_equal(support$clades$support[cherry], max(support$clades$support))
      expect_gte(support$clades$support[cherry], firm_support)
    }
    expect_lt(min(support$clades$support), 1)
  }
  expect_output(print(support), "20 resamples")
  expect_equal(
    ape::as.phylo(support)$node.label[-1],
    sprintf("%.2f", support$clades$support)
  )
  expect_draws_silently(plot(support))
  expect_equal(nrow(drawn(plot(support), "GeomPoint")), 3)
})

test_that("more points on the same smooth curves add no support", {
  withr::local_seed(2)
  model <- pgp_model(kernel_se(1, 0.5), process_bm(), noise = 0.01)
  curves <- pgp_simulate(star_tree(LETTERS[1:8]), 0:99 / 99, model)
  support <- pgp_support(pgp_search(curves, pgp_model(kernel_se())), 30)
  expect_lt(mean(support$clades$support), 0.8)
  expect_output(print(support), "unresolved")
})

test_that("a fit on a given tree is refused", {
  expect_error(
    pgp_support(fit_for_plot(clear_tree())),
    "pgp_search",
    class = "evocurve_error_argument"
  )
})
