case <- study_case(20, 6)
fit_of <- function(table, mean) {
  suppressMessages(pgp_fit(
    table,
    case$tree,
    pgp_model(mean = mean),
    case$traits[c("taxon", intersect("mass", all.vars(mean)))]
  ))
}

test_that("an effect within taxa is found, and its band agrees with its test", {
  fit <- fit_of(case$table, ~ sex + mass + (dose | taxon) + (1 | study))
  set.seed(1)
  tests <- pgp_test_effects(fit, c("sex", "mass"), 199)
  expect_identical(tests$p_value[[1]], 0.005)
  expect_gt(tests$p_value[[2]], 0.05)
  groups <- pgp_groups(fit, "sex")
  expect_identical(groups$taxa, c(f = 20L, m = 20L))
  expect_lt(groups$p_value, 0.01)
  expect_true(any(groups$lower[3, ] > 0))
  expect_true(all(groups$lower[3, ] < case$sex & case$sex < groups$upper[3, ]))
})

test_that("differences between taxa are no evidence of an effect within them", {
  # High species were given high doses, which do nothing.
  table <- case$table
  table$given <- ave(table$y, table$taxon) +
    runif(120)[match(table$individual, case$individuals$individual)] / 4
  expect_gt(cor(table$given, table$y), 0.4)
  set.seed(1)
  fit <- fit_of(table, ~ given + sex + dose + (1 | study))
  expect_gt(pgp_test_effects(fit, "given", 199)$p_value, 0.05)
})

test_that("taxa that respond in opposite ways show no common effect", {
  p <- vapply(1:12, FUN.VALUE = double(2), function(seed) {
    set.seed(seed)
    table <- case$table
    table$shaded <- (runif(120) < 0.5)[match(
      table$individual,
      case$individuals$individual
    )]
    table$y <- table$y +
      2 * table$shaded * rnorm(20)[match(table$taxon, case$tree$tip.label)]
    fit <- fit_of(table, ~ shaded + (1 | study))
    c(pgp_test_effects(fit, n_draws = 99)$p_value, pgp_groups(fit)$p_value)
  })
  expect_lte(max(rowSums(p <= 0.05)), 2)
  expect_gt(mean(p), 0.3)
})

test_that("groups may cross a covariate of taxa with one of individuals", {
  table <- transform(
    case$table,
    diet = taxon %in% case$tree$tip.label[c(TRUE, FALSE)]
  )
  fit <- fit_of(table, ~ sex * diet + (dose | taxon) + (1 | study))
  set.seed(1)
  groups <- pgp_groups(fit)
  effects <- pgp_effects(fit)$mean
  expect_close(
    groups$mean["m, TRUE - f, TRUE", ],
    effects["sexm", ] + effects["sexm:dietTRUE", ],
    1e-3
  )
  expect_identical(unname(groups$taxa), rep(10L, 4))
  expect_lt(groups$p_value[["m, FALSE - f, FALSE"]], 0.05)
})

test_that("several terms are regressed out at once, as by least squares", {
  set.seed(1)
  a <- sample(15, 60, TRUE)
  b <- sample(20, 60, TRUE)
  weights <- runif(60)
  columns <- unit_columns(cbind(rnorm(60), weights * (a + sqrt(b))))
  left <- unexplained(columns, lapply(list(a, b), level_fit, weights))
  dense <- qr(weights * model.matrix(~ factor(a) + factor(b)))
  expect_close(left[, 1], qr.resid(dense, columns[, 1]))
  expect_identical(left[, 2], double(60))
})

test_that("the sexes are compared though no taxon has both in one study", {
  table <- case$table
  table$tray <- match(table$individual, case$individuals$individual) %% 11
  fit <- fit_of(table, ~ sex + (dose | taxon) + (1 | tray) + (1 | study))
  set.seed(1)
  expect_lt(pgp_test_effects(fit, "sex", 199)$p_value, 0.02)
  expect_lt(pgp_groups(fit, "sex")$p_value, 0.02)
})

test_that("an effect that studies carry has only the studies as evidence", {
  # Four studies can give no p-value below 1 / 8.
  table <- transform(case$table, indoors = study %in% c("a", "b"))
  table$tray <- match(table$individual, case$individuals$individual) %% 11
  table$y <- table$y + 5 * table$indoors
  set.seed(1)
  fit <- fit_of(table, ~ indoors + (1 | tray) + (1 | study))
  expect_gt(pgp_test_effects(fit, n_draws = 499)$p_value, 0.08)
  fit <- fit_of(case$table, ~ sex + dose + (sex | study))
  expect_gt(pgp_test_effects(fit, "sex", 499)$p_value, 0.08)
})

test_that("one wild individual among sparse curves lends no other its effect", {
  set.seed(1)
  table <- case$table[sample(nrow(case$table), 240), ]
  table$shaded <- table$individual %in% case$individuals$individual[1:40 * 3]
  table$y <- table$y + 30 * (table$individual %in% c("i3", "i9"))
  model <- pgp_model(mean = ~ shaded + (1 | study), robust = FALSE)
  fit <- suppressMessages(pgp_fit(table, case$tree, model))
  expect_gt(pgp_test_effects(fit, n_draws = 199)$p_value, 0.05)
})

test_that("the test takes one x, and a mean with no smoothing", {
  set.seed(1)
  mean <- ~ 0 + sex + dose + (1 | study)
  one <- fit_of(case$table[case$table$x == 0.4, ], mean)
  expect_lt(pgp_test_effects(one, "sex", 199)$p_value, 0.05)
  model <- pgp_model(mean = mean, mean_basis = "pointwise")
  plain <- suppressMessages(pgp_fit(case$table, case$tree, model))
  expect_lt(pgp_test_effects(plain, "sex", 199)$p_value, 0.05)
})

test_that("a covariate of whole studies has surrogates of whole studies", {
  table <- case$table
  study <- (match(table$taxon, case$tree$tip.label) - 1L) %% 4L
  table[c("study", "indoors")] <- list(study, study < 2L)
  problem <- fit_to_problem(fit_of(table, ~ indoors + (1 | study)))
  indoors <- problem$design[, 2L, drop = FALSE] - 0.5
  drawn <- surrogates(indoors, problem)(5)
  study <- study[match(problem$curves$taxa, table$taxon)]
  expect_close(drawn, apply(drawn, 2L, ave, study))
  expect_gt(sum(apply(drawn, 2L, sd) > 0), 2)
})

test_that("a covariate may be the mean's only term", {
  table <- transform(case$table, y = y + 3 * (sex == "m"))
  fit <- fit_of(table, ~sex)
  set.seed(1)
  expect_lt(pgp_test_effects(fit, n_draws = 199)$p_value, 0.02)
  expect_lt(pgp_groups(fit)$p_value, 0.02)
})
