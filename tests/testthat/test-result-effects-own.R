case <- study_case(24, 8, studies = 14)
model <- pgp_model(mean = ~ sex + (dose | taxon) + (1 | study))
fit <- suppressMessages(pgp_fit(case$table, case$tree, model))
nodes <- seq_along(case$slopes)

test_that("a node's response is the change in its curve for one unit", {
  own <- pgp_effects(fit, nodes = nodes, parameter_uncertainty = FALSE)
  at <- function(dose) {
    predict(
      fit,
      nodes,
      newdata = data.frame(dose),
      parameter_uncertainty = FALSE
    )$mean
  }
  expect_close(own$mean, at(1) - at(0))
  expect_gt(mean(own$lower < case$slopes & case$slopes < own$upper), 0.88)
  expect_gt(cor(rowMeans(own$mean), case$slopes), 0.9)
  expect_identical(unique(as.data.frame(own)$node), nodes)
})

test_that("a node's response holds its interactions, however they are coded", {
  table <- transform(case$table, odd = taxon %in% c("t1", "t3", "t5", "t7"))
  table$y <- table$y + 2 * table$dose * (table$odd + (table$sex == "m"))
  model <- pgp_model(mean = ~ scale(dose) * (odd + sex) + (dose | taxon))
  fit <- suppressMessages(pgp_fit(table, case$tree, model))
  at <- function(dose) {
    predict(fit, 1:4, newdata = data.frame(dose), parameter_uncertainty = FALSE)
  }
  own <- pgp_effects(fit, nodes = 1:4, parameter_uncertainty = FALSE)
  expect_close(own$mean, at(1)$mean - at(0)$mean)
})

test_that("a study's curve is what it adds to a reading", {
  own <- pgp_effects(fit, by = "study", parameter_uncertainty = FALSE)
  rows <- data.frame(taxon = "t3", x = case$x, sex = "f", dose = 0.2)
  added <- augment(fit, cbind(rows, study = "c"))$.fitted -
    augment(fit, rows)$.fitted
  expect_close(own$mean[own$of == "c", ], added, 1e-3)
  expect_gt(
    cor(
      c(scale(own$mean, scale = FALSE)),
      c(scale(case$offsets, scale = FALSE))
    ),
    0.98
  )
})

test_that("a study that was not measured widens a new reading's interval", {
  rows <- data.frame(
    taxon = "t3",
    x = 0.4,
    sex = "f",
    dose = 0.2,
    study = c("c", "new")
  )
  widths <- with(augment(fit, rows, "prediction"), .upper - .lower)
  expect_gt(widths[[2]], 3 * widths[[1]])
})

test_that("a blank in newdata is a covariate that is not given", {
  rows <- data.frame(taxon = "t3", x = 0.4, sex = c("", NA, "f"))
  fitted <- augment(fit, rows)$.fitted
  expect_close(fitted[1:2], rep(augment(fit, rows[1, 1:2])$.fitted, 2))
})

test_that("the terms' sizes are printed, tidied and shared out", {
  table <- tidy(fit, conf.int = TRUE)
  study <- table[table$term == "sd(study)", ]
  truth <- sqrt(mean(case$offsets^2))
  expect_true(study$conf.low < truth && truth < study$conf.high)
  expect_gt(table$estimate[table$term == "heritable(dose | taxon)"], 0.6)
  expect_output(print(fit), "study: standard deviation")
  expect_equal(sum(variance_shares(fit)), 1)
})

test_that("a sample of trees pools the nodes' responses", {
  fits <- suppressMessages(pgp_fit(case$table, c(case$tree, case$tree), model))
  expect_close(
    pgp_effects(fits, nodes = c(2, 30))$upper,
    pgp_effects(fit, nodes = c(2, 30))$upper,
    1e-4
  )
})

test_that("many studies share a panel, and a few nodes have their own", {
  panels <- function(effects) {
    nrow(ggplot2::ggplot_build(plot(effects))$layout$layout)
  }
  expect_identical(panels(pgp_effects(fit, by = "study")), 1L)
  expect_identical(panels(pgp_effects(fit, nodes = 1:3)), 3L)
})

test_that("nodes and groupings that the mean lacks are refused", {
  plain <- suppressMessages(pgp_fit(
    case$table,
    case$tree,
    pgp_model(mean = ~sex)
  ))
  expect_error(pgp_effects(plain, nodes = 1), "same effects")
  expect_error(pgp_effects(plain, by = "study"), "needs a grouping")
  expect_error(pgp_effects(fit, by = "site"), "study")
  expect_error(pgp_effects(fit, nodes = 1, by = "study"), "not both")
  expect_error(augment(fit, data.frame(taxon = "t1")), "column x")
})
