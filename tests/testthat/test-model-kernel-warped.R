warp_truth <- c(
  sigma = 1.3,
  lambda = 0.8,
  warp = 0.7,
  warp_lambda = 2,
  mu = 1.5,
  specific = 0.4,
  noise = 0.2
)

warp_model <- function(process, values = warp_truth) {
  v <- as.list(values)
  pgp_model(
    kernel_warped(v$sigma, v$lambda, v[["warp"]], v$warp_lambda),
    process(v$mu),
    specific = v$specific,
    noise = v$noise,
    amplitude = 1,
    mean = ~0
  )
}

# Equations (0.5) to (0.7) of the talk, over all nodes at each x in turn.
warp_covariance <- function(tree, smooth, x, values = warp_truth) {
  v <- as.list(values)
  path <- unname(ape::dist.nodes(tree)) / v$mu
  node <- rep(seq_len(nrow(path)), length(x))
  k <- (if (smooth) exp(-path^2 / 2) else exp(-path))[node, node]
  apart <- outer(rep(x, each = nrow(path)), rep(x, each = nrow(path)), "-")^2
  spread <- 1 +
    2 * v$warp^2 * (1 - k * exp(-apart / (2 * v$warp_lambda^2))) / v$lambda^2
  (v$sigma^2 * k + v$specific^2 * outer(node, node, "==")) /
    sqrt(spread) *
    exp(-apart / (2 * v$lambda^2 * spread)) +
    diag(v$noise^2, length(node))
}

warp_cases <- list(
  list(tree = lineage(c(0, 1, 1.5, 3)), process = process_se, smooth = TRUE),
  list(
    tree = ape::read.tree(text = "((A:1,B:0.5):1,C:1);"),
    process = process_ou,
    smooth = FALSE
  )
)

test_that("the likelihood and its gradient are those of the formula", {
  set.seed(1)
  x <- c(0, 0.4, 1, 2.5)
  for (case in warp_cases) {
    model <- warp_model(case$process)
    curves <- pgp_simulate(case$tree, x, model, "all")
    dense <- function(values) {
      dense_log_density(
        c(as.matrix(curves)[node_names(case$tree), ]),
        warp_covariance(case$tree, case$smooth, x, values)
      )
    }
    engine <- local_engine(new_problem(curves, case$tree, model))
    score <- engine_score(engine, warp_truth, "ML")
    expect_equal(score$loglik, dense(warp_truth))
    for (name in names(warp_truth)) {
      at <- function(step) {
        dense(replace(warp_truth, name, warp_truth[[name]] * exp(step)))
      }
      squared <- name %in% c("sigma", "warp", "specific", "noise")
      expect_equal(
        score$gradient[match(name, names(engine_defaults))] *
          if (squared) 2 * warp_truth[[name]]^2 else 1,
        (at(1e-5) - at(-1e-5)) / 2e-5,
        tolerance = 1e-6
      )
    }
  }
})

test_that("warped draws have that covariance, and are not Gaussian", {
  set.seed(2)
  x <- c(0, 0.5, 1.5)
  for (case in warp_cases) {
    nodes <- seq_len(max(case$tree$edge))
    draws <- engine_simulate(
      case$tree,
      warp_model(case$process),
      warp_truth,
      nodes,
      x,
      "observation",
      5000L
    )
    dim(draws) <- c(5000L, 3L * length(nodes))
    errors <- function(values) {
      v <- warp_covariance(case$tree, case$smooth, x, values)
      (crossprod(draws) / 5000 - v) / sqrt((tcrossprod(diag(v)) + v^2) / 5000)
    }
    expect_lt(max(abs(errors(warp_truth))), 4)
    expect_gt(max(abs(errors(replace(warp_truth, "warp", 0)))), 8)
  }
  step <- draws[, 1] - draws[, 1 + length(nodes)]
  expect_gt(mean(step^4) / mean(step^2)^2, 3.1)
})

test_that("a fit finds a shift, or says that there is none", {
  set.seed(3)
  tree <- ape::rcoal(16)
  x <- seq(0, 8, by = 0.5)
  fit_at <- function(warp) {
    truth <- replace(
      warp_truth,
      c("warp", "specific", "noise"),
      c(warp, 0, 0.05)
    )
    pgp_fit(
      pgp_simulate(tree, x, warp_model(process_ou, truth)),
      tree,
      warp_model(process_ou, c(specific = 0))
    )
  }
  fit <- fit_at(0.7)
  expect_true(fit$converged)
  expect_lt(abs(log(coef(fit)[["warp"]] / 0.7)), log(2))
  expect_gt(mean(summary(pgp_loo(fit))$coverage), 0.85)
  expect_output(print(fit_at(0)), "no clear shift")
  expect_error(
    pgp_loglik(
      matrix(0, 16, 400, dimnames = list(tree$tip.label, 1:400)),
      tree,
      warp_model(process_ou)
    ),
    class = "evocurve_error_size"
  )
})
