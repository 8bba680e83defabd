test_that("a fingerprint depends on values, not on how R holds them", {
  same <- function(a, b) {
    identical(fingerprints(list(part = a)), fingerprints(list(part = b)))
  }
  twice <- function(x) 2 * x
  name <- "caf\u00e9"
  expect_true(same(1:100, c(1:99, 100L)))
  expect_true(same(name, iconv(name, "UTF-8", "latin1")))
  expect_true(same(twice, compiler::cmpfun(twice)))
  expect_false(same(twice, function(x) 3 * x))
  expect_false(same(1:9, as.double(1:9)))
  expect_false(same(c(a = 1), c(b = 1)))
  expect_false(same(matrix(1:6, 2), matrix(1:6, 3)))
  expect_false(same(c(1, 2, 3, 4, 5, 6, 7, 8), c(5, 6, 7, 8, 1, 2, 3, 4)))
  expect_false(same(c(1, 2, 3, 4, 5, 6, 7, 8), c(-1, 2, 3, 4, -5, 6, 7, 8)))
})

# Saved fits hold fingerprints, so a change here needs a new `fit_format`.
test_that("fingerprints are the same on every platform", {
  parts <- list(c(a = pi, b = NA, 1:3 / 7), factor(letters), ~ log(mass), TRUE)
  expect_identical(
    fingerprints(list(parts = parts)),
    c(parts = 3137455528809592)
  )
})

test_that("an edited fit is refused, with the part that was changed", {
  fit <- small_fit()
  expect_identical(
    coef(unserialize(serialize(fit, NULL, version = 2))),
    coef(fit)
  )
  reordered <- fit
  reordered$curves <- fit$curves[8:1, ]
  expect_error(predict(reordered), "curves", class = "evocurve_error_damaged")
  fit$problem <- NULL
  expect_error(print(fit), "problem", class = "evocurve_error_damaged")
})

test_that("a fit that is taken from another object is guarded too", {
  fit <- short_mcmc(small_fit())$fit
  expect_length(coef(fit), 5L)
  fit$values[["sigma"]] <- 9
  expect_error(coef(fit), "values", class = "evocurve_error_damaged")
})

test_that("a setting that is put in the wrong part of a model is refused", {
  model <- pgp_model()
  model$noise <- 0.1
  expect_error(small_fit(model), "noise", class = "evocurve_error_damaged")
})
