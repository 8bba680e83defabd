test_that("as.matrix averages repeats and puts channels side by side", {
  withr::local_seed(3)
  long <- data.frame(
    taxon = sample(c("B", "A", "C"), 25, TRUE),
    x = sample(3, 25, TRUE) / 2,
    y = stats::rnorm(25),
    channel = sample(c("u", "v"), 25, TRUE)
  )
  curves <- as_curves(long)
  means <- with(long, tapply(y, list(taxon, paste0(channel, ":", x)), mean))
  result <- as.matrix(curves)
  expect_identical(rownames(result), unique(long$taxon))
  expect_equal(result[rownames(means), colnames(means)], means)
  expect_equal(curves_matrix(curves, 2 * curves$y), 2 * result)
  expect_identical(as_curves(as.data.frame(curves)), curves)
})

test_that("curves subset as their matrix does", {
  y <- matrix(c(1:11, NA) / 2, 3, dimnames = list(c("B", "C", "A"), 4:1))
  curves <- as_curves(y)
  expect_identical(as.matrix(curves), y)
  expect_identical(curves[c("A", "B"), ], as_curves(y[c("A", "B"), ]))
  expect_identical(curves[-1, 4:3], as_curves(y[-1, 4:3]))
  expect_identical(curves[, curves$x > 2], as_curves(y[, 1:2]))
  expect_identical(curves[, c("1", "3")], as_curves(y[, c("1", "3")]))
  for (i in list("Z", 4, c(1, 1), c("A", "A"), NA, c(-1, 2), c(TRUE, FALSE))) {
    expect_error(curves[i, ], class = "evocurve_error_argument")
  }
})

test_that("print gives the size and the unmeasured taxa", {
  curves <- as_curves(rbind(`{A}` = 1:2, B = NA), x = 1:2)
  expect_output(
    print(curves),
    "2 taxa: 2 points at 2 positions.*\\{A\\}.*unmeasured: B"
  )
})

test_that("a matrix of curves reads back under a decimal comma", {
  curves <- as_curves(rbind(A = 1:2), x = c(0.5, 1.5))
  withr::local_options(OutDec = ",")
  expect_identical(as_curves(as.matrix(curves)), curves)
})
