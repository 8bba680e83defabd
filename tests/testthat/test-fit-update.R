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
