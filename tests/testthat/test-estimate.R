test_that("the optimum is that of the dense likelihood, on both routes", {
  data <- simulated(
    tips = 10,
    points = 8,
    specific = 0.4,
    noise = 0.3,
    seed = 6
  )
  case <- new_case(
    data$tree,
    new_spec(amplitude = function(x) 1 + 0 * x),
    x = data$x
  )
  case$data$y <- as.vector(data$y)
  for (method in c("REML", "ML")) {
    fits <- lapply(c("tree", "curve"), function(route) {
      pgp_fit(
        data$y,
        data$tree,
        pgp_model(amplitude = 1),
        method = method,
        control = pgp_control(route = route)
      )
    })
    loglik <- function(values) {
      dense_loglik(
        data$tree,
        utils::modifyList(case$spec, as.list(abs(values))),
        case$data,
        method
      )
    }
    expect_close(c(logLik(fits[[1]])), loglik(coef(fits[[1]])))
    expect_close(c(logLik(fits[[2]])), c(logLik(fits[[1]])), 1e-6)
    best <- optim(
      coef(fits[[1]]),
      loglik,
      control = list(fnscale = -1, maxit = 60)
    )
    expect_lt(best$value - logLik(fits[[1]]), 1e-4)
  }
})

test_that("a large simulation recovers its parameters", {
  data <- simulated(tips = 400, points = 30, specific = 0.3)
  fit <- pgp_fit(data$y, data$tree, pgp_model(amplitude = 1))
  expect_named(coef(fit), c("sigma", "lambda", "mu", "specific", "noise"))
  z <- (coef(fit) - c(1, 0.2, 0.8, 0.3, 0.1)) / sqrt(diag(vcov(fit)))
  expect_lt(max(abs(z)), 3)
})

test_that("any subset of the parameters can be held", {
  data <- simulated(specific = 0.4)
  full <- pgp_fit(data$y, data$tree, pgp_model(amplitude = 1))
  for (pattern in 1:31) {
    given <- as.list(coef(full))[bitwAnd(pattern, 2^(0:4)) > 0]
    model <- pgp_model(
      kernel_matern(given[["sigma"]], given[["lambda"]]),
      process_ou(given[["mu"]]),
      specific = given[["specific"]],
      noise = given[["noise"]],
      amplitude = 1
    )
    fit <- pgp_fit(data$y, data$tree, model)
    expect_setequal(names(coef(fit)), setdiff(names(coef(full)), names(given)))
    expect_lt(abs(logLik(fit) - logLik(full)), 1e-4)
  }
})

test_that("poor starts reach the same optimum", {
  data <- simulated()
  fit <- pgp_fit(data$y, data$tree)
  for (start in list(c(lambda = 20, mu = 50), list(sigma = 30, noise = 3))) {
    expect_lt(abs(logLik(update(fit, start = start)) - logLik(fit)), 1e-4)
  }
  expect_error(update(fit, start = c(tau = 1)), "tau", class = "evocurve_error")
})

test_that("a fit that stops short says so", {
  data <- simulated(tips = 200)
  expect_warning(
    fit <- pgp_fit(
      data$y,
      data$tree,
      start = c(lambda = 30, mu = 1e-3, noise = 1e-4),
      control = pgp_control(max_iterations = 1)
    ),
    class = "evocurve_warning_convergence"
  )
  expect_output(print(fit), "did not converge")
})

test_that("what a design cannot identify is held, and said", {
  data <- simulated()
  one_x <- summary(pgp_fit(data$y[, 1], data$tree))
  expect_match(one_x$notes, "lambda is not identified", all = FALSE)
  star <- pgp_fit(data$y, star_tree(rownames(data$y)))
  expect_named(coef(star), c("sigma", "lambda", "noise"))
  expect_output(print(star), "equally\\s+related")
})

test_that("no tree drops mu and specific, and one curve needs a zero mean", {
  data <- simulated()
  expect_named(coef(pgp_fit(data$y, NULL)), c("sigma", "lambda", "noise"))
  expect_error(pgp_fit(data$y), "tree = NULL", class = "evocurve_error")
  one <- data$y[1, , drop = FALSE]
  expect_error(pgp_fit(one, NULL), "mean = ~0", class = "evocurve_error")
  expect_true(pgp_fit(one, NULL, pgp_model(mean = ~0))$converged)
})

test_that("curves from a formula, with no noise at all, fit by default", {
  data <- simulated()
  x <- seq(0, 1, length.out = 120)
  y <- exp(data$y[, 1] / 4) / (1 + exp(-outer(8 + data$y[, 20], x - 0.5)))
  fit <- expect_silent(pgp_fit(as_curves(y, x), data$tree))
  expect_lt(max(abs(residuals(fit))), 1e-3)
})

test_that("results do not depend on the number of threads", {
  for (data in list(simulated(900, 40), simulated(40, 800))) {
    results <- lapply(1:2, function(threads) {
      withr::local_options(evocurve.threads = threads)
      pgp_ancestors(pgp_fit(data$y, data$tree))[c("mean", "sd")]
    })
    expect_identical(results[[1]], results[[2]])
  }
})

test_that("a forked child fits after a threaded parent", {
  skip_on_os("windows")
  data <- simulated(900, 40)
  job <- function(i) coef(pgp_fit(data$y, data$tree))
  expected <- job(0)
  expect_identical(parallel::mclapply(1:2, job, mc.cores = 2)[[2]], expected)
})

test_that("a fit survives saving, and one of another format is refused", {
  data <- simulated()
  fit <- pgp_fit(data$y, data$tree)
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(pgp_ancestors(readRDS(file)), pgp_ancestors(fit))
  fit$format <- 99L
  expect_error(predict(fit), class = "evocurve_error_format")
})
