# Maximising under linear constraints as well as a box. The objective adds
#   rows      a move d is allowed if rows %*% d >= -slack(point)
#   interior  a point near a given one that is strictly inside
# and its trusted region holds the information, `weight`, in each row.

# As newton_step(). A slack that is well above zero may fall only tenfold.
constrained_step <- function(objective, state, curvature = state$information) {
  trusted <- objective$trusted(state)
  slack <- objective$slack(state$point)
  slack <- slack * (1 - 0.1 * (slack^2 * trusted$weight > 4))
  newton_step(objective, state, curvature, trusted, objective$rows, slack)
}

# constrOptim() carries on wherever scoring has not converged. Its barrier never
# lets it reach a boundary, so scoring steps finish.
barrier_steps <- function(objective, state, tolerance, iterations) {
  if (!is.null(state$shortfall)) {
    return(state)
  }
  state <- barrier_search(objective, state, tolerance, iterations, 2L)
  score_steps(objective, state, tolerance, iterations)
}

# The best state that constrOptim() sees in so many `rounds` of its barrier.
barrier_search <- function(objective, state, tolerance, iterations, rounds) {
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
      # The loss is near zero, and the tolerance is relative to it.
      function(offset) 1 + search$loss(offset),
      search$gradient,
      ui = (rows * rep(scale, each = nrow(rows)))[near, , drop = FALSE],
      ci = -slack[near],
      outer.iterations = rounds,
      control = list(maxit = iterations, reltol = tolerance)
    )
  }
  search$best()
}
