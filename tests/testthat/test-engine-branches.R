test_that("the gradient in the lengths equals differences of the dense value", {
  for (seed in 1:12) {
    case <- random_case(seed)
    case$tree$edge.length <- case$tree$edge.length + 0.01
    moved <- case$tree
    moved$edge.length <- moved$edge.length * runif(nrow(moved$edge), 0.5, 2)
    values <- structure(model_values(case$model), lengths = node_lengths(moved))
    method <- c("REML", "ML")[seed %% 2 + 1]
    shift <- rnorm(nrow(moved$edge))
    dense <- function(step) {
      moved$edge.length <- moved$edge.length + step * shift
      dense_loglik(moved, case$spec, case$data, method)
    }
    expected <- (dense(1e-6) - dense(-1e-6)) / 2e-6
    for (route in intersect(case$routes, c("tree", "curve"))) {
      problem <- new_problem(case$curves, case$tree, case$model, route)
      score <- engine_score(local_engine(problem), values, method, 2L)
      expect_close(score$loglik, dense(0))
      slope <- score$gradient[length(engine_defaults) + moved$edge[, 2]]
      expect_close(sum(slope * shift), expected, 1e-5)
    }
  }
})

test_that("a small tree's score holds the exact expected information", {
  set.seed(1)
  case <- new_case(ape::rtree(4), new_spec(), nodes = c(1:4, 6))
  engine <- local_engine(new_problem(case$curves, case$tree, case$model))
  score <- engine_score(engine, model_values(case$model), "REML", 2L)
  covariance <- function(at) {
    spec <- utils::modifyList(
      case$spec,
      list(
        sigma = sqrt(at[1]),
        specific = sqrt(at[2]),
        noise = sqrt(at[3]),
        lambda = exp(at[4]),
        mu = exp(at[5])
      )
    )
    case$tree$edge.length <- at[-(1:5)]
    dense_gls(case$tree, spec, case$data)
  }
  at <- c(1.2^2, 0.3^2, 0.2^2, log(0.4), log(0.9), case$tree$edge.length)
  gls <- covariance(at)
  weighted <- gls$inverse %*% gls$design
  p <- gls$inverse - weighted %*% gls$spread %*% t(weighted)
  moves <- lapply(seq_along(at), function(k) {
    step <- 1e-5 * (seq_along(at) == k)
    p %*% (covariance(at + step)$v - covariance(at - step)$v) / 2e-5
  })
  expected <- crossprod(sapply(moves, c), sapply(lapply(moves, t), c)) / 2
  kept <- c(1:5, length(engine_defaults) + case$tree$edge[, 2])
  expect_close(score$information[kept, kept], expected, 1e-6)
})

test_that("on long curves both routes agree on the lengths' information", {
  set.seed(1)
  tree <- ape::rtree(5)
  model <- pgp_model(
    kernel_matern(1, 2),
    process_ou(2),
    specific = 0.2,
    noise = 0.05,
    amplitude = 1
  )
  curves <- pgp_simulate(tree, 1:300, model)
  scores <- lapply(c("tree", "curve"), function(route) {
    engine <- local_engine(new_problem(curves, tree, model, route))
    engine_score(engine, model_values(model), "REML", 2L)
  })
  # One is the expected information, and the other that of these curves.
  scale <- tcrossprod(sqrt(diag(scores[[1]]$information)) + 1e-10)
  apart <- (scores[[2]]$information - scores[[1]]$information) / scale
  expect_lt(max(abs(apart)), 0.25)
  expect_close(
    c(scores[[2]]$length_information),
    diag(scores[[2]]$information)[-seq_along(engine_defaults)]
  )
})
