# The real packages' own objects, where those packages are installed. They are
# slow to build, so they are not among the suggested ones.

exports_of <- function(package) {
  skip_if_not_installed(package)
  asNamespace(package)
}

data_of <- function(package, name) {
  held <- new.env()
  utils::data(list = name, package = package, envir = held)
  held[[name]]
}

test_that("fda's smooths have the values and the names that fda gives them", {
  fda <- exports_of("fda")
  growth <- data_of("fda", "growth")
  basis <- fda$create.bspline.basis(c(1, 18), 8)
  smooth <- fda$smooth.basis(growth$age, growth$hgtm[, 1:3], basis)
  expected <- `colnames<-`(t(fda$eval.fd(2:9, smooth$fd)), 2:9)
  expect_equal(as.matrix(as_curves(smooth, 2:9)), expected)
  fd <- fda$fd(unname(smooth$fd$coefs), basis)
  expect_error(as_curves(fd), "Give their taxa")
  fd$fdnames[[2]] <- rownames(expected)
  expect_equal(as.matrix(as_curves(fd, 2:9)), expected)
  basis <- fda$create.fourier.basis(c(0, 20), 7)
  gait <- fda$smooth.basis(1:20 - 0.5, data_of("fda", "gait")[, 1:3, ], basis)
  expect_equal(
    c(as.matrix(as_curves(gait, 1:4))),
    c(aperm(fda$eval.fd(1:4, gait$fd), c(2, 1, 3)))
  )
})

test_that("pavo's spectra are read with their columns", {
  skip_if_not_installed("pavo")
  spectra <- data_of("pavo", "sicalis")
  curves <- as_curves(spectra, x = "wl", drop = names(spectra)[[2]])
  expected <- t(as.matrix(spectra)[, -(1:2)])
  expect_equal(as.matrix(curves), `colnames<-`(expected, spectra$wl))
})

test_that("geomorph's aligned shapes are read, alone or in its data frame", {
  geomorph <- exports_of("geomorph")
  data <- data_of("geomorph", "plethspecies")
  aligned <- geomorph$gpagen(data$land, print.progress = FALSE)
  genus <- rep_len(c("P", "Q"), 9)
  frame <- geomorph$geomorph.data.frame(aligned, phy = data$phy, genus = genus)
  for (shapes in list(aligned, frame)) {
    y <- as.matrix(as_curves(shapes))
    expect_identical(rownames(y), dimnames(data$land)[[3]])
    expect_equal(unname(y[2, ]), c(aligned$coords[, , 2]))
  }
  expect_identical(as_curves(frame, taxon = "genus")$taxa, c("P", "Q"))
})
