tree <- ape::read.tree(text = "((A:1,B:1.5):1,(C:2,D:0.5):1)root;")

test_that("a point on a branch is predicted as a node there is", {
  set.seed(1)
  fit <- fit_for_plot(tree)
  finer <- ape::read.tree(
    text = "(((A:0.6)p:0.4,B:1.5):1,((C:2,D:0.5):0.7)q:0.3)root;"
  )
  path <- pgp_path(fit, c("A", "C", "B", "A"), c(1.4, 0.3, 0, 2))
  nodes <- predict(
    pgp_fit(fit$curves, finer, fit$model),
    c("p", "q", "root", "A")
  )
  expect_equal(
    path[c("mean", "sd")],
    nodes[c("mean", "sd")],
    ignore_attr = TRUE
  )
  expect_identical(rownames(path$mean)[1], "A@1.4")
  expect_identical(as.data.frame(path)$depth, rep(path$depth, each = 12))
})

test_that("a path runs from the root to its node, and is drawn", {
  case <- component_case(1, tips = 20L)
  for (fit in list(
    pgp_components(case$y, case$tree),
    pgp_fit(case$y, case$tree)
  )) {
    path <- pgp_path(fit, 3)
    expect_equal(
      unname(path$mean[c(1, 21), ]),
      unname(predict(fit, c(21, 3))$mean)
    )
  }
  expect_equal(drawn(plot(path), "GeomLine")$y, c(t(path$mean)))
  expect_draws_silently(plot(pgp_path(fit, 1:2), departure = TRUE))
})

test_that("a path follows estimated branch lengths", {
  set.seed(2)
  tree <- ape::rcoal(6)
  curves <- fit_for_plot(tree, seq(0, 5, by = 0.1))$curves
  fit <- pgp_fit(curves, tree, kerr_model(1, 0.05, 1), branches = "clock")
  expect_equal(
    unname(pgp_path(fit, 2)$mean[c(1, 21), ]),
    unname(predict(fit, c(7, 2))$mean)
  )
})

test_that("a path's plot draws one channel", {
  set.seed(3)
  tree <- ape::rcoal(6)
  model <- pgp_model(kernel_matern(1, 2), process_ou(1), noise = 0.1)
  curves <- do.call(
    rbind,
    lapply(c("u", "v"), function(channel) {
      cbind(as.data.frame(pgp_simulate(tree, 1:5, model)), channel)
    })
  )
  path <- pgp_path(pgp_fit(curves, tree), 1)
  expect_equal(drawn(plot(path), "GeomLine")$y, c(t(path$mean[, 1:5])))
  expect_equal(
    drawn(plot(path, channel = "v"), "GeomLine")$y,
    c(t(path$mean[, 6:10]))
  )
})
