case <- study_case()
whole <- pgp_model(mean = ~ mass + sex + dose + (dose | taxon) + (1 | study))
plain <- pgp_model(mean = ~ sex + (1 | study))
quiet_fit <- function(...) suppressMessages(pgp_fit(...))

test_that("the curves and their plot name the terms within taxa", {
  curves <- suppressMessages(as_curves(case$table))
  expect_output(print(curves), "covariates: .*sex")
  figure <- plot(predict(quiet_fit(curves, case$tree, plain), nodes = 1:2))
  expect_match(figure$labels$caption, "adjusted for sex and study")
})

designs <- list(
  complete = case$table,
  gaps = case$table[runif(nrow(case$table)) > 0.2, ],
  errors = cbind(case$table, se = runif(nrow(case$table), 0, 0.2))
)
for (design in names(designs)) {
  data <- designs[[design]]
  fit <- quiet_fit(data, case$tree, whole, case$traits)
  fit$problem$learned$taxon_scales[] <- 1
  data$node <- match(data$taxon, case$tree$tip.label)
  rows <- cbind(1, c(case$traits$mass, seq(-1, 1, length.out = 11)))
  dense <- dense_settings(fit, data, rows)

  test_that(paste("predictions equal the dense Gaussian's:", design), {
    # Tips in studies that did and did not measure them, and ancestors in none.
    asked <- data.frame(
      node = c(1, 2, 5, 9, 13, 14, 20),
      sex = c("f", "m", "m", "f", "m", "f", "f"),
      dose = c(0, 0.3, 1, 2, 0.5, 0.1, 0.9),
      study = c("a", "b", "c", NA, NA, "d", NA)
    )
    asked$mass <- rows[asked$node, 2]
    each <- rep(seq_len(nrow(asked)), length(case$x))
    read <- dense$at(rep(case$x, each = nrow(asked)))
    wanted <- dense_values(asked$node[each], rows[asked$node[each], ], read)
    given <- dense_given(dense, c(wanted, list(setting = asked[each, ])))
    scale <- dense$learned$scale
    bands <- predict(
      fit,
      asked$node,
      newdata = asked[-1],
      parameter_uncertainty = FALSE
    )
    expect_close(c(bands$mean), dense$learned$centre + scale * given$mean)
    expect_close(c(bands$sd^2), scale^2 * diag(given$covariance))
    set.seed(1)
    draws <- pgp_draws(
      fit,
      asked$node,
      case$x[1],
      n_draws = 4000,
      newdata = asked[-1],
      parameter_uncertainty = FALSE
    )
    draws <- matrix(draws$draws, 4000)
    first <- seq_len(nrow(asked))
    expected <- stats::cov2cor(given$covariance[first, first])
    expect_lt(max(abs(cor(draws) - expected)), 0.07)
    expect_close(
      apply(draws, 2, sd) / bands$sd[, 1],
      rep(1, 7),
      0.05
    )
  })

  test_that(paste("fitted values equal the dense Gaussian's:", design), {
    given <- dense_given(dense, dense_points(dense))
    expected <- dense$learned$centre + dense$learned$scale * given$mean
    found <- augment(fit)
    expect_close(found$.fitted[order(found$y)], expected[order(data$y)])
  })

  test_that(paste("the likelihood equals the dense Gaussian's:", design), {
    learned <- fit$problem$learned
    points <- list(
      fit$problem$settings$point,
      c(-1, -2, 1, 0, -1, 1, -1, 0.2, 0.5, 0.3, 0, 2, -1, 0)
    )
    logliks <- vapply(points, FUN.VALUE = double(2), function(point) {
      problem <- fit_to_problem(fit)
      problem$settings$point <- point
      accrued <- -expm1(-2 / learned$mu)
      fit$values[c("sigma", "specific", "mu")] <- c(
        sqrt(exp(point[1:2]) / c(accrued, 1)),
        learned$mu
      )
      dense <- dense_settings(fit, data, rows, point)
      own <- dense_points(dense)
      root <- chol(dense_between(dense, own, own) + own$errors)
      white <- backsolve(root, dense$y, transpose = TRUE)
      c(
        engine_fit_settings(problem, TRUE)$loglik,
        -sum(log(diag(root)), white^2 / 2)
      )
    })
    expect_close(diff(logliks[1, ]), diff(logliks[2, ]))
  })
}

