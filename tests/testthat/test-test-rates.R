# Two habitats that change often. `change` alters the tree's branches, given the
# habitat of each.
rate_case <- function(seed, change = function(length, b) length, tips = 48) {
  set.seed(seed)
  tree <- changed <- ape::rphylo(tips, 1, 0)
  # Without expm, ape warns that it uses its own matrix exponential.
  state <- suppressWarnings(
    ape::rTraitDisc(tree, rate = 0.4, states = c("a", "b"), ancestor = TRUE)
  )
  changed$edge.length <- change(tree$edge.length, state[tree$edge[, 2]] == "b")
  truth <- pgp_model(kernel_matern(1, 0.15), process_bm(), noise = 0.02)
  list(
    tree = tree,
    y = as.matrix(pgp_simulate(changed, 0:15 / 15, truth)),
    data = data.frame(taxon = tree$tip.label, h = state[seq_len(tips)])
  )
}

rates_of <- function(case, ..., level = 0.95) {
  fit <- pgp_fit(case$y, case$tree, pgp_model(rate = ~h, ...), case$data)
  pgp_rates(fit, level)[2, ]
}

test_that("a ratio is found with gaps, channels, counts and under a kernel", {
  case <- rate_case(1, function(length, b) length * 6^b)
  long <- as.data.frame(as_curves(case$y))
  with_y <- function(y) replace(case, "y", list(y))
  counts <- transform(long, y = rpois(length(y), exp(4 + y / 5)))
  found <- rbind(
    rates_of(case),
    rates_of(case, covariance = "kernel"),
    rates_of(with_y(replace(case$y, outer(1:48 %% 2 == 0, 1:16 > 8, "&"), NA))),
    rates_of(with_y(transform(
      long,
      channel = x > 0.5,
      x = round(15 * x) %% 8
    ))),
    rates_of(with_y(counts), family = "poisson")
  )
  expect_true(all(found$p_value < 0.02))
  expect_true(all(1 < found$ratio_lower & found$ratio_lower < 6))
  expect_true(all(6 < found$ratio_upper & found$ratio_upper < 60))
})

test_that("p-values are even on skewed curves, and agree with the intervals", {
  found <- do.call(
    rbind,
    lapply(1:16, function(seed) {
      case <- rate_case(seed)
      case$y <- exp(case$y)
      rates_of(case, level = 0.6)
    })
  )
  expect_lt(abs(mean(found$p_value) - 0.5), 3 * sqrt(1 / 12 / 16))
  outside <- found$ratio_lower > 1 | found$ratio_upper < 1
  expect_identical(outside, found$p_value <= 0.4)
  expect_true(all(
    found$ratio_lower < found$ratio & found$ratio < found$ratio_upper
  ))
})

test_that("a normal trace gives the normal interval, and holds the estimate", {
  grid <- -8:8 / 2
  trace <- list(log_ratio = grid, p_value = 2 * pnorm(-abs(grid - 1) / 0.4))
  expected <- c(exp(1 + c(-0.4, 0.4) * qnorm(0.975)), 2 * pnorm(-2.5))
  expect_equal(unname(ratio_limits(list(trace), exp(1), 0.95)), expected)
  expect_lt(ratio_limits(list(trace), 0.9, 0.95)[["ratio_lower"]], 0.9)
  expect_gt(ratio_limits(list(trace), 0.9, 0.95)[["p_value"]], 0.05)
  trace$p_value <- pmax(trace$p_value, 0.06)
  expect_equal(unname(ratio_limits(list(trace), 2, 0.95)[1:2]), c(0, Inf))
})

test_that("each taxon's noise is read from its own curve", {
  case <- rate_case(2)
  noisy <- case$data$h == "b"
  y <- outer(rnorm(48), sin(0:39 / 8)) + rnorm(48 * 40, sd = 0.1 + 0.2 * noisy)
  fit <- pgp_fit(`dimnames<-`(y, list(rownames(case$y), 1:40)), case$tree)
  noise <- tested_curves(fit)$noise * 39 * knot_table(fit)$unit[[1]]^2
  expect_close(c(tapply(noise, noisy, mean)), c(0.1, 0.3)^2, 0.25)
})
