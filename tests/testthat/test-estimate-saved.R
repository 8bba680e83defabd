# inst/scripts/save-format.R wrote each file, with the version that had its
# format. Never write one again.
files <- list.files(test_path("saved"), "^format-", full.names = TRUE)
every <- stats::setNames(lapply(files, readRDS), basename(files))
saved <- every[names(every) != "format-2-more.rds"]
old <- saved[["format-1.rds"]]
withr::local_options(rlib_message_verbosity = "quiet")

test_that("every saved result opens, with its own estimates and predictions", {
  for (file in every) {
    for (kind in names(file$objects)) {
      object <- file$objects[[kind]]
      expected <- file$answers[[kind]]
      # Format 1 rescaled a default's bands, and might predict from a refit.
      fit <- object[["fit"]] %||% object[["fits"]][[1]] %||% object
      lost <- c("sd", "mean")[lengths(fit[c("calibration", "broad")]) > 0]
      # Format 2 gave means under a family, and counted more in a default's df.
      if (identical(fit$format, 2L) && is_learned(fit$problem)) {
        lost <- c("loglik", if (!is.null(fit[["family"]])) "mean")
        expect_identical(opened(object)[["loglik"]], object[["loglik"]])
      }
      kept <- setdiff(names(expected), lost)
      expect_output(print(object))
      expect_equal(
        saved_answers(object)[kept],
        expected[kept],
        tolerance = 1e-6,
        label = kind
      )
      expect_identical(opened(object)[["draws"]], object[["draws"]])
    }
  }
})

test_that("a saved fit draws from the distribution that it had", {
  for (file in every) {
    for (kind in names(Filter(length, file$draws))) {
      fit <- file$objects[[kind]]
      before <- file$draws[[kind]]
      # Only whole curves use their random numbers in one order. With gaps it
      # follows a factorisation's pivots, whose ties each build breaks its way.
      if (kind %in% c("knots", "positive", "rates", "optima")) {
        expect_equal(saved_draws(fit), before, tolerance = 1e-6, label = kind)
      } else {
        draws <- matrix(saved_draws(fit, 2000), 2000)
        away <- t(matrix(before, 2)) - colMeans(draws)
        expect_lt(max(abs(away) / (apply(draws, 2, sd) + 1e-8)), 5, kind)
      }
    }
  }
})

test_that("the bands of format 1 lose their rescaling and nothing else", {
  for (kind in c("complete", "gaps", "individuals", "se", "clock", "search")) {
    fit <- old$objects[[kind]]
    expect_equal(
      saved_answers(fit)$sd * rep(fit$calibration$stretch$value, each = 2),
      old$answers[[kind]]$sd,
      tolerance = 1e-6
    )
  }
})

test_that("a default of format 1 is the kernel model of its own amplitude", {
  saved <- old$objects$broad
  expect_false(is.null(saved$broad))
  values <- as.list(saved$values)
  profile <- saved$problem$model$amplitude
  model <- pgp_model(
    kernel_matern(values$sigma, values$lambda, nu = 1 / 2),
    process_ou(values$mu),
    specific = values$specific,
    noise = values$noise,
    amplitude = stats::approxfun(profile$x, profile$value)
  )
  given <- pgp_fit(saved$curves, saved$tree, model)
  expect_equal(given$loglik, saved$loglik)
  expect_equal(
    pgp_ancestors(saved, parameter_uncertainty = FALSE)[c("mean", "sd")],
    pgp_ancestors(given)[c("mean", "sd")]
  )
  fit <- opened(saved)
  expect_identical(fit$model$amplitude, profile)
  expect_false(any(c("broad", "calibration") %in% names(fit)))
  expect_identical(fit$format, given$format)
  expect_identical(class(fit), class(given))
})

test_that("it says that update() gives the new default, which it does", {
  fit <- old$objects$complete
  withr::with_options(list(rlib_message_verbosity = "verbose"), {
    expect_message(predict(fit), "update", class = "evocurve_message_format")
    expect_no_message(predict(old$objects$exact))
  })
  expect_output(print(fit), "update")
  expect_equal(coef(update(fit)), coef(pgp_fit(fit$curves, fit$tree)))
  expect_null(update(opened(fit))$model$amplitude)
})

