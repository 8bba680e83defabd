# The likelihood can have several peaks, but only in situations that show at the
# first. Further starts are tried just there.

# The best of `best` and the optima reached from each of `points`.
best_from <- function(points, objective, best, control) {
  for (point in points) {
    state <- objective$evaluate(clamp(point, objective$lower, objective$upper))
    if (!is.finite(state$loglik)) {
      next
    }
    state <- maximise(objective, state, control)
    if (state$loglik > best$loglik + control$tolerance) best <- state
  }
  best
}

# Fine wiggles can pass for noise under a long lambda, or the reverse. Short
# lambdas are tried when the noise found is well above that at the `start`,
# which came from neighbouring points, and long ones too when there are few
# `points`.
search_length_scales <- function(objective, best, start, points, control) {
  if (!all(c("lambda", "noise") %in% names(start))) {
    return(best)
  }
  moved <- function(factor, noise) {
    lambda <- best$point[["lambda"]] + log(factor)
    replace(start, c("lambda", "noise"), c(lambda, noise))
  }
  few <- points <= 400
  noise <- start[["noise"]]
  starts <- c(
    if (few || best$point[["noise"]] > 2 * noise) {
      list(moved(0.3, noise / 10), moved(0.08, noise / 10))
    },
    if (few) list(moved(5, max(noise, best$point[["noise"]], 0.1)))
  )
  best_from(starts, objective, best, control)
}

# The best fit in which relatives are no more alike than any two taxa, or NULL
# if the model has none or it is plainly far worse than `best`.
fit_without_signal <- function(objective, coordinates, best, control) {
  pinned <- objective$upper[intersect(
    c(if (coordinates$shares) "specific", "mu"),
    coordinates$free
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
  if (isTRUE(point["specific"] == 1)) {
    point[["specific"]] <- 0.5
  }
  rates <- c(0.02, 0.15, 0.4, 0.65, 0.85) * objective$upper[["mu"]]
  best_from(
    lapply(rates, replace, x = point, list = "mu"),
    objective,
    best,
    control
  )
}
