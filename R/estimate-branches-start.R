# The `timing` and the parameters to `start` from, given the user's `start`.
first_times <- function(task, start) {
  timing <- task$engine$problem$timing
  dated <- dated_nodes(timing)
  aged <- names(start) %in% names(dated)
  if (any(aged)) {
    timing$times[dated[names(start)[aged]]] <- start[aged]
    timing$times <- ordered_ages(timing)
  } else if (is.null(timing$scale)) {
    timing <- in_given_units(task$engine$problem, task$values, task$spread)
  }
  if (is_large(timing) || identical(timing$scale, "sigma")) {
    fit_on_given_branches(task, timing, start[!aged])
  } else {
    list(timing = timing, start = start[!aged])
  }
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
  rescaled_to(problem$timing, height, design$measured)
}

# Fits the parameters with the branches as they are. One that is held to give
# time a unit is fitted too, and then moved into the times. Branches that fit
# badly can leave next to nothing inherited, which would be no place to start.
fit_on_given_branches <- function(task, timing, start) {
  task$values[timing$scale] <- NA
  coordinates <- timed_coordinates(task, timing)
  values <- start_values(coordinates, task$spread, start)
  held <- replace(timing, "free", list(integer()))
  objective <- new_objective(task$engine, coordinates, task$method, held)
  state <- climb(objective, values, pgp_control(0.5, 10))
  if (is.finite(state$loglik)) {
    values <- state$values
  }
  if (is.null(timing$scale)) {
    return(list(timing = timing, start = values))
  }
  if (timing$scale == "mu") {
    ratio <- coordinates$height / values[["mu"]]
    height <- clamp(ratio, usual_heights[[1L]], usual_heights[[2L]])
    values[["sigma"]] <- values[["sigma"]] *
      sqrt(expm1(-2 * ratio) / expm1(-2 * height))
  } else {
    accrued <- coordinates$height * values[["sigma"]]^2
    height <- max(accrued, 0.05 * coordinates$smooth)
  }
  measured <- measured_nodes(task$engine$problem)
  list(timing = rescaled_to(timing, height, measured), start = values)
}

# The timing with each free length at most `most`, and each free age at most
# that much a generation above its lower limit.
drawn_in <- function(timing, most) {
  free <- timing$free
  if (timing$type == "free") {
    timing$times[free] <- pmin.int(timing$times[free], most)
    return(timing)
  }
  rank <- raised(0 * timing$times, timing$older, timing$younger, 1)
  oldest <- age_limits(timing)$lower + most * rank
  timing$times[free] <- pmin.int(timing$times, oldest)[free]
  timing
}