test_that("one x agrees with a mixed model", {
  skip_if_not_installed("mgcv")
  large <- study_case(40, 8, 2, 10)
  data <- large$table[
    large$table$x == 0,
    c("taxon", "sex", "dose", "study", "x", "y")
  ]
  fit <- quiet_fit(
    data,
    NULL,
    pgp_model(mean = ~ sex + dose + (dose | taxon) + (1 | study))
  )
  data[c("taxon", "study")] <- lapply(data[c("taxon", "study")], factor)
  data$centred <- data$dose - mean(data$dose)
  peer <- mgcv::gam(
    y ~ sex +
      dose +
      s(taxon, bs = "re") +
      s(taxon, centred, bs = "re") +
      s(study, bs = "re"),
    data = data,
    method = "REML"
  )
  effects <- pgp_effects(fit, parameter_uncertainty = FALSE)
  errors <- sqrt(diag(vcov(peer)))[1:3]
  capture.output(sds <- mgcv::gam.vcomp(peer)[, 1])
  own <- tidy(fit)
  own <- own$estimate[match(
    c("sigma", "sd(dose | taxon)", "sd(study)", "noise"),
    own$term
  )]
  expect_close(own / sds, rep(1, 4), 0.04)
  expect_lt(max(abs(effects$mean - coef(peer)[1:3]) / errors), 0.02)
  expect_close(effects$sd / errors, rep(1, 3), 0.03)
  expect_lt(max(abs(augment(fit, data)$.fitted - fitted(peer))), 0.01)
})

fit <- quiet_fit(case$table, case$tree, plain)

test_that("covariates may come from either table, in any order", {
  wide <- data.frame(case$individuals, case$wide, check.names = FALSE)
  wide$dose <- NULL
  file <- withr::local_tempfile(fileext = ".csv")
  write.csv(wide, file, row.names = FALSE)
  shuffled <- case$table[sample(nrow(case$table)), ]
  others <- list(
    quiet_fit(shuffled, case$tree, plain),
    quiet_fit(wide, case$tree, plain),
    quiet_fit(
      wide[!names(wide) %in% c("sex", "study")],
      case$tree,
      plain,
      case$individuals
    ),
    quiet_fit(
      read_curves(file, covariates = c("sex", "study")),
      case$tree,
      plain
    )
  )
  for (other in others) {
    expect_close(pgp_effects(other)$mean, pgp_effects(fit)$mean, 1e-3)
    expect_close(pgp_ancestors(other)$sd, pgp_ancestors(fit)$sd, 1e-2)
  }
})

test_that("a change of units changes only the units", {
  model <- pgp_model(mean = ~ (dose | taxon) + (1 | study))
  first <- quiet_fit(case$table, case$tree, model)
  second <- quiet_fit(
    transform(case$table, y = 50 * y + 7, dose = 10 * dose - 3),
    case$tree,
    model
  )
  expect_close(
    pgp_effects(second, nodes = 1:13)$mean / 5,
    pgp_effects(first, nodes = 1:13)$mean,
    1e-2
  )
  expect_close(
    (pgp_ancestors(second)$mean - 7) / 50,
    pgp_ancestors(first)$mean,
    1e-2
  )
})

test_that("bands are wide where studies and species cannot be told apart", {
  crossed <- study_case(12, 6, studies = 6)
  nested <- crossed$table
  was <- crossed$offsets[cbind(
    match(nested$study, letters),
    match(nested$x, crossed$x)
  )]
  nested$study <- letters[
    (match(nested$taxon, crossed$tree$tip.label) + 1) %/% 2
  ]
  nested$y <- nested$y -
    was +
    2 *
      crossed$offsets[cbind(
        match(nested$study, letters),
        match(nested$x, crossed$x)
      )]
  apart <- function(table) {
    draws <- pgp_draws(
      quiet_fit(
        table,
        crossed$tree,
        pgp_model(mean = ~ sex + (dose | taxon) + (1 | study))
      ),
      c(1, 12),
      0.4,
      n_draws = 400
    )$draws
    sd(draws[, 1, 1] - draws[, 2, 1])
  }
  expect_gt(apart(nested), 4 * apart(crossed$table))
})

