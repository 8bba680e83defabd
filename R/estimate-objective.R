# An objective is the log-likelihood over a point: the parameters' coordinates,
# and then a timing's free times in units of the starting height. It is the list
# that src/bind_driver.cpp reads, and serves for as long as its engine is open.
# A timing with no free times only stands in for the tree's lengths.
new_objective <- function(
  engine,
  coordinates,
  method,
  timing = NULL,
  map = coordinate_map(coordinates)
) {
  problem <- engine$problem
  points <- length(problem$curves$y)
  objective <- list(
    score = engine_scorer(engine, method),
    reml = method == "REML",
    map = map,
    lower = coordinates$lower,
    upper = coordinates$upper,
    names = c(coordinates$free, character(length(timing$free))),
    large = is_large(timing),
    points = points / length(problem$measured),
    rounding = 1e-12 * points,
    # Added to the information in each time, so that one which the data leave
    # flat stays where it is.
    damping = 1e-4,
    coordinates = coordinates,
    by_library = is_kerr_model(problem$model)
  )
  if (is.null(timing)) {
    return(objective)
  }
  with_free_times(objective, timing, measured_nodes(problem))
}

# Above 64 nodes the solvers give no information in all the times together.
is_large <- function(timing) {
  length(timing$free) > 0L && length(timing$times) > 64L
}

with_free_times <- function(objective, timing, measured) {
  unit <- objective$coordinates$height
  clock <- timing$type == "clock"
  longest <- longest_time(timing, objective$coordinates)
  objective$timing <- timing
  objective$tree <- list(
    parent = timing_parents(timing),
    length = timing$times,
    clock = clock,
    free = timing$free,
    measured = measured,
    unit = unit,
    longest = longest
  )
  if (length(timing$free) > 0L && !objective$large) {
    orders <- time_orders(timing, length(objective$lower))
    orders$limits <- orders$limits / unit
    objective[names(orders)] <- orders
  }
  each <- function(time) rep(time / unit, length(timing$free))
  objective$lower <- c(objective$lower, each(clock * min(timing$times)))
  objective$upper <- c(objective$upper, each(longest))
  objective
}

# The greatest time worth trying: by 20 mu nothing is inherited.
longest_time <- function(timing, coordinates) {
  mu <- coordinates$values["mu"]
  max(timing$times) + if (is.na(mu)) 1e3 * coordinates$height else 20 * mu[[1L]]
}

# The constraints rows %*% point >= limits, where the free times follow so many
# `others` in the point. Each keeps a `branch` from being negative.
time_orders <- function(timing, others) {
  free <- timing$free
  if (timing$type == "free") {
    orders <- list(rows = diag(length(free)), limits = 0 * free, branch = free)
  } else {
    binds <- timing$older %in% free | timing$younger %in% free
    older <- timing$older[binds]
    younger <- timing$younger[binds]
    known <- replace(timing$times, free, 0)
    orders <- list(
      rows = outer(older, free, "==") - outer(younger, free, "=="),
      limits = known[younger] - known[older],
      branch = younger
    )
  }
  orders$rows <- cbind(matrix(0, length(orders$limits), others), orders$rows)
  orders
}

# The point for the parameters' `values` and the timing's own times.
start_point <- function(objective, values) {
  timing <- objective$timing
  c(
    values_to_coordinates(objective$coordinates, values, objective$map),
    timing$times[timing$free] / objective$coordinates$height
  )
}

# A point near the given one that is strictly inside its constraints.
interior_point <- function(objective, point) {
  timing <- objective$timing
  timed <- seq_along(point) > length(objective$coordinates$free)
  if (any(timed)) {
    spaced <- spaced_times(timing)[timing$free] / objective$coordinates$height
    point[timed] <- 0.99 * point[timed] + 0.01 * spaced
  }
  margin <- 1e-3 * pmin.int(objective$upper - objective$lower, 1e-3) * !timed
  clamp(point, objective$lower + margin, objective$upper - margin)
}

# The objective with the coordinates that `held` names fixed at its values.
holding <- function(objective, held) {
  objective$lower[names(held)] <- objective$upper[names(held)] <- held
  objective
}
