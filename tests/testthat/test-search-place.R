# The tree with a tip "new" at a row of a placement, built by ape.
tree_with_site <- function(tree, site) {
  tip <- ape::read.tree(text = sprintf("(new:%.15g);", site$pendant))
  ape::bind.tree(
    tree,
    tip,
    where = site$node,
    position = max(site$position, 1e-12)
  )
}

test_that("each branch has the dense likelihood of its best site", {
  withr::local_seed(1)
  tree <- ape::read.tree(text = "((A:1,B:0.5,C:0.7):1,(D:1,E:0.3):0.4);")
  whole <- tree_with_site(tree, list(node = 4, position = 0.5, pendant = 0.3))
  for (case in search_cases()) {
    curves <- pgp_simulate(whole, 0:7 / 7, case$model)[c(LETTERS[1:4], "new"), ]
    fit <- pgp_fit(curves[1:4, ], tree, case$model)
    dense <- function(site) {
      dense_on_tree(curves, tree_with_site(tree, site), case$spec)
    }
    placed <- pgp_place(fit, curves["new", ])
    expect_setequal(placed$node, tree$edge[, 2])
    exact <- vapply(split(placed, seq_len(nrow(placed))), dense, 0)
    expect_equal(placed$loglik, unname(exact), tolerance = 1e-7)
    expect_equal(
      placed$weight,
      unname(exp(exact) / sum(exp(exact))),
      tolerance = 1e-6
    )
    node <- placed$node[1]
    best <- stats::optim(
      c(0.1, 0.5),
      method = "L-BFGS-B",
      lower = 1e-6,
      upper = c(node_lengths(tree)[node] - 1e-6, 10),
      function(x) -dense(list(node = node, position = x[1], pendant = x[2]))
    )
    expect_lt(-best$value - exact[[1]], 0.01)
  }
})

test_that("a partial fossil of known age joins its own branch", {
  withr::local_seed(2)
  tree <- clear_tree()
  stem <- ape::getMRCA(tree, c("D", "F"))
  site <- list(node = stem, position = 0.3, pendant = 0.1)
  curves <- clear_curves(tree_with_site(tree, site))
  fit <- pgp_fit(
    curves[tree$tip.label, ],
    tree,
    pgp_model(process = process_bm(), specific = 0)
  )
  placed <- pgp_place(fit, curves["new", 1:30], age = 0.6)
  expect_equal(placed$node[1], stem)
  expect_gt(placed$weight[1], 0.8)
  expect_equal(nrow(placed), 2)
  expect_equal(0.4 + placed$position - placed$pendant, c(0.6, 0.6))
  expect_output(print(placed), "new: ")
  expect_draws_silently(plot(placed))
  expect_equal(drawn(plot(placed), "GeomPoint")$x[1], 0.6 - placed$position[1])
  expect_error(pgp_place(fit, curves["A", ]), class = "evocurve_error_taxa")
  expect_error(
    pgp_place(fit, curves["new", ], age = 2),
    class = "evocurve_error_argument"
  )
})

test_that("a curve measured between the others' positions is placed", {
  withr::local_seed(3)
  curves <- clear_curves(points = 59L)
  tree <- ape::drop.tip(clear_tree(), "A")
  fit <- pgp_fit(
    curves[tree$tip.label, seq(1, 59, by = 2)],
    tree,
    pgp_model(process = process_bm(), specific = 0)
  )
  placed <- pgp_place(fit, curves["A", seq(2, 50, by = 2)])
  expect_equal(placed$label[1], "B")
  expect_gt(placed$weight[1], 0.5)
})

test_that("a curve with gaps is placed by the dense likelihood", {
  withr::local_seed(4)
  case <- search_cases()$flat
  y <- as.matrix(pgp_simulate(clear_tree(), 0:11 / 11, case$model))
  y["C", c(2, 5:8)] <- NA
  curves <- as_curves(y)
  tree <- ape::drop.tip(clear_tree(), "C")
  fit <- pgp_fit(curves[tree$tip.label, ], tree, case$model)
  site <- pgp_place(fit, curves["C", ])[1, ]
  curves$taxa[3] <- "new"
  dense <- function(pendant) {
    site$pendant <- pendant
    dense_on_tree(curves, tree_with_site(tree, site), case$spec)
  }
  expect_equal(site$loglik, dense(site$pendant), tolerance = 1e-7)
  expect_lt(
    optimize(dense, c(0, 3), maximum = TRUE)$objective,
    site$loglik + 0.05
  )
})

test_that("positions that were rounded as text are the fit's own", {
  withr::local_seed(4)
  model <- pgp_model(kernel_matern(1, 0.3), process_ou(1), 0.2, noise = 0.1)
  tree <- ape::rcoal(6)
  curves <- pgp_simulate(tree, 0:7 / 7, model)
  fit <- pgp_fit(curves[-1, ], ape::drop.tip(tree, curves$taxa[1]), model)
  expect_identical(
    pgp_place(fit, as.matrix(curves[1, ])),
    pgp_place(fit, curves[1, ])
  )
})
