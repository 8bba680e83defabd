# As best_parameters(), with every node's `times` and `notes` on them.
best_branches <- function(task, start) {
  first <- first_times(task, start)
  best <- climb_times(task, first$timing, first$start, restart = TRUE)
  if (!is.finite(best$loglik)) {
    abort_singular(task$engine$problem, best$values)
  }
  best <- search_times(task, best, first$timing)
  best$notes <- note_times(task, best)
  best$times <- centred_idle(best$timing)
  best
}

# The state that is reached from the timing's times and the values in `start`,
# with its own `timing` and `coordinates`.
climb_times <- function(task, timing, start, restart = FALSE) {
  coordinates <- timed_coordinates(task, timing)
  local_ticker("Fitting branches")
  objective <- new_objective(task$engine, coordinates, task$method, timing)
  values <- timed_start(task, coordinates, start)
  state <- climb(objective, values, task$control)
  if (restart && is.finite(state$loglik) && !objective$large) {
    problem <- task$engine$problem
    if (is_uncertain_along_x(state, start_point(objective, values), problem)) {
      state <- multistart(objective, state, "x", task$control)
    }
    state <- settled(problem, objective, state, task$control)
  }
  timing$times <- state$times
  c(state, list(timing = timing, coordinates = coordinates))
}

timed_start <- function(task, coordinates, start) {
  # About a mean of zero, a stationary process shows its whole variance.
  problem <- task$engine$problem
  if (ncol(problem$design) == 0L && problem$model$process$family == "ou") {
    start <- c(sigma = sqrt(coordinates$smooth), start)
  }
  start <- start[names(start) %in% coordinates$free]
  start_values(coordinates, task$spread, start)
}

timed_coordinates <- function(task, timing) {
  problem <- with_times(task$engine$problem, timing$times)
  new_coordinates(problem, task$values, task$spread$pooled)
}

# Across a remote split the likelihood is flat, so a climb that overshoots stays
# there. With a free mean the Brownian limit can then be a second peak. `first`
# is the timing that `best` started from.
search_times <- function(task, best, first) {
  better <- function(state) {
    if (state$loglik > best$loglik + task$control$tolerance) state else best
  }
  has_mu <- !is_large(first) && "mu" %in% c(first$scale, best$coordinates$free)
  if (length(remote_nodes(best$timing, best$values)) > 0L) {
    rough <- task
    rough$control <- pgp_control(1e-3, 50)
    before <- best$loglik
    timing <- drawn_in(best$timing, best$values[["mu"]] / 2)
    best <- better(climb_times(rough, timing, best$values))
    if (has_mu && ncol(task$engine$problem$design) > 0L) {
      mu <- 30 * timed_coordinates(task, first)$height
      start <- replace(best$values, c("sigma", "mu"), c(NA, mu))
      best <- better(climb_with_mu(rough, first, start))
    }
    if (best$loglik > before) {
      best <- climb_times(task, best$timing, best$values)
    }
  }
  if (has_mu && best$shortfall > 10 * task$control$tolerance) {
    best <- better(climb_with_mu(task, best$timing, best$values))
  }
  best
}

# With mu held, Brownian motion lies at the end of a long curved ridge, where
# the times shrink and sigma grows. With mu set free it is one step away.
climb_with_mu <- function(task, timing, start) {
  freed <- task
  freed$values[["mu"]] <- NA
  state <- climb_times(freed, timing, start)
  if (is.null(timing$scale) || !is.finite(state$loglik)) {
    return(state)
  }
  problem <- with_times(task$engine$problem, state$times)
  height <- problem$height / state$values[["mu"]]
  timing <- rescaled_to(problem$timing, height, timing_design(problem))
  climb_times(task, timing, state$values)
}
