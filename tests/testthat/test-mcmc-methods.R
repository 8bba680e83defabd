test_that("each draw's heritable share is that of a fit at that draw", {
  posterior <- short_mcmc(small_fit(pgp_model(amplitude = 1)), draws = 3)
  shares <- vapply(
    fits_at_draws(posterior),
    function(fit) summary(fit)$heritable_share,
    0
  )
  expect_equal(c(posterior$draws[, , "heritable_share"]), shares)
  expect_equal(summary(posterior)["heritable_share", "median"], median(shares))
  expect_equal(
    c(confint(posterior, "heritable_share", 0.5)),
    unname(quantile(shares, c(0.25, 0.75)))
  )
  expect_named(coef(posterior), names(coef(posterior$fit)))
})

test_that("the share follows a sampled root's age", {
  model <- pgp_model(
    kernel_matern(1, 0.3),
    process_bm(),
    specific = 0,
    noise = 0.1,
    amplitude = 1
  )
  draws <- short_mcmc(small_fit(model, branches = "clock"))$draws
  age <- draws[, , "age_9"]
  expect_equal(draws[, , "heritable_share"], age / (age + 0.1^2))
})

test_that("a share that the model holds constant is no fault of the chains", {
  model <- pgp_model(specific = 0, noise = 0, amplitude = 1)
  posterior <- short_mcmc(small_fit(model))
  expect_true(all(posterior$draws[, , "heritable_share"] == 1))
  expect_no_match(convergence_faults(posterior), "heritable_share")
  expect_false(anyNA(glance(posterior)))
})

test_that("a posterior is tidied and updated", {
  fit <- small_fit(pgp_model(amplitude = 1))
  posterior <- suppressWarnings(pgp_mcmc(fit, draws = 10, warmup = 20))
  table <- tidy(posterior, conf.int = TRUE)
  expect_equal(
    unname(as.list(table[-1])),
    unname(as.list(summary(posterior)[table$term, c(3, 2, 4, 5)]))
  )
  longer <- suppressWarnings(update(posterior, draws = 15))
  expect_equal(glance(longer)[1:2], data.frame(chains = 4, draws = 15))
})
