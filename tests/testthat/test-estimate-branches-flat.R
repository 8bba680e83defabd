test_that("a fossil that hangs from the root dates nothing", {
  model <- function(sigma = NULL) {
    pgp_model(kernel_matern(sigma), process_bm(), specific = 0, amplitude = 1)
  }
  fit_to <- function(text, gap = FALSE, ...) {
    set.seed(1)
    tree <- ape::read.tree(text = text)
    truth <- pgp_model(kernel_matern(1, 2), process_bm(), noise = 0.05)
    y <- as.matrix(pgp_simulate(tree, 1:20, truth))
    pgp_fit(replace(y, gap * 1, NA), tree, model(...), branches = "clock")
  }
  outside <- "(((A:1,B:1):1,C:2):4,F:5);"
  given <- lapply(c(0.8, 1.3), function(at) fit_to(outside, sigma = at))
  expect_close(given[[1]]$loglik, given[[2]]$loglik, 1e-6)
  expect_false(anyNA(coef(given[[1]])))
  for (gap in c(FALSE, TRUE)) {
    fit <- fit_to(outside, gap)
    expect_named(which(!is.na(coef(fit))), c("lambda", "noise"))
  }
  expect_output(print(fit), "NA .* not identified")
  expect_output(print(summary(fit)), "not identified")
  expect_close(update(fit, start = coef(fit))$loglik, fit$loglik, 1e-5)
  flat <- profile(fit_to(outside), "sigma", at = list(sigma = c(0.8, 1.3)))
  expect_close(flat$loglik, rep(given[[1]]$loglik, 2), 1e-4)
  expect_false(anyNA(coef(fit_to("(((A:2,F:0.5):1,C:3):2,B:5);"))))
})

test_that("what a ridge leaves open is no half-life, and no start", {
  set.seed(1)
  tree <- ape::read.tree(text = "(((A:1,B:1):1,(C:1.5,D:1.5):0.5):1,F:1);")
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.1)
  fit <- pgp_fit(pgp_simulate(tree, 0:40 / 10, truth), tree, branches = "clock")
  expect_true(is.na(coef(fit)[["mu"]]))
  expect_identical(glance(fit)$half_life, NA_real_)
  expect_close(update(fit, start = as.list(coef(fit)))$loglik, fit$loglik, 1e-4)
})
