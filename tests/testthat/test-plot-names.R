test_that("names lie beside their points, and cover no point or name", {
  set.seed(1)
  x <- c(rnorm(60, 100, 15), 197)
  y <- c(rnorm(60, 100, 15), 30)
  names <- placed_names(x, y, function(i) c(30, 6), c(200, 200))
  expect_gt(nrow(names), 10)
  expect_lt(nrow(names), 61)
  # At the right edge, only the left has room.
  expect_equal(unlist(names[1, ]), c(point = 61, x = 179, y = 30))
  apart <- function(x, y, across, up) {
    abs(outer(names$x, x, "-")) >= across | abs(outer(names$y, y, "-")) >= up
  }
  expect_true(all(apart(x, y, 15 + 2.5, 3 + 2.5)))
  expect_equal(apart(names$x, names$y, 30, 6), diag(nrow(names)) == 0)
  expect_false(any(diag(apart(x[names$point], y[names$point], 19, 7))))
  expect_equal(nrow(placed_names(5, 5, function(i) c(30, 6), c(10, 10))), 0)
})
