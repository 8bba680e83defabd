test_that("principal axes are the singular vectors, by either method", {
  set.seed(1)
  for (shape in list(c(30, 9), c(9, 30), c(200, 170), c(170, 200))) {
    data <- matrix(rnorm(shape[1] * 3), ncol = 3) %*%
      (c(5, 2, 1) * matrix(rnorm(3 * shape[2]), 3)) +
      rnorm(prod(shape), sd = 0.3)
    found <- engine_principal_axes(data, 5L)
    truth <- svd(data, 3, 3)
    expect_equal(found$squares[1:3], truth$d[1:3]^2, tolerance = 1e-9)
    expect_equal(
      abs(crossprod(found$axes[, 1:3], truth$v)),
      diag(3),
      tolerance = 1e-5
    )
    expect_equal(
      found$scores[, 1:3],
      data %*% found$axes[, 1:3],
      tolerance = 1e-5
    )
  }
})

test_that("the number of components is found with and without noise", {
  for (noise in c(0, 0.1, 0.5)) {
    y <- component_case(2, noise = noise)$y
    found <- principal_components(y, matrix(1, nrow(y)), NULL)
    expect_identical(ncol(found$scores), 3L)
  }
  set.seed(3)
  count <- function(y) ncol(principal_components(y, matrix(1, 60), NULL)$scores)
  expect_identical(count(matrix(rnorm(1200), 60)), 1L)
  expect_identical(count(matrix(rnorm(180), 60) %*% diag(c(9, 3, 1))), 3L)
})

test_that("what is left out is split into a smooth part and noise", {
  case <- component_case(4, tips = 150L, points = 100L, noise = 0.3)
  ones <- matrix(1, 150)
  whole <- principal_components(case$y, ones, 3L)$left_out
  expect_equal(sqrt(mean(whole$noise^2)), 0.3, tolerance = 0.05)
  expect_lt(mean(colSums(whole$root^2)), 0.01)
  short <- principal_components(case$y, ones, 1L)$left_out
  missed <- sum(prcomp(case$y)$sdev[-1]^2) / 100
  expect_equal(
    mean(colSums(short$root^2) + short$noise^2),
    missed,
    tolerance = 0.05
  )
})
