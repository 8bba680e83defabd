test_that("update() takes tree = NULL, and refuses unnamed arguments", {
  set.seed(1)
  tree <- ape::rcoal(8)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.1)
  curves <- pgp_simulate(tree, 0:7 / 7, truth)
  fit <- pgp_fit(curves, tree)
  expect_equal(coef(update(fit, tree = NULL)), coef(pgp_fit(curves, NULL)))
  expect_identical(
    update(fit, method = "ML", evaluate = FALSE),
    quote(pgp_fit(curves = curves, tree = tree, method = "ML"))
  )
  expect_error(update(fit, . ~ diet), class = "evocurve_error_argument")
})

test_that("update() needs none of the variables that made the fit", {
  set.seed(2)
  tree <- ape::rcoal(6)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.1)
  curves <- pgp_simulate(tree, 0:7 / 7, truth)
  fit <- lapply(list(curves), pgp_fit, tree)[[1]]
  expect_equal(coef(update(fit)), coef(fit))
  expect_error(update(fit, lambda = 1), "lambda", class = "evocurve_error")

  # Dating alters the tree and the model, and both come back as given.
  dated <- update(fit, branches = "clock", ages = c("7" = 5))
  expect_equal(coef(update(dated)), coef(dated))
  expect_equal(coef(update(dated, branches = "fixed", ages = NULL)), coef(fit))
  tree$edge.length <- NULL
  bare <- pgp_fit(curves, tree, branches = "clock")
  expect_error(update(bare, branches = "fixed"), "no branch lengths")
})

test_that("an argument that the fit's maker lacks is named", {
  fit <- small_fit()
  searched <- pgp_search(fit$curves[1:4, ], starts = 1)
  expect_error(
    update(searched, branches = "free"),
    "pgp_search",
    class = "evocurve_error_argument"
  )
  expect_error(
    update(pgp_components(fit$curves, fit$tree, 1), method = "ML"),
    "method",
    class = "evocurve_error_argument"
  )
  expect_error(predict(fit, "13"), "number 13", class = "evocurve_error_taxa")
  expect_error(
    pgp_search(fit$curves, start = c(fit$tree, fit$tree)),
    "`start`",
    class = "evocurve_error_tree"
  )
})

test_that("an update to a sample of trees keeps no copies of the sample", {
  case <- tree_sample()
  trees <- case$trees[rep(1:3, 5)]
  fit <- pgp_fit(case$curves, trees[[1]], case$model)
  direct <- pgp_fit(case$curves, trees, case$model)
  updated <- update(fit, tree = trees)
  expect_lt(as.double(object.size(updated) / object.size(direct)), 1.05)
})
