# Maximising under linear constraints as well as a box. The objective adds
#   rows      a move d is allowed if rows %*% d >= -slack(point)
#   interior  a point near a given one that is strictly inside
# and its trusted region holds the information, `weight`, in each row.

# As newton_step(). A slack that is well above zero may fall only tenfold.
constrained_step <- function(objective, state, curvature = state$information) {
  trusted <- objective$trusted(state)
  size <- length(state$point)
  scale <- sqrt(abs(diag(curvature)) + 1e-10)
  slack <- objective$slack(state$point)
  slack <- slack * (1 - 0.1 * (slack^2 * trusted$weight > 4))
  rows <- objective$rows / rep(scale, each = length(slack))
  norms <- sqrt(.rowSums(rows^2, length(slack), size))
  lower <- pmax.int(objective$lower, trusted$lower) - state$point
  upper <- pmin.int(objective$upper, trusted$upper) - state$point
  gradient <- state$gradient / scale
  curvature <- curvature / tcrossprod(scale) + diag(1e-9, size)
  solution <- solve_quadratic(
    gradient,
    curvature,
    rbind(diag(size), -diag(size), rows / norms),
    c(-lower * scale, upper * scale, slack / norms)
  )
  step <- solution$step
  gain <- sum(step * (gradient - drop(curvature %*% step) / 2))
  boxed <- solution$active[solution$active <= 2L * size]
  step <- replace(
    step / scale,
    (boxed - 1L) %% size + 1L,
    c(lower, upper)[boxed] * (1 + 1e-12)
  )
  list(step = step, gain = gain)
}

# Maximises g'd - d'Hd / 2 subject to rows %*% d >= -slack, by an active-set
# method. A row that the active ones imply can block a move only by rounding,
# and is kept out so that they stay linearly independent.
solve_quadratic <- function(gradient, curvature, rows, slack) {
  own <- seq_along(gradient)
  step <- 0 * gradient
  active <- implied <- integer()
  for (pass in seq_len(4L * length(slack))) {
    held <- rows[active, , drop = FALSE]
    count <- length(active)
    system <- rbind(
      cbind(curvature, -t(held)),
      cbind(held, matrix(0, count, count))
    )
    solution <- solve.default(
      system,
      c(gradient - curvature %*% step, double(count)),
      tol = 0
    )
    move <- solution[own]
    change <- drop(rows %*% move)
    blocks <- change < -1e-9 * max(abs(move), 1e-4)
    room <- replace(
      pmax.int(slack, 0) / -change,
      c(which(!blocks), active, implied),
      Inf
    )
    fraction <- min(room, 1)
    step <- step + fraction * move
    slack <- slack + fraction * change
    if (fraction < 1) {
      row <- which.min(room)
      if (count > 0L && qr.default(cbind(t(held), rows[row, ]))$rank <= count) {
        implied <- c(implied, row)
      } else {
        active <- c(active, row)
      }
    } else if (any(solution[-own] < -1e-8)) {
      active <- active[-which.min(solution[-own])]
      implied <- integer()
    } else {
      break
    }
  }
  list(step = step, active = active)
}

# constrOptim() carries on wherever scoring has not converged. Its barrier never
# lets it reach a boundary, so scoring steps finish.
barrier_steps <- function(objective, state, tolerance, iterations) {
  if (!is.null(state$shortfall)) {
    return(state)
  }
  from <- objective$interior(state$point)
  scale <- 1 / sqrt(abs(diag(state$information)) + 1)
  slack <- c(
    from - objective$lower,
    objective$upper - from,
    objective$slack(from)
  )
  rows <- rbind(diag(length(from)), -diag(length(from)), objective$rows)
  # A bound that is out of reach would only tilt the barrier.
  near <- slack < 1e4
  search <- tracked_search(objective, state, from, scale)
  if (all(slack > 0)) {
    stats::constrOptim(
      0 * scale,
      search$loss,
      search$gradient,
      ui = (rows * rep(scale, each = nrow(rows)))[near, , drop = FALSE],
      ci = -slack[near],
      outer.iterations = 2L,
      control = list(maxit = iterations, reltol = tolerance)
    )
  }
  score_steps(objective, search$best(), tolerance, iterations)
}
