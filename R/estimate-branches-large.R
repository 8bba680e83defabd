# For large trees: an objective for projected_steps(). Its points are those of
# joint_objective().
large_objective <- function(engine, coordinates, timing, method, tick) {
  objective <- new_objective(engine, coordinates, method)
  own <- seq_along(coordinates$free)
  unbounded <- rep(Inf, length(timing$free))
  own_box <- trusted_box(objective$table)
  project <- function(state, move, weight) {
    wanted <- state$point + move
    timed <- length(own) + seq_along(timing$free)
    box <- own_box(state$point[own], state$information)
    values <- clamp(
      wanted[own],
      pmax.int(box$lower, coordinates$lower),
      pmin.int(box$upper, coordinates$upper)
    )
    times <- nearest_times(timing, coordinates, wanted[timed], weight[timed])
    list(
      point = c(values, times$times),
      pool = c(replace(-own, values != wanted[own], NA), times$pool)
    )
  }
  list(
    lower = c(objective$lower, -unbounded),
    upper = c(objective$upper, unbounded),
    rounding = objective$rounding,
    interior = joint_interior(coordinates, timing),
    project = project,
    along = function(state, distance) {
      move <- rescaling_move(coordinates, timing, state, exp(distance))
      project(state, move, state$diagonal)$point
    },
    evaluate = timed_evaluator(
      engine,
      coordinates,
      timing,
      method,
      diagonal_derivatives(engine$problem, coordinates, timing),
      tick
    )
  )
}

# All the free times can grow together, if mu or sigma makes up for it. Only
# the few fixed ages resist.
rescaling_move <- function(coordinates, timing, state, factor) {
  values <- state$values
  if ("mu" %in% coordinates$free) {
    values[["mu"]] <- values[["mu"]] * factor
  } else {
    values[["sigma"]] <- values[["sigma"]] / sqrt(factor)
  }
  base <- min(state$times)
  timing$times <- base + factor * (state$times - base)
  joint_point(coordinates, values, timing) - state$point
}

# The allowed free times nearest to those `wanted`, as in a point, and the
# `pool` of each.
nearest_times <- function(timing, coordinates, wanted, weight) {
  unit <- coordinates$height
  longest <- longest_time(timing, coordinates) / unit
  free <- timing$free
  if (timing$type == "free") {
    times <- clamp(wanted, 0, longest)
    return(list(times = times, pool = replace(free, times != wanted, NA)))
  }
  fixed <- replace(rep(TRUE, length(timing$times)), free, FALSE)
  ages <- engine_nearest_ages(
    replace(timing$parent, timing$root, 0L),
    replace(timing$times / unit, free, wanted),
    replace(double(length(fixed)), free, weight),
    fixed
  )
  times <- pmin.int(ages[free], longest)
  held <- times %in% c(ages[fixed], longest)
  list(times = times, pool = replace(match(times, times), held, NA))
}

# The chain rule for timed_evaluator(), with the `information` in the parameters
# alone. Where the data say nothing, steps stay near the size of the tree.
diagonal_derivatives <- function(problem, coordinates, timing) {
  unit <- coordinates$height
  parameters <- seq_along(engine_defaults)
  measured <- measured_nodes(problem)
  function(score, slope, times) {
    block <- crossprod(
      slope,
      score$information[parameters, parameters] %*% slope
    )
    weight <- time_weights(timing, score$weight, measured) +
      0.1 / (unit + abs(times))^2
    list(
      information = block,
      gradient = c(
        crossprod(slope, score$gradient),
        unit * time_gradient(timing, score$by_length)[timing$free]
      ),
      diagonal = c(abs(diag(block)) + 1, unit^2 * weight[timing$free])
    )
  }
}

# Roughly the information in each time, from that in each length, which is
# s^2 / 2 if the data's precision about the branch is s. As an unmeasured node
# slides, its branches mostly make up for each other: what is left is the
# covariance between each pair of its lines.
time_weights <- function(timing, weight, measured) {
  if (timing$type == "free") {
    return(weight)
  }
  s <- sqrt(2 * weight)
  lines <- sum_over_children(timing, s)
  below <- sum_over_children(timing, weight)
  sliding <- pmax.int(lines^2 / 2 - below, 0) + (s - lines)^2 / 4
  replace(sliding, measured, (weight + below)[measured])
}
