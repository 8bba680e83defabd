# As best_parameters(), with every node's `times` and `notes` on them.
best_branches <- function(task, start) {
  first <- first_times(task, start)
  coordinates <- timed_coordinates(task, first$timing)
  local_ticker("Fitting branches")
  timing <- first$timing
  objective <- new_objective(task$engine, coordinates, task$method, timing)
  values <- timed_start(task, coordinates, first$start)
  best <- climb(objective, values, task$control)
  if (!is.finite(best$loglik)) {
    abort_singular(task$engine$problem, best$values)
  }
  best <- search_times(task, objective, best, start_point(objective, values))
  best$timing <- replace(timing, "times", list(best$times))
  best$coordinates <- coordinates
  best$notes <- note_times(task, best)
  best$times <- centred_idle(best$timing)
  best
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

# As search_peaks(). A large tree's starts are dear, so it has only one.
search_times <- function(task, objective, best, guess) {
  problem <- task$engine$problem
  timing <- replace(objective$timing, "times", list(best$times))
  remote <- length(remote_nodes(timing, best$values)) > 0L
  starts <- if (remote) {
    drawn <- drawn_in(timing, best$values[["mu"]] / 2)
    list(time_start(drawn, objective, best$values))
  }
  if (objective$large) {
    return(multistart(objective, best, starts, task$control))
  }
  in_time <- remote || is_unsettled(timing, best, task$control)
  along <- c(
    if (is_uncertain_along_x(best, guess, problem)) "x",
    if (in_time) "tree"
  )
  starts <- c(
    starts,
    if (in_time) height_starts(task, objective, best$values),
    parameter_starts(objective, best$point, along)
  )
  best <- multistart(objective, best, starts, task$control)
  settled(problem, objective, best, task$control)
}

# Across a remote split the likelihood is flat, so a climb that overshoots stays
# there. At the other end, a long curved ridge leads to Brownian motion, with
# the times shrinking as sigma grows. A climb may stop on it, or fall off it.
is_unsettled <- function(timing, best, control) {
  "mu" %in% names(best$values) &&
    (stopped_short(best, control) || is_brownian(timing))
}

# The first times and evenly spaced ones, at heights from where the process is
# Brownian motion to where it forgets its root.
height_starts <- function(task, objective, values) {
  first <- objective$timing
  even <- replace(first, "times", list(spaced_times(first)))
  heights <- values[["mu"]] * c(1e-5, 0.03, 0.3, 1.5)
  start_at <- function(timing, height) {
    timing <- rescaled_to(timing, height, objective$tree$measured)
    coordinates <- timed_coordinates(task, timing)
    values <- timed_start(task, coordinates, values[names(values) != "sigma"])
    time_start(timing, objective, values)
  }
  Map(start_at, list(first, even), rep(heights, each = 2L))
}

time_start <- function(timing, objective, values) {
  point <- start_point(replace(objective, "timing", list(timing)), values)
  list(point = clamp(point, objective$lower, objective$upper))
}
