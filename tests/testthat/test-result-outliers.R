clean_table <- function(seed = 1, tips = 30) {
  withr::local_seed(seed)
  tree <- ape::rcoal(tips)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), 0.3, noise = 0.05)
  list(tree = tree, y = as.matrix(pgp_simulate(tree, 0:24 / 24, truth)))
}

# How far the ancestors move, in the first fit's standard deviations.
shift_between <- function(first, second) {
  first <- pgp_ancestors(first)
  sqrt(mean(((pgp_ancestors(second)$mean - first$mean) / first$sd)^2))
}

test_that("clean curves have no slips", {
  data <- clean_table()
  fit <- pgp_fit(data$y, data$tree)
  plain <- pgp_fit(data$y, data$tree, pgp_model(robust = FALSE))
  expect_identical(nrow(pgp_outliers(fit)), 0L)
  expect_identical(coef(fit), coef(plain))
  expect_error(pgp_outliers(plain), "keeps every reading")
})

test_that("a code for no data counts as missing, wherever it stands", {
  data <- clean_table()
  for (at in list(1L, 2L, 12L, 25L, 9:13)) {
    for (code in c(-999, -1.23e34)) {
      dirty <- gappy <- data$y
      dirty["t3", at] <- code
      gappy["t3", at] <- NA
      fit <- pgp_fit(dirty, data$tree)
      found <- pgp_outliers(fit)
      expect_equal(sort(found$x), (at - 1) / 24)
      expect_identical(unique(found$taxon), "t3")
      expect_identical(unique(found$y), code)
      expect_lt(shift_between(pgp_fit(gappy, data$tree), fit), 0.1)
    }
  }
  expect_identical(nobs(fit), length(dirty))
  expect_output(print(fit), "t3 at")
})

test_that("a curve in the wrong unit counts as missing", {
  data <- clean_table(2)
  dirty <- data$y
  dirty["t5", ] <- 100 * dirty["t5", ]
  fit <- pgp_fit(dirty, data$tree)
  found <- pgp_outliers(fit)
  expect_identical(found$taxon, "t5")
  expect_identical(found$x, NA_real_)
  without <- pgp_fit(data$y[rownames(dirty) != "t5", ], data$tree)
  expect_lt(shift_between(without, fit), 0.15)
  sds <- lapply(list(fit, without), function(one) predict(one, "t5")$sd)
  expect_equal(sds[[1]], sds[[2]], tolerance = 0.05)
  expect_s3_class(ggplot2::ggplot_build(plot(found)), "ggplot_built")
})

test_that("a clade that diverged is not an outlier", {
  data <- clean_table(3)
  sizes <- lengths(ape::prop.part(data$tree))
  clade <- data$tree$tip.label[ape::prop.part(data$tree)[[which.min(sizes)]]]
  data$y[clade, ] <- data$y[clade, ] + 25
  expect_identical(nrow(pgp_outliers(pgp_fit(data$y, data$tree))), 0L)
})

test_that("an individual in the wrong unit is set aside, and no other", {
  data <- clean_table(4)
  withr::local_seed(4)
  points <- merge(as.data.frame(as_curves(data$y)), list(individual = 1:4))
  points$y <- points$y + stats::rnorm(nrow(points), sd = 0.05)
  stray <- points$taxon == "t2" & points$individual == 3
  points$y[stray] <- 100 * points$y[stray]
  found <- pgp_outliers(pgp_fit(points, data$tree))
  expect_identical(c(found$taxon, found$individual), c("t2", "3"))
})

test_that("a curve that is entered twice counts once", {
  data <- clean_table(5)
  points <- as.data.frame(as_curves(data$y))
  twice <- pgp_fit(rbind(points, points[points$taxon == "t4", ]), data$tree)
  expect_equal(coef(twice), coef(pgp_fit(points, data$tree)))
  expect_output(print(twice), "counts once:\\s+t4")
})

test_that("repeats that agree by rounding leave the noise above zero", {
  data <- clean_table(6)
  points <- as.data.frame(as_curves(round(data$y, 1)))
  fit <- pgp_fit(rbind(points, points[c(3, 90), ]), data$tree)
  expect_gte(coef(fit)[["noise"]], 0.099 / sqrt(12))
})

test_that("the search for slips is refused with a given amplitude", {
  expect_error(pgp_model(amplitude = 1, robust = TRUE), "amplitude")
  expect_error(pgp_model(robust = "yes"), "TRUE or FALSE")
})

test_that("a long curve that lacks a few readings is nearly whole", {
  withr::local_seed(7)
  tree <- ape::rcoal(20)
  truth <- pgp_model(kernel_se(1, 0.3), process_ou(1), 0.3, noise = 0.1)
  y <- as.matrix(pgp_simulate(tree, 0:299 / 299, truth))
  gappy <- replace(y, sample(length(y), 30), NA)
  expect_lt(shift_between(pgp_fit(y, tree), pgp_fit(gappy, tree)), 0.05)
})

test_that("a taxon with a level of its own is not an outlier", {
  data <- clean_table(8)
  data$y["t1", ] <- data$y["t1", ] + 30
  traits <- data.frame(taxon = rownames(data$y))
  traits$alone <- traits$taxon == "t1"
  fit <- pgp_fit(data$y, data$tree, pgp_model(mean = ~alone), traits)
  expect_identical(nrow(pgp_outliers(fit)), 0L)
  expect_identical(pgp_outliers(pgp_fit(data$y, data$tree))$taxon, "t1")
})

test_that("scores of 0 and 1 have no outliers", {
  data <- clean_table(9)
  fit <- pgp_fit(1 * (data$y > 0), data$tree)
  expect_identical(nrow(pgp_outliers(fit)), 0L)
})

test_that("a narrow peak that a clade shares is no slip, but a lone one is", {
  data <- clean_table(10)
  data$y[c("t1", "t2", "t3"), 12] <- 60 + c(0, 1, 2)
  data$y["t4", 20] <- 60
  found <- pgp_outliers(pgp_fit(data$y, data$tree))
  expect_equal(c(found$taxon, found$x), c("t4", 19 / 24))
})

test_that("a tenth of the cells may be a code", {
  data <- clean_table(11)
  cells <- withr::with_seed(1, sample(length(data$y), 75))
  fit <- pgp_fit(replace(data$y, cells, -999), data$tree)
  expect_identical(nrow(pgp_outliers(fit)), 75L)
  gappy <- pgp_fit(replace(data$y, cells, NA), data$tree)
  expect_lt(shift_between(gappy, fit), 0.01)
})

test_that("slips do not bear each other out, side by side or by chance", {
  data <- clean_table(12)
  y <- data$y + 20
  run <- y
  run["t1", 20:25] <- 1000 * y["t1", 20:25]
  expect_identical(nrow(pgp_outliers(pgp_fit(run, data$tree))), 6L)
  cells <- withr::with_seed(1, sample(length(y), 60))
  decimals <- replace(y, cells, 10 * y[cells])
  expect_identical(nrow(pgp_outliers(pgp_fit(decimals, data$tree))), 60L)
})
