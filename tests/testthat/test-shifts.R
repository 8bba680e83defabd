# Node 67 has the first 16 of 64 tips, and node 97 the last 32.
shift_case <- function(jump = 0, ratio = 1, seed = 1) {
  set.seed(seed)
  tree <- ape::compute.brlen(ape::stree(64, "balanced"), power = 0.5)
  truth <- pgp_model(
    kernel_matern(1, 0.1),
    process_bm(),
    specific = 0.1,
    noise = 0.02,
    rate = ~regime,
    ratios = c(b = ratio)
  )
  y <- as.matrix(pgp_simulate(clade_map(tree, 98), 0:14 / 14, truth))
  y[1:16, 7:8] <- y[1:16, 7:8] + jump
  list(tree = tree, y = y)
}

test_that("a jump and a fast clade are found, fitted and drawn", {
  case <- shift_case(jump = 6, ratio = 10, seed = 6)
  case$y[c(3, 40), 1:5] <- NA
  fit <- pgp_fit(case$y, case$tree, pgp_model(process = process_bm()))
  shifts <- pgp_shifts(fit)
  table <- as.data.frame(shifts)
  table <- table[order(table$type), ]
  expect_identical(table$node, c(67L, 98L))
  expect_identical(table$type, c("mean", "rate"))
  expect_equal(table$tips, c(16, 16))
  expect_identical(table$clade, c("t1 to t16", "t33 to t48"))
  expect_equal(table$size[2], 10, tolerance = 0.35)
  effects <- pgp_effects(shifts$fit)
  error <- (effects$mean - 6 * (col(effects$mean) %in% 7:8)) / effects$sd
  expect_lt(max(abs(error["shift_67", ])), 3.5)
  expect_identical(pgp_rates(shifts$fit)$regime, c("root", "node_98"))
  expect_output(print(shifts), "t1 to t16")
  expect_s3_class(ggplot2::ggplot_build(plot(shifts)), "ggplot_built")
  expect_identical(nrow(pgp_shifts(shifts$fit)$shifts), 0L)
  expect_error(pgp_shifts(shifts$fit, "rate"), class = "evocurve_error_regimes")
})

test_that("a branch that fits as well is named", {
  case <- shift_case()
  case$y[1:32, 7:8] <- case$y[1:32, 7:8] + 6
  shifts <- pgp_shifts(pgp_fit(case$y, case$tree), "mean")
  expect_setequal(c(shifts$shifts$node, shifts$shifts$rivals[[1]]), c(66, 97))
  expect_output(print(shifts), "nearly as well")
})

test_that("without a shift the fit is returned as it was", {
  case <- shift_case()
  fit <- pgp_fit(case$y, case$tree)
  shifts <- pgp_shifts(fit)
  expect_identical(shifts$fit, fit)
  expect_output(print(shifts), "No shift")
  expect_s3_class(ggplot2::ggplot_build(plot(shifts)), "ggplot_built")
  expect_error(pgp_shifts(fit, "jump"), class = "evocurve_error_argument")
  expect_error(
    pgp_shifts(update(fit, tree = NULL)),
    class = "evocurve_error_argument"
  )
})

test_that("a peak that drifts has no shift", {
  found <- vapply(1:10, FUN.VALUE = 0L, function(seed) {
    set.seed(seed)
    tree <- ape::rphylo(40, 1, 0)
    place <- 0.5 + ape::rTraitCont(tree, sigma = 0.06)
    y <- exp(-outer(place, 0:19 / 19, "-")^2 / 0.03) + rnorm(800, sd = 0.02)
    nrow(pgp_shifts(pgp_fit(`colnames<-`(y, 0:19), tree))$shifts)
  })
  expect_lte(sum(found), 1)
})

test_that("an inherited height under shapes that are not has no shift", {
  found <- vapply(1:10, FUN.VALUE = 0L, function(seed) {
    set.seed(seed)
    tree <- ape::rphylo(64, 1, 0)
    y <- outer(ape::rTraitCont(tree, sigma = 0.5), rep(1, 20)) +
      matrix(rnorm(512, sd = 0.2), 64) %*% cos(outer(1:8, pi * 0:19 / 19))
    y <- `colnames<-`(y + rnorm(1280, sd = 0.02), 0:19)
    nrow(pgp_shifts(pgp_fit(y, tree), "mean")$shifts)
  })
  expect_identical(sum(found), 0L)
})

test_that("the extreme taxa of a skewed stretch are not shifts", {
  # These have a taxon that stands out among the sizes over all the modes.
  found <- vapply(c(19, 36), FUN.VALUE = 0L, function(seed) {
    set.seed(seed)
    tree <- ape::rphylo(48, 1, 0)
    truth <- pgp_model(kernel_matern(1, 0.3), process_ou(3), noise = 0.1)
    y <- as.matrix(pgp_simulate(tree, 0:15 / 7, truth))
    y[, 1:8] <- exp(y[, 1:8])
    nrow(pgp_shifts(pgp_fit(y, tree), "mean")$shifts)
  })
  expect_identical(found, c(0L, 0L))
})

test_that("a curve that was set aside is listed, and a vague shift is not", {
  case <- shift_case()
  case$y[5, ] <- 100 * case$y[5, ]
  fit <- pgp_fit(case$y, case$tree)
  shifts <- pgp_shifts(fit)
  expect_identical(
    shifts$shifts[1:2],
    data.frame(node = 5L, type = "set aside")
  )
  expect_output(print(shifts), "No shift.*set aside")
  expect_s3_class(ggplot2::ggplot_build(plot(shifts)), "ggplot_built")
  vague <- data.frame(node = 67L, type = "rate")
  jumps <- ancestor_jumps(node_parents(case$tree))
  expect_identical(nrow(clear_shifts(fit, vague, jumps)$shifts), 0L)
})

test_that("a jump on a long stem keeps a narrow band, and is found", {
  set.seed(1)
  tree <- ape::rcoal(30)
  sample(2, 30, TRUE)
  truth <- pgp_model(kernel_matern(1, 3), process_ou(0.5), noise = 0.1)
  y <- as.matrix(pgp_simulate(tree, 1:12, truth))
  clade <- ape::extract.clade(tree, 35)$tip.label
  y[clade, 5:7] <- y[clade, 5:7] + 10
  data <- data.frame(taxon = tree$tip.label, g = tree$tip.label %in% clade)
  fit <- pgp_fit(y, tree, pgp_model(mean = ~g), data)
  expect_lt(max(pgp_effects(fit)$sd), 2)
  tree$node.label <- rep_len(c("a", "b"), 29)
  shifts <- pgp_shifts(pgp_fit(y, tree, pgp_model(rate = ~regime)))
  expect_gte(nrow(as.data.frame(shifts)), 1)
})
