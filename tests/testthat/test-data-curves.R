test_that("a matrix keeps its rows, its columns and its unmeasured taxa", {
  y <- rbind(B = c(1, 2, 3), C = NA, A = c(4, NA, 6), B = c(7, NaN, NA))
  curves <- as_curves(y, x = c(5, 1, 5))
  expect_identical(
    curves,
    new_curves(
      c("B", "C", "A"),
      c(5, 1, 5),
      taxon = c(1L, 3L, 1L, 1L, 1L, 3L),
      column = c(1L, 1L, 1L, 2L, 3L, 3L),
      y = c(1, 4, 7, 2, 3, 6)
    )
  )
  expect_identical(as_curves(curves), curves)
})

test_that("a complete matrix is in column-major order", {
  curves <- as_curves(matrix(1:4, 2, dimnames = list(c("B", "A"), 8:9)))
  expect_identical(
    curves,
    new_curves(
      c("B", "A"),
      c(8, 9),
      c(1L, 2L, 1L, 2L),
      c(1L, 1L, 2L, 2L),
      c(1, 2, 3, 4)
    )
  )
})

test_that("one column with no position is one trait at zero", {
  trait <- new_curves(c("A", "B"), 0, 1:2, c(1L, 1L), c(1, 2))
  expect_identical(as_curves(c(A = 1, B = 2)), trait)
  expect_identical(as_curves(cbind(mass = c(A = 1, B = 2))), trait)
  expect_identical(as_curves(data.frame(taxon = c("A", "B"), m = 1:2)), trait)
  expect_identical(as_curves(cbind(X400 = c(A = 1, B = 2)))$x, 400)
})

test_that("bad matrices are refused with the cause", {
  expect_refused <- function(data, pattern, x = 1:2) {
    expect_error(as_curves(data, x), pattern, class = "evocurve_error_curves")
  }
  y <- rbind(A = c(1, 2), B = c(3, 4))
  expect_refused(unname(y), "rownames")
  expect_refused(replace(y, 4, -Inf), "Row 2 \\(\"B\"\\), column 2: \"-Inf\"")
  expect_refused(replace(y, 3, "n.d."), "Row 1 \\(\"A\"\\), column 2: \"n.d.\"")
  expect_refused(rbind(A = 1:2, 3:4), "Row 2.*no taxon")
  expect_refused(y * NA, "no measured value")
  expect_refused(y, "3 positions", x = 1:3)
  expect_refused(y, "no names", x = NULL)
  expect_refused("curves.csv", "read_curves")
  expect_refused(list(1), "not a list")
  expect_error(as_curves(y, c(1, NA)), class = "evocurve_error_argument")
  expect_error(as_curves(y, 1:2, se = "s"), class = "evocurve_error_argument")
  expect_error(as_curves(y, taxa = "s"), class = "evocurve_error_argument")
})
