# The objects are built as their packages' constructors build them.

test_that("pavo's and spectrolab's spectra are read", {
  y <- rbind(A = c(1, 2), B = c(3, NA))
  colnames(y) <- c(300, 301)
  rspec <- data.frame(wl = 300:301, t(y), row.names = NULL)
  class(rspec) <- c("rspec", "data.frame")
  expect_identical(as.matrix(as_curves(rspec)), y)
  expect_identical(as_curves(rspec, na = 2)$y, c(1, 3))
  spectra <- structure(
    list(
      value = unname(y),
      bands = c(300, 301),
      names = c("A", "B"),
      meta = data.frame(sp = c("C", "C"))
    ),
    class = "spectra"
  )
  expect_identical(as.matrix(as_curves(spectra)), y)
  leaves <- as_curves(spectra, taxon = "sp")
  expect_identical(leaves$taxa, "C")
  expect_identical(leaves$individual, factor(c("A", "A", "B")))
  spectra$names <- c("A", "A")
  expect_identical(levels(as_curves(spectra)$individual), c("A", "A.1"))
  expect_error(as_curves(spectra, taxon = "genus"), "names no column")
  spectra$value <- NULL
  expect_error(as_curves(spectra), "value", class = "evocurve_error_curves")
})

test_that("arrays and outlines have a channel for each dimension", {
  shapes <- array(c(1:12)^2, c(3, 2, 2), list(NULL, NULL, c("A", "B")))
  expected <- rbind(A = (1:6)^2, B = (7:12)^2)
  colnames(expected) <- paste0(rep(c("x:", "y:"), each = 3), 1:3)
  coo <- list(A = shapes[, , 1], B = shapes[c(1:3, 1), , 2])
  fac <- data.frame(sp = factor(c("Q", "P")))
  out <- structure(list(coo = coo, fac = fac), class = c("Out", "Coo"))
  aligned <- structure(list(coords = shapes), class = "gpagen")
  for (data in list(shapes, out, aligned)) {
    expect_identical(as.matrix(as_curves(data)), expected)
  }
  expect_identical(as_curves(out, taxon = "sp")$taxa, c("Q", "P"))
  expect_error(as_curves(unname(shapes)), "`taxon`")
  expect_identical(
    as_curves(unname(shapes), taxon = c("A", "B")),
    as_curves(shapes)
  )
  expect_error(as_curves(array(0, c(2, 9, 2))), "aperm")
  expect_error(as_curves(replace(shapes, 2, Inf)), "Inf")
})

test_that("outlines with unequal counts are placed by their length", {
  coo <- list(
    A = cbind(c(0, 3, 3), c(0, 0, 4)),
    B = cbind(c(0, 1, 1, 0), c(0, 0, 1, 1))
  )
  out <- structure(list(coo = coo), class = c("Out", "Coo"))
  expect_message(points <- as.data.frame(as_curves(out)), "share")
  expect_equal(points$x[1:7], c(c(0, 3, 7) / 12, 0:3 / 4))
  class(out)[1] <- "Ldk"
  expect_error(as_curves(out), "3 to 4 points")
})

test_that("fda's curves are evaluated", {
  fd <- function(coefs, ...) {
    basis <- list(nbasis = nrow(coefs), rangeval = c(0, 2), ...)
    names <- list("time", c("A", "B"), "value")
    structure(list(coefs = coefs, basis = basis, fdnames = names), class = "fd")
  }
  # Cubic splines sum to 1, and the means of their knots give the line y = x.
  means <- c(0, 0.5, 2.5, 4.5, 6) / 3
  splines <- fd(unname(cbind(7, means)), type = "bspline", params = 0.5)
  expect_equal(as_curves(splines)$x, means)
  x <- c(0, 0.3, 2)
  expect_equal(unname(as.matrix(as_curves(splines, x))), rbind(7, x + 0))
  expect_error(as_curves(splines, 3), "from 0 to 2")
  waves <- fd(cbind(c(2, 1, 0), c(0, 0, 3)), type = "fourier", params = 2)
  expect_equal(
    as.matrix(as_curves(waves, x)),
    `colnames<-`(rbind(A = sqrt(2) + sin(pi * x), B = 3 * cos(pi * x)), x)
  )
  waves$coefs <- array(c(waves$coefs, -waves$coefs), c(3, 2, 2))
  both <- as.matrix(as_curves(waves))
  expect_equal(unname(both[, 1:3]), -unname(both[, 4:6]))
  expect_error(as_curves(fd(diag(2), type = "power")), "eval.fd")
})

test_that("shapes may be data frames, or part of a geomorph.data.frame", {
  shapes <- array(c(1:12)^2, c(3, 2, 2), list(NULL, NULL, c("A", "B")))
  coo <- apply(shapes, 3, as.data.frame, simplify = FALSE)
  out <- structure(list(coo = coo), class = c("Out", "Coo"))
  expect_identical(as_curves(out), as_curves(shapes))
  out$coo$A$V1 <- letters[1:3]
  expect_error(as_curves(out), "no sound coo")
  frame <- list(size = 1:2, form = shapes, sp = c("Q", "P"))
  class(frame) <- "geomorph.data.frame"
  expect_identical(as_curves(frame), as_curves(shapes))
  expect_identical(as_curves(frame, taxon = "sp")$taxa, c("Q", "P"))
  frame$other <- -shapes
  expect_error(as_curves(frame), "no sound coords")
})

test_that("an rspec takes the name of its x, and columns to drop", {
  rspec <- data.frame(wl = 300:301, A = 1:2, white = 100, B = 3:4)
  class(rspec) <- c("rspec", "data.frame")
  expect_identical(
    as.matrix(as_curves(rspec, x = "wl", drop = "white")),
    rbind(A = c(`300` = 1, `301` = 2), B = 3:4)
  )
  expect_identical(as_curves(rspec, x = 5:6)$x, c(5, 6))
})

test_that("an fd is named by its fdnames, and never by fda's made-up names", {
  basis <- list(type = "fourier", nbasis = 3, rangeval = 0:1, params = 1)
  coefs <- cbind(`reps 1` = 1:3, `reps 2` = 4:6)
  named <- function(names) {
    names <- list("time", names, "values")
    structure(list(coefs = coefs, basis = basis, fdnames = names), class = "fd")
  }
  expect_identical(as_curves(named(c("A", "B")))$taxa, c("A", "B"))
  fd <- named(list("Species", c("A", "B")))
  smooth <- structure(list(fd = fd), class = "fdSmooth")
  expect_identical(as_curves(smooth)$taxa, c("A", "B"))
  expect_error(as_curves(named(colnames(coefs))), "Give their taxa")
})
