# The likelihood over the parameters and the free times together. A point is the
# parameters' coordinates followed by the free times, and a state also holds
# every node's `times`.

# Above this many nodes the engine gives no joint information.
most_joint_nodes <- 64L

# The score, with `by_length`, its gradient in the branch lengths, and `weight`,
# roughly the information in each. Routes that lack them are differenced.
score_branches <- function(engine, values, timing, times, method, derivatives) {
  lengths <- attr(values, "lengths") <- timing_lengths(timing, times)
  score <- engine_score(engine, values, method, 2L * derivatives)
  own <- seq_along(engine_defaults)
  score$by_length <- score$gradient[-own]
  score$weight <- drop(score$length_information)
  score$gradient <- score$gradient[own]
  if (length(score$by_length) == 0L) {
    score$by_length <- 0 * lengths
    if (derivatives && is.finite(score$loglik)) {
      score$by_length <- differenced_lengths(
        engine,
        values,
        method,
        score$loglik
      )
    }
  }
  if (length(score$weight) == 0L) {
    points <- length(engine$problem$curves$y) / length(engine$problem$measured)
    score$weight <- points / 8 / (lengths + 0.3 * mean(lengths))^2
  }
  score
}

# One-sided and of second order, since a length may be zero.
differenced_lengths <- function(engine, values, method, loglik) {
  lengths <- attr(values, "lengths")
  steps <- 1e-4 * (lengths + 0.01 * mean(lengths))
  vapply(
    seq_along(lengths),
    function(node) {
      gain <- function(step) {
        attr(values, "lengths")[node] <- lengths[node] + step
        engine_score(engine, values, method, FALSE)$loglik - loglik
      }
      (4 * gain(steps[node]) - gain(2 * steps[node])) / (2 * steps[node])
    },
    double(1L)
  )
}

# The greatest time worth trying: by 20 mu nothing is inherited.
longest_time <- function(timing, coordinates) {
  mu <- coordinates$values["mu"]
  max(timing$times) + if (is.na(mu)) 1e3 * coordinates$height else 20 * mu[[1L]]
}

# The gradient in each node's time.
time_gradient <- function(timing, by_length) {
  if (timing$type == "free") {
    return(by_length)
  }
  sum_over_children(timing, by_length) - by_length
}

# Of a vector, or of each column. The root counts among its own children.
sum_over_children <- function(timing, values) {
  sums <- matrix(0, NROW(values), NCOL(values))
  sums[unique.default(timing$parent), ] <- rowsum.default(
    values,
    timing$parent,
    FALSE
  )
  drop(sums)
}

point_times <- function(timing, free) {
  timing$times[timing$free] <- free
  timing$times
}

# The point for the parameters' `values` and the timing's own times, which it
# holds in units of the starting height.
joint_point <- function(coordinates, values, timing) {
  c(
    values_to_coordinates(coordinates, values),
    timing$times[timing$free] / coordinates$height
  )
}

# A function that moves a point strictly inside its constraints.
joint_interior <- function(coordinates, timing) {
  own <- seq_along(coordinates$free)
  function(point) {
    times <- coordinates$height * point[length(own) + seq_along(timing$free)]
    c(
      interior_point(coordinates, point[own]),
      interior_times(timing, times) / coordinates$height
    )
  }
}

interior_point <- function(coordinates, point) {
  margin <- 1e-3 * pmin.int(coordinates$upper - coordinates$lower, 1e-3)
  clamp(point, coordinates$lower + margin, coordinates$upper - margin)
}

interior_times <- function(timing, free = timing$times[timing$free]) {
  0.99 * free + 0.01 * spaced_times(timing)[timing$free]
}

# An objective's `evaluate`. `chain(score, slope, times)` turns the derivatives
# in the parameters and the lengths into those in the point.
timed_evaluator <- function(engine, coordinates, timing, method, chain, tick) {
  own <- seq_along(coordinates$free)
  timed <- length(own) + seq_along(timing$free)
  table <- free_parameters(coordinates)
  function(point, derivatives = TRUE) {
    tick()
    mapped <- coordinates_to_values(coordinates, point[own], table)
    times <- point_times(timing, coordinates$height * point[timed])
    score <- score_branches(
      engine,
      mapped$values,
      timing,
      times,
      method,
      derivatives
    )
    c(
      list(
        point = point,
        values = mapped$values,
        times = times,
        loglik = score$loglik
      ),
      chain(score, mapped$slope, times)
    )
  }
}
