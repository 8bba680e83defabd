# The best of the allowed stationary points on every face of the region.
gain_by_enumeration <- function(gradient, curvature, rows, slack) {
  size <- length(gradient)
  faces <- lapply(0:size, utils::combn, x = length(slack), simplify = FALSE)
  gains <- lapply(unlist(faces, recursive = FALSE), function(face) {
    held <- rows[face, , drop = FALSE]
    system <- rbind(
      cbind(curvature, t(held)),
      cbind(held, diag(0, length(face)))
    )
    step <- qr.coef(qr(system), c(gradient, -slack[face]))[seq_len(size)]
    if (isTRUE(all(rows %*% step + slack > -1e-9))) {
      sum(step * (gradient - curvature %*% step / 2))
    }
  })
  max(unlist(gains))
}

# An objective on the squares of the first three parameters, whose
# log-likelihood is any function of those and the lengths.
toy_objective <- function(score, lower, upper, ...) {
  row <- list(transform = "variance", reach = Inf)
  table <- list(sigma = row, specific = row, noise = row)
  list(
    score = score,
    map = new_map(table, double()),
    lower = lower,
    upper = upper,
    names = NULL,
    large = FALSE,
    points = 1,
    rounding = 0,
    damping = 0
  ) |>
    utils::modifyList(list(...))
}

test_that("a step is the best allowed, in any units and at any rank", {
  for (seed in 1:20) {
    set.seed(seed)
    gradient <- rnorm(3, sd = 2)
    curvature <- tcrossprod(matrix(rnorm(3 * (2 + seed %% 2)), 3))
    room <- rexp(8) * (runif(8) < 0.7)
    rows <- matrix(sample(c(-1, 1), 6, replace = TRUE), 2)
    unit <- 10^runif(3, -3, 3)
    from <- room[1:3] * unit
    information <- diag(0, 8)
    information[1:3, 1:3] <- curvature / tcrossprod(unit)
    objective <- toy_objective(
      function(values, order) {
        list(
          loglik = 0,
          gradient = c(gradient / unit, double(5)),
          information = information,
          length_information = double()
        )
      },
      lower = double(3),
      upper = from + room[4:6] * unit,
      rows = rows / rep(unit, each = 2),
      limits = drop(rows %*% room[1:3]) - room[7:8],
      branch = integer()
    )
    state <- state_at(objective, from)
    step <- next_step(objective, state) / unit
    rows <- rbind(diag(3), -diag(3), rows)
    best <- gain_by_enumeration(gradient, curvature, rows, room)
    expect_gt(min(rows %*% step + room), -1e-9)
    expect_lt(abs(sum(step * (gradient - curvature %*% step / 2)) - best), 1e-6)
    expect_lt(abs(climb_steps(objective, state, 0, 0L)$shortfall - best), 1e-6)
  }
})

test_that("least squares on a lineage's ages is the isotonic regression", {
  set.seed(1)
  wanted <- rnorm(30, 1:30 / 10)
  objective <- toy_objective(
    function(values, order) {
      apart <- wanted - cumsum(attr(values, "lengths")[1:30])
      list(
        loglik = -sum(apart^2) / 2,
        gradient = c(double(8), rev(cumsum(rev(apart))), 0),
        information = diag(0, 8),
        length_information = rep(1, 31)
      )
    },
    lower = double(33),
    upper = c(0, 0, 0, rep(100, 30)),
    large = TRUE,
    tree = list(
      parent = c(2:31, 0L),
      length = double(31),
      clock = TRUE,
      free = 2:31,
      measured = 1:31,
      unit = 1,
      longest = 100
    )
  )
  from <- state_at(objective, c(0, 0, 0, 1:30))
  ages <- climb_steps(objective, from, 1e-18, 500L)$times
  expect_close(ages[-1], pmax(isoreg(wanted)$yf, 0))
})

test_that("a process accrues its variance less what the root explains", {
  tree <- lineage(c(0, 2.5))
  for (process in list(process_ou(1.7), process_bm(), process_eb(1.7))) {
    accrued <- function(mu) {
      process$values[] <- mu
      k <- engine_tree_kernel(tree, process, 1:2)
      k[1, 1] - if (k[2, 2] > 0) k[1, 2]^2 / k[2, 2] else 0
    }
    slope <- diff(log(c(accrued(1.7 / 1.0001), accrued(1.7 * 1.0001))))
    expect_close(
      accrued_variance(process, 1.7, 2.5),
      c(accrued(1.7), slope / (2 * log(1.0001))),
      1e-7
    )
  }
})
