test_that("flat landmarks are channels", {
  for (names in list(
    c("1.X", "1.Y", "2.X", "2.Y"),
    c("X1.X", "X1.Y", "X2.X", "X2.Y"),
    c("coords.1.X", "coords.1.Y", "coords.2.X", "coords.2.Y"),
    c("X1", "Y1", "X2", "Y2")
  )) {
    flat <- matrix(1:8 + 0, 2, dimnames = list(c("A", "B"), names))
    expected <- flat[, c(1, 3, 2, 4)]
    colnames(expected) <- c("X:1", "X:2", "Y:1", "Y:2")
    for (x in list(NULL, 1:2, c(1, 1, 2, 2))) {
      expect_identical(as.matrix(as_curves(flat, x)), expected)
    }
    expect_identical(as_curves(as.data.frame(flat)), as_curves(flat))
  }
  expect_identical(as.matrix(as_curves(expected)), expected)
})

test_that("numbered points whose x turns back are an outline", {
  square <- data.frame(
    species = rep(c("A", "B"), each = 4),
    point = 1:4,
    x = c(1, 0, -1, 0, 2, 0.1, -2, 0.2),
    y = c(0, 1, 0, -1, 0, 2, 0, -2)
  )
  expect_message(curves <- as_curves(square), "channels along \"point\"")
  expect_identical(unname(as.matrix(curves)[1, ]), c(1, 0, -1, 0, 0, 1, 0, -1))
  expect_identical(as_curves(square, x = "point", y = c("x", "y")), curves)
  expect_null(expect_silent(as_curves(square, x = "x", y = "y"))$channel)
  square$x <- square$point * 10
  expect_message(curves <- as_curves(square), "left out \"point\"")
  expect_identical(curves$x, 1:4 * 10)
  expect_message(as_curves(square, x = "point"), "as channels")
})