test_that("every verb takes a result of format 1 as it takes its migration", {
  case <- list(tree = old$objects$search$tree)
  case$y <- as.matrix(old$objects$complete$curves)
  verbs <- fit_verbs(case)
  verbs[c("print", "plot", "update", "pgp_mcmc")] <- NULL
  verbs$pgp_check$nsim <- 2
  for (kind in c("covariates", "search", "sample", "components")) {
    for (verb in names(verbs)) {
      run <- function(fit) {
        result <- run_verb(verb, c(list(fit), verbs[[verb]]))
        if (inherits(result, "evocurve_error")) class(result) else result
      }
      result <- run(old$objects[[kind]])
      expect_false(inherits(result, "condition"), paste(verb, kind))
      expect_equal(result, run(opened(old$objects[[kind]])), label = verb)
    }
  }
})

test_that("saved posteriors and tables still serve", {
  for (file in saved) {
    objects <- file$objects
    marginal <- withr::with_seed(
      1,
      pgp_marginal_likelihood(objects$complete_posterior, runs = 400)
    )
    table <- pgp_bayes_factor(objects$marginal, marginal)
    expect_lt(abs(table$log_bayes_factor[2]), 4 * table$factor_error[2])
    expect_equal(nrow(pgp_draws(objects$tree_posterior, n_draws = 3)$draws), 3)
    expect_output(print(file$topologies), "loglik")
    expect_equal(
      pgp_history(file$topologies, 2)$loglik,
      file$topologies$loglik[2],
      tolerance = 1e-5
    )
  }
})

test_that("every saved checkpoint resumes", {
  path <- withr::local_tempfile()
  for (file in saved) {
    for (kind in names(file$checkpoints)) {
      writeBin(file$checkpoints[[kind]], path)
      draws <- saved_run(file$objects[[kind]], path, draws = 12)$draws
      before <- file$objects[[paste0(kind, "_posterior")]]$draws
      expect_equal(nrow(draws), 12)
      expect_equal(draws[1:10, , dimnames(before)$variable], before)
    }
  }
})

test_that("a kernel model that is fitted afresh resumes a saved checkpoint", {
  path <- withr::local_tempfile()
  writeBin(old$checkpoints$exact, path)
  fit <- update(old$objects$exact)
  expect_equal(
    saved_run(fit, path)$draws[, , "mu"],
    old$objects$exact_posterior$draws[, , "mu"]
  )
})

test_that("a later format is refused", {
  fit <- replace(small_fit(), "format", 99L)
  expect_error(predict(fit), class = "evocurve_error_format")
})

test_that("a fit may be annotated, and saved as text", {
  case <- mutation_case()
  name <- "gr\u00f6\u00dfe"
  skip_if_not(l10n_info()[["UTF-8"]])
  case$data[[name]] <- case$data$mass
  model <- pgp_model(mean = stats::reformulate(name))
  fit <- pgp_fit(case$y, case$tree, model, case$data)
  expected <- pgp_ancestors(fit)$mean
  fit$note <- "x"
  path <- withr::local_tempfile()
  saveRDS(fit, path, ascii = TRUE)
  expect_equal(pgp_ancestors(readRDS(path))$mean, expected)
  withr::local_locale(c(LC_CTYPE = "C"))
  fit <- suppressWarnings(readRDS(path))
  expect_equal(suppressWarnings(pgp_ancestors(fit))$mean, expected)
})

test_that("what format 2 discounted is still named, with its weight", {
  fit <- every[["format-2-more.rds"]]$objects$slips
  found <- pgp_outliers(fit)
  found <- found[order(found$weight), ]
  expect_identical(found$y, c(-999, NA, 9))
  expect_identical(found$weight, sort(fit$problem$learned$outliers[, 3L]))
})
