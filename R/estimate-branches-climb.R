is_large <- function(timing) {
  length(timing$times) > most_joint_nodes
}

# The best state that is reached from `values` and the timing's own times. Its
# log-likelihood is -Inf if no start could be computed.
climb_branches <- function(
  engine,
  coordinates,
  timing,
  values,
  method,
  control,
  restart = FALSE
) {
  tick <- local_ticker("Fitting branches")
  suited <- if (is_large(timing)) large_objective else joint_objective
  objective <- suited(engine, coordinates, timing, method, tick)
  point <- joint_point(coordinates, values, timing)
  state <- objective$evaluate(point)
  if (!is.finite(state$loglik)) {
    state <- first_state(objective, objective$interior(point))
  }
  if (!is.finite(state$loglik)) {
    return(state)
  }
  if (is_large(timing)) {
    # The tolerance is for each time.
    tolerance <- control$tolerance * length(timing$free)
    return(projected_steps(
      objective,
      state,
      tolerance,
      5L * control$max_iterations
    ))
  }
  best <- maximise(objective, state, control)
  if (!restart) {
    return(best)
  }
  if (is_uncertain_along_x(best, state$point, engine$problem)) {
    best <- multistart(objective, best, "x", control)
  }
  settled(engine$problem, objective, best, control)
}
