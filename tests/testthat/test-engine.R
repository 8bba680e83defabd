# Complete cases, with fewer messy, replicated and gappy ones.
cases <- function(count) {
  c(
    lapply(seq_len(count), random_case),
    lapply(seq_len(count / 2), messy_case),
    lapply(seq_len(count / 4), replicated_case),
    lapply(seq_len(count / 2), gappy_case)
  )
}

test_that("the log-likelihood equals the dense Gaussian's on every route", {
  for (case in cases(60)) {
    for (method in c("REML", "ML")) {
      expected <- dense_loglik(case$tree, case$spec, case$data, method)
      for (route in case$routes) {
        engine <- case_engine(case, route)
        expect_close(
          exact_loglik(engine, model_values(case$model), method),
          expected
        )
      }
    }
  }
})

test_that("gradients match central differences of the dense log-likelihood", {
  moved <- function(spec, name, step) {
    value <- spec[[name]]
    is_scale <- name %in% c("lambda", "mu")
    spec[[name]] <- if (is_scale) value * exp(step) else sqrt(value^2 + step)
    spec
  }
  for (case in cases(24)) {
    used <- engine_values(model_values(case$model)) > 0
    used["mu"] <- TRUE
    for (method in c("REML", "ML")) {
      expected <- vapply(
        names(which(used)),
        function(name) {
          ends <- vapply(
            c(-1e-6, 1e-6),
            function(step) {
              dense_loglik(
                case$tree,
                moved(case$spec, name, step),
                case$data,
                method
              )
            },
            0
          )
          diff(ends) / 2e-6
        },
        0
      )
      for (route in case$routes) {
        score <- engine_score(
          case_engine(case, route),
          model_values(case$model),
          method
        )
        expect_lt(
          max(abs(score$gradient[used] - expected) / (1 + abs(expected))),
          1e-5
        )
      }
    }
  }
})

test_that("conditional means and variances equal the dense Gaussian's", {
  for (case in cases(40)) {
    nodes <- sample(max(case$tree$edge))
    engines <- lapply(case$routes, case_engine, case = case, environment())
    for (x in list(case$x, c(0.33, -0.2, case$x[1], 1.4, 0.71))) {
      for (type in c("curve", "heritable", "observation")) {
        expected <- dense_predict(
          case$tree,
          case$spec,
          case$data,
          nodes,
          x,
          type
        )
        for (engine in engines) {
          actual <- engine_predict(
            engine,
            exactly(model_values(case$model)),
            nodes,
            x,
            type
          )
          expect_close(actual$mean, expected$mean)
          expect_close(actual$sd^2, expected$variance)
        }
      }
    }
  }
})

test_that("leave-one-out equals the dense prediction without that node", {
  for (case in cases(20)) {
    x <- sort(unique(case$x))
    errors <- case$spec$noise^2 +
      (max(case$spec$within, 0) * case$spec$amplitude(x))^2
    for (row in 1:2) {
      node <- case$nodes[row]
      rest <- case$data[case$data$node != node, ]
      # A pointwise mean that only this node measured cannot be predicted.
      known <- x %in% rest$x | isTRUE(case$spec$spline)
      expected <- dense_predict(case$tree, case$spec, rest, node, x[known])
      for (route in case$routes) {
        actual <- engine_leave_one_out(
          case_engine(case, route),
          exactly(model_values(case$model))
        )
        expect_close(actual$mean[row, known], expected$mean)
        expect_close(actual$sd[row, known]^2 - errors[known], expected$variance)
      }
    }
  }
})

test_that("joint draws have the dense conditional covariance", {
  for (case in cases(12)) {
    nodes <- unique(c(case$nodes[1], sample(max(case$tree$edge), 3)))
    for (x in list(utils::head(case$x, 3), c(0.33, case$x[1], 1.2))) {
      type <- sample(c("curve", "heritable", "observation"), 1)
      expected <- dense_predict(case$tree, case$spec, case$data, nodes, x, type)
      # Five standard errors of a sample covariance.
      limit <- 5 *
        sqrt(2 / 10000 * tcrossprod(pmax(c(expected$variance), 1e-9)))
      for (route in setdiff(case$routes, "curve")) {
        errors <- engine_draw_errors(
          case_engine(case, route),
          model_values(case$model),
          nodes,
          x,
          type,
          10000L
        )
        actual <- crossprod(matrix(errors, 10000)) / 10000
        expect_true(all(abs(actual - expected$covariance) < limit))
      }
    }
  }
})

test_that("a long smooth curve, solved at low rank, is still exact", {
  set.seed(1)
  case <- new_case(
    ape::rtree(4),
    new_spec(kernel = "se"),
    x = seq(0, 1, length.out = 90)
  )
  engine <- case_engine(case, "tree")
  values <- model_values(case$model)
  loglik <- function(lambda) {
    dense_loglik(case$tree, replace(case$spec, "lambda", lambda), case$data)
  }
  score <- engine_score(engine, values, "REML")
  expect_close(score$loglik, loglik(0.4))
  expect_close(
    score$gradient[4],
    (loglik(0.4 * exp(1e-4)) - loglik(0.4 * exp(-1e-4))) / 2e-4,
    1e-5
  )
  x <- c(0.123, 1.3)
  expected <- dense_predict(case$tree, case$spec, case$data, 1:7, x)
  actual <- engine_predict(engine, exactly(values), 1:7, x, "curve")
  expect_close(actual$mean, expected$mean)
  expect_close(actual$sd^2, expected$variance)
})
