# The derivatives of older - younger in the free ages, a row for each pair.
order_rows <- function(timing, older, younger) {
  moves <- diag(length(timing$times))[, timing$free, drop = FALSE]
  moves[older, , drop = FALSE] - moves[younger, , drop = FALSE]
}

# How the lengths move with the free times (`map`), and the constraints that
# those can break: their `rows`, the `branch` that each is about, and a function
# of the times that gives their `gaps`.
time_constraints <- function(timing) {
  nodes <- seq_along(timing$times)
  if (timing$type == "free") {
    return(list(
      map = diag(length(nodes))[, timing$free, drop = FALSE],
      rows = diag(length(timing$free)),
      branch = timing$free,
      gaps = function(times) times[timing$free]
    ))
  }
  binds <- timing$older %in% timing$free | timing$younger %in% timing$free
  older <- timing$older[binds]
  younger <- timing$younger[binds]
  list(
    map = order_rows(timing, timing$parent, nodes),
    rows = order_rows(timing, older, younger),
    branch = younger,
    gaps = function(times) times[older] - times[younger]
  )
}

# For small trees. `rows` and `slack` describe the linear constraints on the
# times (see constrained_step).
joint_objective <- function(
  engine,
  coordinates,
  timing,
  method,
  tick = function() NULL
) {
  objective <- new_objective(engine, coordinates, method)
  unit <- coordinates$height
  own <- seq_along(coordinates$free)
  timed <- length(own) + seq_along(timing$free)
  ones <- rep(1, length(timed))
  order <- time_constraints(timing)
  base <- if (timing$type == "clock") min(timing$times) else 0
  own_box <- trusted_box(objective$table)
  joint <- list(
    lower = c(objective$lower, ones * base / unit),
    upper = c(objective$upper, ones * longest_time(timing, coordinates) / unit),
    step = constrained_step,
    library_steps = if (timing$type == "clock") barrier_steps else optim_steps,
    rows = cbind(matrix(0, nrow(order$rows), length(own)), order$rows),
    slack = function(point) {
      pmax.int(order$gaps(point_times(timing, unit * point[timed])), 0) / unit
    },
    interior = joint_interior(coordinates, timing),
    trusted = function(state) {
      box <- own_box(
        state$point[own],
        state$information[own, own, drop = FALSE]
      )
      reach <- (max(state$times) - base) / unit
      list(
        lower = c(box$lower, -Inf * ones),
        upper = c(box$upper, state$point[timed] + reach),
        weight = unit^2 * state$weight[order$branch]
      )
    },
    evaluate = timed_evaluator(
      engine,
      coordinates,
      timing,
      method,
      joint_derivatives(coordinates$free, unit * order$map),
      tick
    )
  )
  replace(objective, names(joint), joint)
}

# Added to the information in each time, so that one which the data leave flat
# stays where it is.
time_damping <- 1e-4

# The chain rule for timed_evaluator(), with the `free` parameters and the
# lengths' `map`. The information is `rough` where the route has only a diagonal
# for the lengths.
joint_derivatives <- function(free, map) {
  count <- length(free)
  parameters <- seq_along(engine_defaults)
  jacobian <- block_diagonal(matrix(0, length(parameters), count), map)
  size <- ncol(jacobian)
  dimnames(jacobian) <- list(NULL, c(free, character(ncol(map))))
  damping <- diag(time_damping * (seq_len(size) > count), size)
  function(score, slope, times) {
    jacobian[parameters, seq_len(count)] <- slope
    information <- score$information
    rough <- nrow(information) < nrow(jacobian)
    if (rough) {
      information <- block_diagonal(information, diag(score$weight))
    }
    list(
      weight = score$weight,
      rough = rough,
      gradient = drop(c(score$gradient, score$by_length) %*% jacobian),
      information = crossprod(jacobian, information %*% jacobian) + damping
    )
  }
}

block_diagonal <- function(first, second) {
  rbind(
    cbind(first, matrix(0, nrow(first), ncol(second))),
    cbind(matrix(0, nrow(second), ncol(first)), second)
  )
}
