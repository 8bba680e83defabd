test_that("ages maximise the dense likelihood, whichever nodes are measured", {
  for (nodes in list("tips", "all", c(1:4, 6))) {
    case <- four_tips(nodes = nodes, x = 0:20)
    fit <- clock_fit(case)
    at <- coef(fit)
    expect_named(at, c("sigma", "lambda", "age_5", "age_6", "age_7"))
    expect_close(fit$loglik, dense_clock(case, at))
    dense <- optim(
      at,
      function(at) -dense_clock(case, at),
      method = "BFGS",
      hessian = TRUE,
      control = list(parscale = at / 10)
    )
    expect_lt(-dense$value - fit$loglik, 1e-5)
    expect_close(vcov(fit), solve(dense$hessian), 0.01)
  }
})

test_that("the thesis's three formulas equal the dense value", {
  case <- four_tips(nodes = "all", x = 0:20)
  y <- as.matrix(case$curves)
  space <- 4 * exp(-outer(case$x, case$x, "-")^2 / (2 * 1.5^2))
  density <- function(y, v) {
    -(length(y) *
      log(2 * pi) +
      c(determinant(v)$modulus) +
      sum(y * solve(v, y))) /
      2
  }
  edge <- case$tree$edge
  decay <- exp(-case$tree$edge.length / 6)
  product <- density(y[5, ], space) +
    sum(sapply(seq_along(decay), function(k) {
      density(
        y[edge[k, 2], ] - decay[k] * y[edge[k, 1], ],
        (1 - decay[k]^2) * space
      )
    }))
  kronecker_formula <- function(nodes) {
    time <- exp(-ape::dist.nodes(case$tree) / 6)[nodes, nodes]
    -(length(y[nodes, ]) *
      log(2 * pi) +
      ncol(y) * log(det(time)) +
      length(nodes) * log(det(space)) +
      sum(solve(time) * (y[nodes, ] %*% solve(space, t(y[nodes, ]))))) /
      2
  }
  at <- c(2, 1.5, c(5, 1, 2) / 6)
  ours <- function() pgp_loglik(case$curves, case$tree, kerr_model(2, 1.5, 6))
  expect_close(
    c(ours(), product, kronecker_formula(1:7)),
    rep(dense_clock(case, at), 3)
  )
  case$curves <- case$curves[1:4, ]
  expect_close(c(ours(), kronecker_formula(1:4)), rep(dense_clock(case, at), 2))
})

test_that("a noise-free fit on the singular grid is an error", {
  x <- seq(-5, 5, by = 0.2)
  for (seed in 1:10) {
    set.seed(seed)
    model <- if (seed %% 2 == 0) kerr_model(1.5, 1.5) else kerr_model(2, 0.8)
    curves <- pgp_simulate(NULL, x, model, nodes = 1 + seed %% 3)
    expect_error(
      pgp_fit(curves, NULL, kerr_model()),
      "noise",
      class = "evocurve_error_singular"
    )
    expect_error(
      clock_fit(four_tips(seed, x = x)),
      class = "evocurve_error_singular"
    )
  }
})

test_that("histories that collapse to one tree agree", {
  star <- list(tree = ape::read.tree(text = "(A:1,B:1,C:1);"))
  for (seed in 1:5) {
    set.seed(seed)
    truth <- ape::read.tree(text = "((A:1,B:1):5,C:6);")
    star$curves <- pgp_simulate(truth, 0:50, kerr_model(1, 1, 8))
    for (text in c("((A,C),B);", "((B,C),A);")) {
      fit <- clock_fit(star, tree = ape::read.tree(text = text))
      expect_identical(min(ape::as.phylo(fit)$edge.length), 0)
      expect_lt(abs(fit$loglik - clock_fit(star)$loglik), 1e-5)
      expect_true(all(is.na(vcov(fit)[c("age_4", "age_5"), ])))
    }
  }
})

test_that("a ranking of the ages is obeyed, by scoring and by constrOptim", {
  case <- four_tips(x = 0:100)
  problem <- new_problem(case$curves, case$tree, kerr_model())
  problem <- with_timing(problem, "clock", ranking = c(7L, 6L, 5L))
  fit <- fit_problem(problem, "ML", NULL, pgp_control())
  expect_close(coef(fit)[["age_6"]], coef(fit)[["age_7"]], 1e-12)
  expect_lt(fit$loglik, clock_fit(case)$loglik - 1)

  engine <- local_engine(problem)
  objective <- new_objective(engine, fit$coordinates, "ML", problem$timing)
  from <- state_at(objective, c(fit$optimum$point + 0.1, 1, 0.5, 0.2))
  # The barrier stops short of the boundary.
  inside <- library_rounds(objective, from, 1e-6, 30L)
  expect_lt(fit$loglik - inside$loglik, 0.01)
  for (by_library in c(TRUE, FALSE)) {
    objective$by_library <- by_library
    best <- maximise(objective, from, pgp_control())
    expect_lt(abs(best$loglik - fit$loglik), 1e-5)
  }
})

test_that("known ages give time its unit", {
  case <- four_tips()
  relative <- clock_fit(case)
  fit <- clock_fit(case, ages = c(cd = 300))
  mu <- coef(fit)[["mu"]]
  expect_close(fit$loglik, relative$loglik, 1e-7)
  expect_close(
    c(coef(fit)[c("age_5", "age_6")], 300) / mu,
    coef(relative)[3:5],
    2e-3
  )

  fossil <- ape::as.phylo(clock_fit(case, ages = c(A = 0.5, "5" = 5)))
  expect_close(ape::node.depth.edgelength(fossil)[1:4], c(4.5, 5, 5, 5))
  for (ages in list(
    c(root = 1, ab = 2),
    c(1, 2),
    c(root = 1, "5" = 1),
    c(Z = 1)
  )) {
    expect_error(clock_fit(case, ages = ages), class = "evocurve_error")
  }
  expect_error(pgp_fit(case$curves, case$tree, ages = c(root = 1)), "clock")
  expect_error(clock_fit(case, tree = NULL), class = "evocurve_error_argument")
})

