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

# The derivatives of older - younger in the free ages, a row for each pair.
order_rows <- function(timing, older, younger) {
  outer(older, timing$free, "==") - outer(younger, timing$free, "==")
}

# For small trees. Times are in units of the starting height, and `rows` and
# `slack` describe the linear constraints on them (see constrained_step).
joint_objective <- function(engine, coordinates, timing, method) {
  objective <- new_objective(engine, coordinates, method)
  unit <- coordinates$height
  nodes <- seq_along(timing$times)
  own <- seq_along(coordinates$free)
  timed <- length(own) + seq_along(timing$free)
  clock <- timing$type == "clock"
  map <- unit *
    if (clock) {
      order_rows(timing, timing$parent, nodes)
    } else {
      outer(nodes, timing$free, "==")
    }
  rows <- if (clock) {
    order_rows(timing, timing$older, timing$younger)
  } else {
    diag(length(timed))
  }
  binds <- rowSums(rows != 0) > 0
  branch <- (if (clock) timing$younger else timing$free)[binds]
  times_at <- function(point) {
    replace(timing$times, timing$free, unit * point[timed])
  }
  list(
    lower = c(
      objective$lower,
      rep(if (clock) min(timing$times) / unit else 0, length(timed))
    ),
    upper = c(
      objective$upper,
      rep(longest_time(timing, coordinates) / unit, length(timed))
    ),
    rounding = objective$rounding,
    step = constrained_step,
    polish = barrier_steps,
    rows = cbind(
      matrix(0, sum(binds), length(own)),
      rows[binds, , drop = FALSE]
    ),
    slack = function(point) {
      times <- times_at(point)
      gaps <- if (clock) {
        times[timing$older] - times[timing$younger]
      } else {
        times[timing$free]
      }
      pmax.int(gaps[binds], 0) / unit
    },
    interior = function(point) {
      margin <- 1e-3 * pmin.int(objective$upper - objective$lower, 1e-3)
      c(
        clamp(point[own], objective$lower + margin, objective$upper - margin),
        0.99 * point[timed] + 0.01 * spaced_times(timing)[timing$free] / unit
      )
    },
    trusted = function(state) {
      box <- trusted_box(
        coordinates,
        state$point[own],
        state$information[own, own, drop = FALSE]
      )
      reach <- max(times_at(state$point) - min(timing$times)) / unit
      list(
        lower = c(box$lower, rep(-Inf, length(timed))),
        upper = c(box$upper, state$point[timed] + reach),
        weight = unit^2 * state$weight[branch]
      )
    },
    evaluate = function(point, derivatives = TRUE) {
      mapped <- coordinates_to_values(coordinates, point[own])
      times <- times_at(point)
      score <- score_branches(
        engine,
        mapped$values,
        timing,
        times,
        method,
        derivatives
      )
      c(
        list(point = point, values = mapped$values, times = times),
        joint_derivatives(score, mapped$slope, map)
      )
    }
  )
}

# The chain rule, through the parameters' `slope` and the lengths' `map`.
joint_derivatives <- function(score, slope, map) {
  jacobian <- matrix(0, nrow(slope) + nrow(map), ncol(slope) + ncol(map))
  own <- seq_len(nrow(slope))
  timed <- ncol(slope) + seq_len(ncol(map))
  jacobian[own, -timed] <- slope
  jacobian[-own, timed] <- map
  information <- score$information
  rough <- nrow(information) < nrow(jacobian)
  if (rough) {
    information <- diag(c(0 * own, score$weight))
    information[own, own] <- score$information
  }
  information <- crossprod(jacobian, information %*% jacobian)
  # A time that the data leave flat stays where it is.
  information[cbind(timed, timed)] <- information[cbind(timed, timed)] + 1e-4
  list(
    loglik = score$loglik,
    weight = score$weight,
    rough = rough,
    gradient = drop(crossprod(jacobian, c(score$gradient, score$by_length))),
    information = information
  )
}
