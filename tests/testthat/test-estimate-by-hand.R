central_differences <- function(f, at) {
  vapply(
    seq_along(at),
    function(k) {
      step <- replace(0 * at, k, 1e-5)
      (f(at + step) - f(at - step)) / 2e-5
    },
    0
  )
}

test_that("the objective is the dense Gaussian's, with its gradient", {
  case <- four_tips()
  objective <- pgp_objective(case$curves, case$tree, kerr_model(), "clock")
  expect_named(
    objective$par,
    c("log_sigma", "log_lambda", "age_5", "age_6", "age_7")
  )
  dense <- function(par) -dense_clock(case, c(exp(par[1:2]), par[3:5]))
  at <- c(0.6, 0.3, 0.9, 0.2, 0.4)
  expect_close(objective$fn(at), dense(at))
  expect_close(objective$gr(at), central_differences(dense, at), 1e-6)
})

test_that("optim and constrOptim reach the fit's peak on it", {
  case <- four_tips()
  for (branches in c("fixed", "clock", "free")) {
    fit <- pgp_fit(case$curves, case$tree, kerr_model(), branches = branches)
    objective <- pgp_objective(case$curves, case$tree, kerr_model(), branches)
    best <- with(objective, constrOptim(par, fn, gr, ui, ci))
    expect_lt(abs(best$value + fit$loglik), 0.01)
  }
  data <- simulated(specific = 0.3)
  objective <- pgp_objective(data$y, data$tree, pgp_model())
  expect_close(
    objective$gr(objective$par),
    central_differences(objective$fn, objective$par),
    1e-6
  )
  fit <- pgp_fit(data$y, data$tree, pgp_model(amplitude = 1))
  for (method in c("BFGS", "L-BFGS-B")) {
    best <- with(objective, optim(par, fn, gr, method = method))
    expect_lt(abs(best$value + fit$loglik), 1e-3)
  }
})

test_that("its constraints are the order of the ages, known ones included", {
  case <- four_tips()
  objective <- pgp_objective(
    case$curves,
    case$tree,
    kerr_model(),
    "clock",
    ages = c(root = 5)
  )
  slack <- function(par) drop(objective$ui %*% par - objective$ci)
  at <- replace(objective$par, c("age_6", "age_7"), c(1, 2))
  expect_equal(sort(slack(at)), c(1, 1, 2, 2, 3, 4))
  outside <- replace(at, "age_6", 6)
  expect_identical(objective$fn(outside), 1e10)
  expect_equal(unname(objective$gr(outside)), double(5))
  expect_identical(objective$fn(replace(at, "log_lambda", 1e4)), 1e10)
  expect_identical(
    unserialize(serialize(objective, NULL))$fn(at),
    objective$fn(at)
  )
  expect_error(objective$fn(1), class = "evocurve_error_argument")
  expect_error(
    pgp_objective(case$curves, case$tree, kerr_model(1, 1, 1)),
    "nothing to estimate"
  )
})

test_that("the thesis's model is climbed by the thesis's optimisers", {
  case <- four_tips()
  # How near to the fit's peak the points come that `optimiser` asks for.
  reached <- function(optimiser, ...) {
    best <- -Inf
    record <- function() {
      callers <- lapply(seq_len(sys.nframe()), sys.function)
      if (any(vapply(callers, identical, NA, optimiser))) {
        best <<- max(best, parent.frame()$state$loglik)
      }
    }
    fit <- with_tracer(
      "with_own_values",
      record,
      pgp_fit(case$curves, case$tree, kerr_model(), ...)
    )
    best - fit$loglik
  }
  expect_gt(reached(optim), -0.01)
  expect_gt(reached(constrOptim, branches = "clock"), -0.01)
})
