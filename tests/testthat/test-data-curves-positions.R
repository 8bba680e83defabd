positions <- function(headers) {
  column_positions(headers, length(headers), NULL)
}

test_that("positions are read from column names", {
  expect_identical(positions(c("410", "-4e2", "410")), c(410, -400, 410))
  expect_identical(positions(c("400nm", "410.5 nm")), c(400, 410.5))
  expect_identical(
    positions(make.names(c("400 (nm)", "410 (nm)"))),
    c(400, 410)
  )
  for (x in list(
    c(400, 410.5),
    c(-10, -5, 0, 5),
    c(-0.5, 0.5),
    0:20 / 10,
    c(1e-4, 0.001, 0.01),
    c(10, 1e4, 1e5)
  )) {
    expect_identical(positions(make.names(x)), x)
  }
})

test_that("names that could mean two things are refused", {
  expect_refused <- function(headers, pattern) {
    expect_error(positions(headers), pattern, class = "evocurve_error_curves")
  }
  expect_refused(c("X.5", "X1", "X2"), "could mean 0.5 or -5")
  expect_refused(c("X1e.03", "X1e.04"), "could mean")
  expect_refused(make.names(c(400, 400, 410), unique = TRUE), "X400.1")
  expect_refused(c("500Hz", "1kHz"), "different units")
  expect_refused(c("V1", "V2"), "V1")
  expect_refused(c("400", "mass"), "mass")
  expect_refused(c("400-410", "410-420"), "400-410")
})
