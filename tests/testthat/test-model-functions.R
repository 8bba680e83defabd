test_that("a model keeps of a local function only what that reads", {
  made <- function() {
    ballast <- double(1e6)
    power <- 3
    raise <- function(x, n = power) if (n == 0) 1 else x * raise(x, n - 1)
    pgp_model(amplitude = function(x) 1 + raise(x), mean = ~ raise(mass))
  }
  environment(made) <- globalenv()
  bytes <- serialize(made(), NULL)
  expect_lt(length(bytes), 1e6)
  model <- unserialize(bytes)
  expect_identical(model$amplitude(2), 9)
  expect_identical(eval(quote(raise(2)), environment(model$mean)), 8)
})

test_that("an error in a user's function names that function", {
  expect_error(
    small_fit(pgp_model(amplitude = function() 1)),
    "amplitude",
    class = "evocurve_error_model"
  )
})