test_that("a rare treatment with a vast effect is no gross error", {
  table <- case$table
  table$treated <- table$individual %in% c("i1", "i9", "i17")
  table$y <- table$y + 100 * table$treated
  fit <- quiet_fit(
    table,
    case$tree,
    pgp_model(mean = ~ treated + sex + dose + (1 | study))
  )
  expect_identical(nrow(pgp_outliers(fit)), 0L)
  expect_lt(max(abs(pgp_effects(fit)$mean[2, ] - 100)), 1)
  table$y[[30]] <- 1e4
  fit <- quiet_fit(
    table,
    case$tree,
    pgp_model(mean = ~ treated + sex + dose + (1 | study))
  )
  expect_identical(pgp_outliers(fit)$y, 1e4)
})

test_that("counts and positive curves take the terms", {
  large <- study_case(20, 6)
  latent <- large$table$y / 2 + 2
  readings <- list(
    positive = exp(latent),
    poisson = rpois(length(latent), exp(latent))
  )
  for (family in names(readings)) {
    model <- pgp_model(mean = ~ sex + dose + (1 | study), family = family)
    fit <- quiet_fit(
      transform(large$table, y = readings[[family]]),
      large$tree,
      model
    )
    groups <- pgp_groups(fit, "sex", parameter_uncertainty = FALSE)
    expect_gt(cor(log(groups$mean[2, ] / groups$mean[1, ]), large$sex), 0.8)
    expect_gt(cor(augment(fit)$.fitted, exp(latent)), 0.9)
    expect_gt(mean(summary(pgp_loo(fit))$coverage), 0.88)
  }
})

test_that("the other verbs allow for the terms", {
  set.seed(1)
  expect_gt(mean(summary(pgp_loo(fit))$coverage), 0.9)
  expect_gt(pgp_check(fit, 100)$p_value, 0.05)
  by_study <- function(y) tapply(y, fit$curves$covariates$study, mean)
  sets <- rowMeans(sapply(simulate(fit, 20), `[[`, "y"))
  expect_gt(cor(by_study(sets), by_study(fit$curves$y)), 0.8)
  models <- list(without = pgp_model(), with = plain)
  ranked <- suppressMessages(pgp_compare(
    case$table,
    case$tree,
    models,
    folds = 2
  ))
  expect_identical(ranked$model, c("with", "without"))
  expect_identical(
    deparse1(unrelated_fit(fit)$model$mean),
    "~sex + (1 | study)"
  )
})

test_that("readings that lack a covariate are left out, and named", {
  table <- case$table
  table$sex[table$individual == "i3"] <- NA
  expect_message(
    lacking <- pgp_fit(table, case$tree, plain),
    "6 readings of.*sex"
  )
  expect_identical(nobs(lacking), nrow(table) - 6L)
})

test_that("terms that cannot be fitted are refused, with the cause", {
  table <- cbind(
    case$table,
    lab = "one",
    mass = case$traits$mass[match(case$table$taxon, case$tree$tip.label)]
  )
  refused <- function(mean, pattern, ...) {
    expect_error(
      quiet_fit(table, case$tree, pgp_model(mean = mean, ...)),
      pattern,
      class = "evocurve_error"
    )
  }
  refused(~ (1 | site), "site")
  refused(~ (1 | lab), "same for every reading")
  refused(~ (mass | taxon), "more than one value")
  refused(~ (dose | individual), "own slope")
  refused(~ (1 | log(dose)), "column's name")
  refused(~ sex + sex:mass, "sex \\* diet")
  refused(~sex, "learned covariance", covariance = "kernel")
  expect_error(
    pgp_components(table, case$tree, mean = ~sex),
    "one value for each"
  )
  expect_error(
    predict(fit, 1, newdata = data.frame(sex = "x")),
    "no effect for that value"
  )
})
