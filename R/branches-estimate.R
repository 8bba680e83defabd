# As estimate_parameters(), with every node's `times` too.
estimate_branches <- function(engine, spread, method, start, control) {
  problem <- engine$problem
  timing <- problem$timing
  held <- hold_unidentified(problem)
  estimated <- names(held$values)[is.na(held$values)]
  dated <- dated_nodes(timing)
  start <- check_start(start, c(estimated, names(dated)))
  aged <- names(start) %in% names(dated)
  if (any(aged)) {
    timing$times[dated[names(start)[aged]]] <- start[aged]
    timing$times <- ordered_ages(timing)
  } else if (is.null(timing$scale)) {
    timing <- in_given_units(problem, held$values, spread)
    problem <- with_times(problem, timing$times)
  }
  start <- start[!aged]
  if (is_large(timing) || identical(timing$scale, "sigma")) {
    pilot <- pilot_fit(engine, held$values, timing, spread, start, method)
    timing <- pilot$timing
    start <- pilot$start[estimated]
    problem <- with_times(problem, timing$times)
  }
  coordinates <- new_coordinates(problem, held$values, spread$pooled)
  values <- start_values(coordinates, spread, start)
  best <- climb_branches(
    engine,
    coordinates,
    timing,
    values,
    method,
    control,
    TRUE
  )
  if (!is.finite(best$loglik)) {
    abort_singular(problem, values)
  }
  if (
    identical(timing$scale, "mu") &&
      !is_large(timing) &&
      best$shortfall > 10 * control$tolerance
  ) {
    timing$times <- best$times
    best <- towards_brownian(
      engine,
      held$values,
      timing,
      best,
      spread,
      method,
      control
    )
    coordinates <- best$coordinates
  }
  timing$times <- best$times
  own <- seq_along(estimated)
  optimum <- list(
    point = best$point[own],
    shortfall = best$shortfall,
    information = best$information[own, own, drop = FALSE]
  )
  dimnames(optimum$information) <- list(estimated, estimated)
  list(
    values = best$values,
    estimated = estimated,
    loglik = best$loglik,
    converged = has_converged(best, control),
    coordinates = coordinates,
    optimum = optimum,
    times = centred_idle(timing),
    notes = c(
      held$notes,
      diagnose(coordinates, c(optimum, best["values"]), NULL),
      note_times(timing, best$values)
    )
  )
}

# Where no age gives time a unit, a given mu or Brownian sigma does. The tree
# then lends only its shape, and may be in any other unit.
in_given_units <- function(problem, values, spread) {
  height <- if (problem$model$process$family == "bm") {
    amplitude <- amplitude_at(problem$model$amplitude, problem$x)
    spread$pooled / mean(amplitude^2) / values[["sigma"]]^2
  } else {
    values["mu"][[1L]] / 5
  }
  if (is.na(height) || abs(log(height / problem$height)) < log(20)) {
    return(problem$timing)
  }
  design <- timing_design(problem)
  if (design$anchored) {
    return(problem$timing)
  }
  stretched_to(problem$timing, height, design)
}

# With mu held, Brownian motion lies at the end of a long curved ridge, where
# the times shrink and sigma grows. With mu set free it is one step away.
towards_brownian <- function(
  engine,
  values,
  timing,
  state,
  spread,
  method,
  control
) {
  problem <- with_times(engine$problem, timing$times)
  coordinates <- new_coordinates(
    problem,
    replace(values, "mu", NA),
    spread$pooled
  )
  state <- climb_branches(
    engine,
    coordinates,
    timing,
    state$values,
    method,
    control
  )
  problem <- with_times(problem, state$times)
  timing <- stretched_to(
    problem$timing,
    problem$height / state$values[["mu"]],
    timing_design(problem)
  )
  coordinates <- new_coordinates(
    with_times(problem, timing$times),
    values,
    spread$pooled
  )
  start <- replace(state$values, "mu", 1)
  c(
    climb_branches(engine, coordinates, timing, start, method, control),
    list(coordinates = coordinates)
  )
}

is_large <- function(timing) {
  length(timing$times) > most_joint_nodes
}

# Fits the parameters with the branches as they are. One that is held to give
# time a unit is fitted too, and then moved into the times.
pilot_fit <- function(engine, values, timing, spread, start, method) {
  problem <- with_times(engine$problem, timing$times)
  coordinates <- new_coordinates(
    problem,
    replace(values, timing$scale, NA),
    spread$pooled
  )
  values <- start_values(coordinates, spread, start)
  if (length(coordinates$free) > 0L) {
    state <- climb(engine, coordinates, values, method, pgp_control(0.5, 10))
    if (is.finite(state$loglik)) values <- state$values
  }
  if (!is.null(timing$scale)) {
    height <- problem$height * values[["sigma"]]^2
    if (timing$scale == "mu") {
      ratio <- problem$height / values[["mu"]]
      height <- clamp(ratio, 0.02, 5)
      values[["sigma"]] <- values[["sigma"]] *
        sqrt(expm1(-2 * ratio) / expm1(-2 * height))
    }
    timing <- stretched_to(timing, height, timing_design(problem))
  }
  list(timing = timing, start = values)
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
  if (is_large(timing)) {
    return(climb_large(engine, coordinates, timing, values, method, control))
  }
  objective <- joint_objective(engine, coordinates, timing, method)
  point <- c(
    values_to_coordinates(coordinates, values),
    timing$times[timing$free] / coordinates$height
  )
  state <- objective$evaluate(point)
  if (!is.finite(state$loglik)) {
    state <- first_state(objective, objective$interior(point))
  }
  if (!is.finite(state$loglik)) {
    return(state)
  }
  best <- maximise(objective, state, control)
  if (!restart) {
    return(best)
  }
  best <- search_length_scales(
    objective,
    best,
    state$point,
    length(engine$problem$curves$y),
    control
  )
  if (!has_converged(best, control)) {
    abort_if_against_wall(engine$problem, objective, best)
  }
  best
}

# Rounds of L-BFGS-B, each on a chart centred where the last ended. The
# tolerance is for each coordinate.
climb_large <- function(engine, coordinates, timing, values, method, control) {
  tick <- local_ticker("Fitting branches", 20 * length(engine$problem$curves$y))
  point <- values_to_coordinates(coordinates, values)
  tolerance <- control$tolerance * length(timing$free)
  for (round in seq_len(ceiling(control$max_iterations / 5))) {
    objective <- boxed_objective(engine, coordinates, timing, method, tick)
    state <- objective$evaluate(c(point, objective$centre))
    if (!is.finite(state$loglik)) {
      timing$times <- 0.9 * timing$times + 0.1 * spaced_times(timing)
      next
    }
    before <- state$loglik
    state <- optim_steps(
      objective,
      state,
      control$tolerance,
      min(10L * round, 50L)
    )
    step <- clamp(
      state$gradient / (state$diagonal + 1),
      objective$lower - state$point,
      objective$upper - state$point
    )
    state$shortfall <- sum(step * state$gradient) / 2
    point <- state$point[seq_along(point)]
    timing$times <- state$times
    if (min(state$loglik - before, 4 * state$shortfall) < tolerance) break
  }
  state
}