test_that("each ridge is exact, and is held with a note", {
  case <- four_tips()
  value <- function(ages, sigma, process, specific = 0, mean = ~1) {
    model <- pgp_model(
      kernel_matern(sigma, 2),
      process,
      specific = specific,
      noise = 0.1,
      mean = mean
    )
    pgp_loglik(case$curves, dated_tree(case$tree, ages), model)
  }
  ages <- c(5, 1, 2)
  brownian <- value(ages, 1, process_bm())
  expect_close(value(ages - 0.25, 1, process_bm(), specific = 0.5), brownian)
  expect_close(value(ages / 4, 2, process_bm()), brownian)
  expect_close(value(-log1p(-ages / 9) / 2, 3, process_ou(1)), brownian)
  expect_close(
    value(ages, 1, process_ou(3), mean = ~0),
    value(ages / 3, 1, process_ou(1), mean = ~0)
  )

  fit <- clock_fit(case, pgp_model())
  expect_contains <- function(names, wanted) expect_true(all(wanted %in% names))
  expect_contains(
    names(fit$notes),
    c("held_process", "held_specific", "held_root")
  )
  expect_named(coef(fit), c("sigma", "lambda", "noise", "age_6", "age_7"))
  expect_close(max(ape::node.depth.edgelength(ape::as.phylo(fit))), 1)
  expect_contains(names(clock_fit(case, pgp_model(mean = ~0))$notes), "held_mu")
  expect_contains(
    names(coef(clock_fit(four_tips(nodes = "all"), pgp_model()))),
    "specific"
  )
})

test_that("a node that the curves cannot date gets no number", {
  case <- four_tips()
  case$curves <- case$curves[c("A", "C", "D"), ]
  fit <- clock_fit(case)
  pruned <- clock_fit(case, tree = ape::drop.tip(case$tree, "B"))
  expect_named(coef(fit), c("sigma", "lambda", "age_5", "age_7"))
  expect_close(logLik(fit), logLik(pruned), 1e-7)
  expect_equal(attr(logLik(fit), "df"), 4)
  expect_close(vcov(fit), vcov(pruned), 0.01)
})

test_that("on small and large trees no branch can be moved for gain", {
  for (tips in c(10, 50)) {
    data <- simulated(tips, 25)
    curves <- as_curves(data$y, data$x)
    model <- pgp_model(process = process_bm(), amplitude = 1)
    fits <- lapply(c("clock", "free"), function(branches) {
      pgp_fit(curves, data$tree, model, branches = branches)
    })
    expect_gt(fits[[2]]$loglik, fits[[1]]$loglik)
    expect_true(ape::is.ultrametric(ape::as.phylo(fits[[1]])))
    for (fit in fits) {
      tree <- ape::as.phylo(fit)
      at <- as.list(fit$values)
      fitted <- pgp_model(
        kernel_matern(at$sigma, at$lambda),
        process_bm(),
        noise = at$noise
      )
      expect_close(pgp_loglik(curves, tree, fitted), fit$loglik)
      gains <- sapply(c(outer(tips + 2:(tips - 1), c(-1, 1))), function(node) {
        shift <- (tree$edge[, 1] == abs(node)) - (tree$edge[, 2] == abs(node))
        tree$edge.length <- tree$edge.length + 1e-3 * sign(node) * shift
        if (min(tree$edge.length) < 0) {
          0
        } else {
          pgp_loglik(curves, tree, fitted) - fit$loglik
        }
      })
      expect_lt(max(gains), 1e-4)
      expect_true(
        all(pgp_loo(fit)$sd > 0) && summary(fit)$coefficients["lambda", 2] > 0
      )
    }
  }
})

test_that("ages converge where the best process is Brownian motion", {
  data <- simulated(8, 10, process = process_bm())
  curves <- as_curves(rbind(data$y, data$ancestors), data$x)
  fit <- expect_silent(pgp_fit(curves, data$tree, branches = "clock"))
  brownian <- update(fit, model = pgp_model(process = process_bm()))
  expect_gt(fit$loglik, brownian$loglik - 1e-3)
})

test_that("curves with a gap give nearly the ages of complete ones", {
  case <- four_tips(x = 0:15)
  whole <- clock_fit(case)
  case$curves <- as_curves(replace(as.matrix(case$curves), 1, NA), case$x)
  fit <- clock_fit(case)
  expect_close(coef(fit), coef(whole), 0.1)
  slices <- profile(
    fit,
    type = "slice",
    at = lapply(coef(fit), `*`, c(0.99, 1))
  )
  expect_lt(max(slices$loglik), fit$loglik + 1e-4)
})

test_that("a given rate sets the unit of time, whatever the tree's was", {
  data <- simulated(tips = 10)
  loglik <- function(model) {
    c(logLik(pgp_fit(data$y, data$tree, model, branches = "clock")))
  }
  brownian <- vapply(
    c(1e-3, 1, 1e3),
    function(sigma) {
      loglik(pgp_model(kernel_matern(sigma), process_bm(), specific = 0))
    },
    0
  )
  expect_lt(diff(range(brownian)), 1e-3)
  ou <- vapply(
    c(1e-4, 1, 1e4),
    function(mu) loglik(pgp_model(process = process_ou(mu), mean = ~0)),
    0
  )
  expect_lt(diff(range(ou)), 1e-3)
})
