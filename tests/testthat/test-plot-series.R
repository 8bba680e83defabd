test_that("thinning keeps the ends and narrow peaks, and short curves whole", {
  withr::local_seed(1)
  long <- data.frame(node = 2L, x = 1:10000, y = sin(1:10000 / 500))
  long$y[c(1234L, 7777L)] <- c(9, -9)
  short <- data.frame(node = 1L, x = 1:100, y = rnorm(100L))
  thin <- thin_series(rbind(long, short)[sample(10100L), ], most = 100L)
  expect_equal(thin$y[thin$node == 1L], short$y)
  kept <- thin$x[thin$node == 2L]
  expect_lte(length(kept), 102L)
  expect_false(is.unsorted(kept))
  expect_true(all(c(1L, 1234L, 7777L, 10000L) %in% kept))
})

test_that("departures are from the interpolated average", {
  average <- average_curve(data.frame(x = c(2, 0, 2, 0), y = c(4, 0, 6, 2)))
  series <- data.frame(x = c(1, 2, 9), y = 10, upper = 11)
  expect_equal(
    depart(series, average),
    data.frame(x = c(1, 2, 9), y = c(7, 5, 5), upper = c(8, 6, 6))
  )
})

test_that("replicates are averaged within a node and x", {
  series <- data.frame(node = c(1, 1, 2, 1), x = c(0, 0, 0, 1), y = 1:4)
  expect_equal(pool_replicates(series)$y, c(1.5, 3, 4))
})

test_that("the average of curves on their own grids does not zigzag", {
  x <- seq(0, 1, length.out = 200)
  points <- data.frame(node = 1:4, x = x, y = 2 * x + c(-1, 1))
  expect_lt(max(abs(average_curve(points)$y - 2 * x)), 0.15)
})
