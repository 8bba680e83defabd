# The part of a fit that the optimiser makes: `values`, the names of those that
# are `estimated`, `loglik`, `converged`, `notes` (see fit-diagnose.R) and, if
# anything was free, `coordinates` and the `optimum` in them.
estimate_parameters <- function(engine, spread, method, start, control) {
  held <- hold_unidentified(engine$problem)
  estimated <- names(held$values)[is.na(held$values)]
  start <- check_start(start, estimated)
  if (length(estimated) == 0L) {
    return(list(values = held$values, estimated = estimated, converged = TRUE,
                loglik = exact_loglik(engine, held$values, method),
                notes = held$notes))
  }
  coordinates <- new_coordinates(engine$problem, held$values, spread$pooled)
  tick <- local_ticker("Fitting", length(engine$problem$curves$y))
  objective <- new_objective(engine, coordinates, method, tick)
  values <- start_values(coordinates, spread, start)
  state <- first_state(objective, values_to_coordinates(coordinates, values))
  if (!is.finite(state$loglik)) abort_singular(engine$problem, values)
  best <- maximise(objective, state, control)
  no_signal <- fit_without_signal(objective, coordinates, best, control)
  best <- search_time_scales(objective, best, no_signal, control)
  converged <- best$shortfall < max(0.01, 10 * control$tolerance)
  if (!converged) abort_if_against_wall(engine$problem, objective, best)
  list(
    values = best$values, estimated = estimated, loglik = best$loglik,
    converged = converged, coordinates = coordinates,
    optimum = best[c("point", "information", "shortfall")],
    notes = c(held$notes, diagnose(coordinates, best, no_signal))
  )
}

# The best fit in which relatives are no more alike than any two taxa, or NULL
# if the model has none or it is plainly far worse than `best`.
fit_without_signal <- function(objective, coordinates, best, control) {
  pinned <- objective$upper[intersect(
    c(if (coordinates$shares) "specific", "mu"), coordinates$free
  )]
  if (length(pinned) == 0L) {
    return(NULL)
  }
  point <- replace(best$point, names(pinned), pinned)
  if (objective$evaluate(point, FALSE)$loglik < best$loglik - 30) {
    return(NULL)
  }
  objective$lower[names(pinned)] <- pinned
  maximise(objective, objective$evaluate(point), control)
}

# With a weak signal the likelihood can have several peaks in mu.
search_time_scales <- function(objective, best, no_signal, control) {
  if (is.null(no_signal)) {
    return(best)
  }
  if (no_signal$loglik > best$loglik) {
    best <- maximise(objective, no_signal, control)
  }
  if (!"mu" %in% names(best$point) || best$loglik - no_signal$loglik > 10) {
    return(best)
  }
  point <- no_signal$point
  if (isTRUE(point["specific"] == 1)) point[["specific"]] <- 0.7
  for (mu in seq(0.05, 0.85, length.out = 4L) * objective$upper[["mu"]]) {
    state <- objective$evaluate(replace(point, "mu", mu))
    if (!is.finite(state$loglik)) next
    state <- maximise(objective, state, control)
    if (state$loglik > best$loglik + control$tolerance) best <- state
  }
  best
}

# An estimate that stopped because the likelihood could no longer be computed
# would be an artefact of rounding.
abort_if_against_wall <- function(problem, objective, best) {
  beyond <- objective$evaluate(best$point + newton_step(objective, best)$step)
  if (!is.finite(beyond$loglik)) abort_singular(problem, beyond$values)
}
