# The part of a fit that the optimiser makes: `values`, the names of those that
# are `estimated`, `loglik`, `converged`, `notes` (see fit-diagnose.R) and, if
# anything was free, `coordinates` and the `optimum` in them.
estimate_parameters <- function(engine, spread, method, start, control) {
  held <- hold_unidentified(engine$problem)
  estimated <- names(held$values)[is.na(held$values)]
  start <- check_start(start, estimated)
  if (length(estimated) == 0L) {
    return(list(
      values = held$values,
      estimated = estimated,
      converged = TRUE,
      loglik = exact_loglik(engine, held$values, method),
      notes = held$notes
    ))
  }
  coordinates <- new_coordinates(engine$problem, held$values, spread$pooled)
  points <- length(engine$problem$curves$y)
  # A point costs about a hundred times as much off a common grid.
  work <- points * if (on_grid_route(engine$problem)) 1 else 100
  tick <- local_ticker("Fitting", work)
  objective <- new_objective(engine, coordinates, method, tick)
  values <- start_values(coordinates, spread, start)
  state <- first_state(objective, values_to_coordinates(coordinates, values))
  if (!is.finite(state$loglik)) {
    abort_singular(engine$problem, values)
  }
  best <- maximise(objective, state, control)
  guess <- values_to_coordinates(coordinates, start_values(coordinates, spread))
  found <- search_peaks(objective, best, guess, points, control)
  best <- with_steady_information(objective, found$best)
  converged <- has_converged(best, control)
  if (!converged) {
    abort_if_against_wall(engine$problem, objective, best)
  }
  list(
    values = best$values,
    estimated = estimated,
    loglik = best$loglik,
    converged = converged,
    coordinates = coordinates,
    optimum = best[c("point", "information", "shortfall")],
    notes = c(held$notes, diagnose(coordinates, best, found$no_signal))
  )
}

# Next to Brownian motion, the information in mu is a small difference of vast
# numbers. Where it changes slowly, it is read a little further in.
with_steady_information <- function(objective, state) {
  rate <- state$point["mu"]
  if (isTRUE(rate < 1e-3) && rate^2 * state$information["mu", "mu"] < 0.01) {
    inside <- objective$evaluate(replace(state$point, "mu", 1e-3))
    if (is.finite(inside$loglik)) state$information <- inside$information
  }
  state
}

has_converged <- function(state, control) {
  state$shortfall <
    max(0.01, 10 * control$tolerance, 1e-5 * length(state$point))
}

# The nearest peak to `values`, with a log-likelihood of -Inf if they are a bad
# point.
climb <- function(
  engine,
  coordinates,
  values,
  method,
  control,
  lengths = NULL
) {
  objective <- new_objective(engine, coordinates, method, lengths = lengths)
  state <- objective$evaluate(values_to_coordinates(coordinates, values))
  if (!is.finite(state$loglik) || length(state$point) == 0L) {
    return(state)
  }
  maximise(objective, state, control)
}

# An estimate that stopped because the likelihood could no longer be computed
# would be an artefact of rounding.
abort_if_against_wall <- function(problem, objective, best) {
  point <- best$point + objective$step(objective, best)$step
  beyond <- objective$evaluate(clamp(point, objective$lower, objective$upper))
  if (!is.finite(beyond$loglik)) abort_singular(problem, beyond$values)
}
