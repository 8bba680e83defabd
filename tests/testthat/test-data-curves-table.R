test_that("every layout of a data frame gives the same curves", {
  y <- rbind(B = c(1, NA, 3), C = NA, A = c(4, 5, 6))
  colnames(y) <- c(400, 410, 420)
  long <- data.frame(
    Taxon = factor(rownames(y)),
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
  long <- data.frame(bird = long$Taxon, y = "n", Hz = long$X, dB = long$Y)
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
  expect_identical(as_curves(long)$covariates, data.frame(replicate = 1:3))
  expect_identical(
    as_curves(long, drop = "replicate"),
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
  expect_refused(cbind(long, y = 1), "Columns 3 and 4")
  expect_refused(long[-1], "no column for taxon")
  expect_refused(cbind(X = 1:2, long[-2], Hz = 5), "no column for x")
  expect_refused(long, "names no column", y = "dB")
  expect_refused(long, "name of a column", x = 1:2)
  expect_refused(long[0, ], "no measured value")
})

test_that("several columns of y are channels, with gaps and errors", {
  long <- data.frame(
    taxon = c("A", "A", "B"),
    x = c(1, 2, 1),
    length = c(5, 6, 7),
    width = c(1, NA, 3),
    e1 = c(0.1, 0.2, 0.3),
    e2 = c(0.4, NA, 0.6)
  )
  curves <- as_curves(long, y = c("length", "width"), se = c("e1", "e2"))
  expect_identical(
    as.data.frame(curves),
    data.frame(
      taxon = c("A", "A", "B", "A", "B"),
      x = c(1, 2, 1, 1, 1),
      y = c(5, 6, 7, 1, 3),
      se = c(0.1, 0.2, 0.3, 0.4, 0.6),
      channel = factor(rep(c("length", "width"), 3:2))
    )
  )
  expect_identical(as_curves(as.data.frame(curves)), curves)
  shared <- as_curves(long, y = c("length", "width"), se = "e1")
  expect_identical(shared$se, c(0.1, 0.2, 0.3, 0.1, 0.3))
  expect_error(
    as_curves(long, y = "length", se = c("e1", "e2")),
    "one for each"
  )
  expect_error(
    as_curves(cbind(long, channel = "u"), y = c("length", "width")),
    "not from both"
  )
})

test_that("trials stay with their points", {
  long <- data.frame(
    taxon = c("A", "B", "A", "B"),
    x = c(1, 1, 2, 2),
    y = c(0, 3, NA, 9),
    trials = c(10, 20, NA, 9)
  )
  curves <- as_curves(long)
  expect_identical(as.data.frame(curves)$trials, c(10, 20, 9))
  expect_identical(curves["B", 2:1]$trials, c(9, 20))
  expect_identical(as_curves(as.data.frame(curves)), curves)
  expect_output(print(curves), "trials: +9 to 20")
  expect_null(as_curves(long, trials = FALSE)$trials)
  for (bad in c(-1, NA)) {
    long$trials[4] <- bad
    expect_error(as_curves(long), "Row 4", class = "evocurve_error_curves")
  }
  curves$trials <- -curves$trials
  expect_error(as_curves(curves), "trials", class = "evocurve_error_damaged")
})

test_that("columns can be left out, and codes matched by value", {
  y <- rbind(A = c(`0` = 1, `2` = NA), B = c(3, 4))
  wide <- data.frame(record = 7:8, species = c("A", "B"), y, row.names = NULL)
  expect_error(as_curves(wide), "record.*drop")
  for (drop in list("Record", 1)) {
    expect_identical(as.matrix(as_curves(wide, drop = drop)), y)
  }
  expect_error(as_curves(wide, drop = "site"), "names no column")
  expect_error(as_curves(wide, drop = 9), class = "evocurve_error_argument")
  coded <- cbind(id = 1:2, replace(y, 3, -999))
  expect_identical(as.matrix(as_curves(coded, drop = 1, na = -999)), y)
  zeros <- data.frame(taxon = "A", x = 0:1, y = c(5, 0), se = 0)
  expect_identical(as_curves(zeros, na = 0)$y, 5)
})

test_that("each spectrum may have its own wavelengths", {
  pairs <- data.frame(c(1, 3, 5), c(10, 30, 50), c(2, 3, NA), c(20, 31, NA))
  expected <- rbind(A = c(10, NA, 30, 50), B = c(NA, 20, 31, NA))
  colnames(expected) <- c(1, 2, 3, 5)
  for (axes in list(
    c("Wavelength", "Wavelength"),
    c("Wavelength", "Wavelength.1"),
    c("nm...1", "nm...3"),
    c("wl_A", "wl_B"),
    c("x", "x")
  )) {
    names(pairs) <- c(rbind(axes, c("A", "B")))
    expect_identical(as.matrix(as_curves(pairs)), expected)
    expect_identical(as.matrix(as_curves(pairs, x = axes[1])), expected)
  }
  pairs[3, 4] <- 1
  expect_error(as_curves(pairs), "Row 3.*no x")
})
