test_that("a difference's band is a t band, and agrees with its test", {
  set.seed(1)
  taxa <- paste0("t", 1:30)
  data <- data.frame(taxon = taxa, g = gl(3, 10, labels = c("a", "b", "c")))
  y <- matrix(rnorm(150), 30, dimnames = list(taxa, 1:5)) + 2 * (data$g == "c")
  fit <- pgp_fit(y, NULL, pgp_model(mean = ~g), data)
  reach <- function(groups) ((groups$upper - groups$mean) / groups$sd)[4:6, 1]
  pointwise <- pgp_groups(fit, band = "pointwise")
  expect_close(reach(pointwise), rep(qt(0.975, 26), 3), 0.15)
  groups <- pgp_groups(fit)
  expect_close(reach(groups), rep(qt((1 + 0.95^0.2) / 2, 26), 3), 0.3)
  clear <- rowSums(groups$lower > 0 | groups$upper < 0)[4:6] > 0
  expect_identical(clear, groups$p_value <= 0.05)
  expect_identical(unname(clear), c(FALSE, TRUE, TRUE))
  expect_output(print(groups), "p_value")
  last <- tidy(groups)[30, c("estimate", "conf.low", "p.value")]
  expect_equal(
    unlist(last, use.names = FALSE),
    unname(c(groups$mean[6, 5], groups$lower[6, 5], groups$p_value[3]))
  )
  expect_null(pgp_groups(fit, parameter_uncertainty = FALSE)$p_value)
})

test_that("a state that arose once is named by every test", {
  set.seed(1)
  tree <- ape::compute.brlen(ape::stree(16, "balanced"))
  y <- matrix(rnorm(64), 16, dimnames = list(tree$tip.label, 1:4))
  data <- data.frame(
    taxon = tree$tip.label,
    once = rep(c("new", "old"), c(4, 12)),
    often = c("left", "right")
  )
  fit <- pgp_fit(y, tree, pgp_model(mean = ~ once + often, rate = ~once), data)
  expect_output(print(pgp_rates(fit)), "once = new arose only once")
  expect_output(print(pgp_groups(fit, "once")), "once = new arose only")
  expect_length(pgp_groups(fit, "often")$once, 0)
  expect_output(print(pgp_test_effects(fit, n_draws = 1)), ": once = new arose")
})

test_that("a surrogate that is the clade itself is a tie in both tests", {
  set.seed(1)
  tree <- ape::compute.brlen(ape::stree(16, "balanced"))
  data <- data.frame(tree$tip.label, gl(2, 8))
  names(data) <- c("taxon", "my diet")
  y <- matrix(rnorm(64), 16, dimnames = list(tree$tip.label, 1:4))
  y[1:8, ] <- y[1:8, ] + 20
  fit <- pgp_fit(y, tree, pgp_model(mean = ~`my diet`), data)
  groups <- pgp_groups(fit)
  effects <- pgp_test_effects(fit, "my diet")
  expect_gt(groups$p_value, 0.1)
  expect_equal(unname(groups$p_value), effects$p_value, tolerance = 0.3)
  expect_true(all(groups$lower[3, ] <= 0 & groups$upper[3, ] >= 0))
})

test_that("groups that barely overlap are compared by neither test", {
  known <- cbind(TRUE, c(rep(TRUE, 21), logical(19)))
  table <- list(x = 1:2, known = known)
  shown <- shown_difference(rep(c(1, -1), each = 20), table, table)
  expect_identical(shown, c(TRUE, FALSE))
})

test_that("groups that were measured at different x are not said to differ", {
  set.seed(1)
  case <- thermal_case(30)
  long <- case$long
  long$y <- long$y + 5 * plogis(long$x - 23.5)
  long <- long[(long$x < 24) == (case$data[long$taxon, "group"] == "a"), ]
  fit <- pgp_fit(long, case$tree, pgp_model(mean = ~group), case$data)
  groups <- pgp_groups(fit)
  expect_equal(unname(groups$p_value), 1)
  expect_true(all(groups$lower[3, ] <= 0 & groups$upper[3, ] >= 0))
})
