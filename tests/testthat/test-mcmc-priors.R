test_that("priors can be printed, changed and simulated", {
  priors <- pgp_priors(
    small_fit(),
    mu = prior_lognormal(3, 0.5),
    noise = prior_gamma(0.2, 4)
  )
  expect_named(priors, c("sigma", "lambda", "mu", "specific", "noise"))
  expect_output(print(priors), "mu +log-normal, median 3, sdlog 0.5")
  draws <- simulate(priors, 2000, seed = 1)
  expect_gt(ks.test(draws$mu, plnorm, log(3), 0.5)$p.value, 0.01)
  expect_gt(ks.test(draws$noise, pgamma, 4, 20)$p.value, 0.01)
})

test_that("default priors of dated trees do not depend on the topology", {
  fit <- small_fit(pgp_model(mean = ~0), tips = 4, branches = "clock")
  other <- fit$tree
  other$tip.label <- other$tip.label[c(3, 1, 4, 2)]
  refitted <- pgp_fit(fit$curves, other, fit$model, branches = "clock")
  kept <- c("sigma", "lambda", "noise", "root")
  expect_equal(pgp_priors(refitted)[kept], pgp_priors(fit)[kept])
})

test_that("a bad prior is named", {
  fit <- small_fit()
  refused <- function(code, text) {
    expect_error(code, text, class = "evocurve_error_argument")
  }
  refused(pgp_priors(fit, root = prior_gamma(1)), "not estimated")
  refused(pgp_priors(fit, mu = 2), "mu")
  refused(pgp_priors(fit, prior_gamma(1)), "named")
  refused(prior_lognormal(-1), "median")
})
