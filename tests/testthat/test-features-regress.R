set.seed(1)
case <- thermal_case(40)
features <- pgp_features(pgp_fit(case$y, case$tree), n_draws = 20)

test_that("with exact curves it is phylolm on the features themselves", {
  skip_if_not_installed("phylolm")
  tree <- case$tree
  tree$edge.length <- tree$edge.length * runif(78, 0.5, 1.5)
  x <- seq(10, 40, 0.25)
  y <- case$top * exp(-(outer(case$optimum, x, "-") / 8)^2 / 2)
  exact <- pgp_features(pgp_fit(as_curves(y, x), tree), n_draws = 2)
  data <- cbind(
    case$data,
    peak_position = case$optimum,
    peak_height = apply(y, 1, max),
    area = 0.25 * (rowSums(y) - (y[, 1] + y[, 121]) / 2)
  )
  for (formula in c(area ~ z * group, log(peak_height) ~ peak_position + z)) {
    peer <- phylolm::phylolm(formula, data, tree, model = "lambda")
    found <- pgp_regress(exact, formula, case$data)
    errors <- sqrt(diag(vcov(peer)))
    expect_named(coef(found), names(coef(peer)))
    expect_lt(max(abs(coef(found) - coef(peer)) / errors), 0.05)
    expect_equal(sqrt(diag(vcov(found))), errors, tolerance = 0.02)
    expect_equal(found$lambda, peer$optpar, tolerance = 0.02)
  }
})

test_that("errors in a feature on the right do not flatten its slope", {
  found <- replicate(30, {
    truth <- rnorm(40)
    read <- truth + rnorm(40, sd = sqrt(0.5))
    y <- 2 * truth + ape::rTraitCont(case$tree, sigma = 1)
    draws <- list(
      a = outer(c(-1, 1) / sqrt(3), read / 1.5, "+"),
      b = rbind(y, y)
    )
    row <- tidy(pgp_regress(with_own_draws(features, draws), b ~ a))[2, ]
    c(row$estimate, coef(lm(y ~ read))[[2]], row$conf.low, row$conf.high)
  })
  expect_lt(median(found[2, ]), 1.5)
  expect_equal(median(found[1, ]), 2, tolerance = 0.1)
  expect_gt(mean(found[3, ] < 2 & found[4, ] > 2), 0.85)
})

test_that("its methods agree, and the plot shows the taxa and the line", {
  found <- pgp_regress(features, peak_position ~ z + group, case$data)
  table <- as.data.frame(found)
  expect_equal(table$estimate, unname(coef(found)))
  expect_equal(table$conf.low[2], confint(found, "z")[[1]])
  expect_equal(nobs(found), 40)
  expect_output(print(found), "Pagel's lambda")
  line <- drawn(plot(found), "GeomLine")
  expect_equal(coef(lm(y ~ x, line))[[2]], coef(found)[["z"]])
  expect_gt(cor(drawn(plot(found), "GeomPoint")$y, case$optimum), 0.95)
  expect_draws_silently(plot(found, "group"))
  expect_draws_silently(plot(pgp_regress(features, area ~ log(peak_height))))
})

test_that("a term sees the taxa once, and may use a constant", {
  power <- 2
  slope <- function(formula, data = case$data) {
    coef(pgp_regress(features, formula, data))[[2]]
  }
  by_hand <- transform(case$data, z = rank(z)^2)
  expect_equal(slope(area ~ I(rank(z)^power)), slope(area ~ z, by_hand))
  expect_error(slope(area ~ z, cbind(case$data, area = 1)), "both a feature")
})

test_that("a taxon without a covariate is left out and named", {
  data <- case$data
  data["t7", "z"] <- NA
  found <- pgp_regress(features, area ~ z, data[rownames(data) != "t9", ])
  expect_setequal(found$left_out, c("t7", "t9"))
  expect_output(print(found), "Left out, since a covariate is missing: t")
})

test_that("a formula that cannot be fitted says why", {
  regress <- function(formula) pgp_regress(features, formula, case$data)
  expect_error(regress(~z), "must be such as")
  expect_error(regress(z ~ group), "none of the features")
  expect_error(regress(area ~ mass), "neither a feature nor a column")
  expect_error(regress(area ~ z + I(2 * z)), "cannot be told")
  expect_error(regress(group ~ area), "one number")
  expect_error(pgp_regress(features$fit, area ~ z), "pgp_features")
})
