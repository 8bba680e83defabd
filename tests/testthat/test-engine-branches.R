test_that("the gradient in the lengths equals differences of the dense value", {
  for (seed in c(1, 2, 3, 4, 6, 7)) {
    case <- random_case(seed)
    case$tree$edge.length <- case$tree$edge.length + 0.01
    problem <- new_problem(case$curves, case$tree, case$model)
    engine <- local_engine(problem)
    moved <- case$tree
    moved$edge.length <- moved$edge.length * runif(nrow(moved$edge), 0.5, 2)
    values <- structure(model_values(case$model), lengths = node_lengths(moved))
    method <- c("REML", "ML")[seed %% 2 + 1]
    score <- engine_score(engine, values, method, 2L)
    shift <- rnorm(nrow(moved$edge))
    dense <- function(step) {
      moved$edge.length <- moved$edge.length + step * shift
      dense_loglik(moved, case$spec, case$data, method)
    }
    expect_close(score$loglik, dense(0))
    slope <- score$gradient[length(engine_defaults) + moved$edge[, 2]]
    expect_close(sum(slope * shift), (dense(1e-6) - dense(-1e-6)) / 2e-6, 1e-5)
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
