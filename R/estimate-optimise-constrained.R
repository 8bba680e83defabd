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

# constrOptim(), in coordinates that the information makes independent, with
# each constraint's slack in standard errors. Its barrier never lets it reach a
# boundary: a scoring step afterwards does.
barrier_steps <- function(objective, state, tolerance, iterations) {
  from <- objective$interior(state$point)
  slack <- c(
    from - objective$lower,
    objective$upper - from,
    objective$slack(from)
  )
  if (any(slack <= 0)) {
    return(state)
  }
  axes <- t(chol.default(coordinate_covariance(state$information)))
  rows <- rbind(axes, -axes, objective$rows %*% axes)
  error <- sqrt(rowSums(rows^2))
  # A bound that is out of reach would only tilt the barrier.
  near <- slack < 1e4
  search <- tracked_search(objective, state, from, axes)
  stats::constrOptim(
    0 * from,
    # The loss is near zero, and the tolerance is relative to it.
    function(offset) 1 + search$loss(offset),
    search$gradient,
    ui = (rows / error)[near, , drop = FALSE],
    ci = -(slack / error)[near],
    mu = 0.01,
    outer.iterations = 4L,
    outer.eps = tolerance,
    control = list(maxit = iterations, reltol = tolerance)
  )
  search$best()
}
