test_that("every layout of a data frame gives the same curves", {
  y <- rbind(B = c(1, NA, 3), C = NA, A = c(4, 5, 6))
  colnames(y) <- c(400, 410, 420)
  long <- data.frame(
    Taxon = factor(rownames(y)),
    note = "n",
    X = rep(c(400, 410, 420), each = 3),
    Y = c(y)
  )
  tables <- list(
    long,
    data.frame(y),
    data.frame(X = rownames(y), y, row.names = NULL),
    data.frame(y, Species = rownames(y)),
    data.frame(wl = 40:42 * 10, t(y))
  )
  for (table in tables) {
    expect_identical(as_curves(table), as_curves(y))
  }
  names(long) <- c("bird", "y", "Hz", "dB")
  expect_identical(
    as_curves(long, taxon = "bird", x = "hz", y = "dB"),
    as_curves(y)
  )
})

test_that("long data keep individuals, errors, channels and repeats", {
  long <- data.frame(
    taxon = c(1e5, 1e5, 2, 3, NA),
    x = c(2, 2, 1, NA, NA),
    y = c(1:3, NA, NA),
    individual = c(7, 8, 7, 9, NA),
    SE = c(0, 0.1, 0.2, NA, NA),
    channel = c("v", "u", "v", "w", ""),
    replicate = 1:5
  )
  expect_identical(
    as_curves(long),
    new_curves(
      c("100000", "2", "3"),
      c(1, 2),
      c(1L, 1L, 2L),
      c(2L, 2L, 1L),
      c(1, 2, 3),
      individual = factor(c(7, 8, 7)),
      se = c(0, 0.1, 0.2),
      channel = factor(c("v", "u", "v"), c("v", "u"))
    )
  )
  expect_null(as_curves(long, se = FALSE)$se)
})

test_that("a wide table can name individuals", {
  wide <- data.frame(taxon = "A", individual = c("p", "q"), X1 = 1:2, X2 = 3:4)
  expect_identical(as_curves(wide)$individual, factor(c("p", "q", "p", "q")))
})

test_that("bad tables are refused with the column, row and value", {
  expect_refused <- function(data, pattern, ...) {
    expect_error(as_curves(data, ...), pattern, class = "evocurve_error")
  }
  wide <- data.frame(taxon = c("A", "B"), X1 = 1:2, X2 = 3:4)
  expect_refused(
    cbind(wide, family = "{cat}"),
    "Row 1, column \"family\": \"\\{cat\\}\""
  )
  expect_refused(
    replace(wide, "X2", list(factor(c("1", "n.d.")))),
    "Row 2, column \"X2\": \"n.d.\""
  )
  expect_refused(wide[2:1, -1], "no row names")
  expect_refused(data.frame(a = 1:2, b = 3:4), "no row names")
  expect_refused(data.frame(id = 1:2, X1 = 1:2, X2 = 1:2), "layout")
  long <- data.frame(taxon = c("A", "B"), x = 1:2, y = 3:4)
  expect_refused(replace(long, "y", list(c(1, -Inf))), "Row 2.*\"-Inf\"")
  expect_refused(replace(long, "x", list(c(1, NA))), "Row 2.*no x")
  expect_refused(replace(long, "taxon", list(c("", "B"))), "Row 1.*no taxon")
  expect_refused(cbind(long, se = c(1, -1)), "Row 2.*negative")
  expect_refused(cbind(long, se = c(NA, 1)), "Row 1.*no standard error")
  expect_refused(cbind(long, y = 1), "Columns 3 and 4")
  expect_refused(long[-1], "no column for taxon")
  expect_refused(cbind(X = 1:2, long[-2], Hz = 5), "no column for x")
  expect_refused(long, "names no column", y = "dB")
  expect_refused(long, "name of a column", x = 1:2)
  expect_refused(long[0, ], "no measured value")
})
