# One climb of an objective, to the nearest peak. A bad point never aborts it.

# From `values` and the timing's own times. The log-likelihood is -Inf if no
# start near them can be computed.
climb <- function(objective, values, control) {
  maximise(
    objective,
    first_state(objective, start_point(objective, values)),
    control
  )
}

# Nodes that meet can leave V singular, and so can a smooth kernel without noise
# until lambda is short enough.
first_state <- function(objective, point) {
  state <- state_at(objective, point)
  if (!is.finite(state$loglik) && length(objective$timing$free) > 0L) {
    point <- interior_point(objective, point)
    state <- state_at(objective, point)
  }
  if (is.finite(state$loglik) || !"lambda" %in% names(point)) {
    return(state)
  }
  shortest <- objective$lower[["lambda"]]
  for (halving in seq_len(ceiling((point[["lambda"]] - shortest) / log(2)))) {
    point[["lambda"]] <- max(point[["lambda"]] - log(2), shortest)
    state <- state_at(objective, point)
    if (is.finite(state$loglik)) break
  }
  state
}

maximise <- function(objective, state, control) {
  if (!is.finite(state$loglik) || length(state$point) == 0L) {
    return(state)
  }
  if (!objective$large) {
    return(alternate(objective, state, control))
  }
  # The tolerance is for each time.
  tolerance <- control$tolerance * length(objective$timing$free)
  climb_steps(objective, state, tolerance, 5 * control$max_iterations)
}

# Scoring climbs, and R's own optimiser takes over if it stalls. An objective
# that is climbed `by_library` has them the other way round. Either is judged by
# the state's shortfall, and not by its own verdict.
alternate <- function(objective, state, control) {
  tolerance <- control$tolerance + objective$rounding
  stages <- list(
    list(steps = climb_steps, most = 20L),
    list(steps = library_rounds, most = 30L)
  )
  for (budget in seq.int(control$max_iterations, 1L, by = -50L)) {
    before <- state$loglik
    for (stage in if (objective$by_library) rev(stages) else stages) {
      state <- stage$steps(objective, state, tolerance, min(budget, stage$most))
      if (state$shortfall < tolerance) {
        return(state)
      }
    }
    if (state$loglik - before < tolerance) break
  }
  state
}

# optim(), or constrOptim() where ages are ordered. They are scaled by the
# information where they start, so they start again while the peak is far.
library_rounds <- function(objective, state, tolerance, iterations) {
  ordered <- !is.null(objective$rows) && objective$timing$type == "clock"
  steps <- if (ordered) barrier_steps else optim_steps
  state <- climb_steps(objective, state, tolerance, 0L)
  if (state$shortfall < tolerance) {
    return(state)
  }
  for (round in 1:4) {
    before <- state$loglik
    state <- steps(objective, state, tolerance, iterations)
    state <- climb_steps(objective, state, tolerance, 0L)
    if (min(state$shortfall, state$loglik - before) < 0.1) break
  }
  state
}

# L-BFGS-B stops at an infinite value, so a bad point is a finite wall.
bad_loss <- 1e10

# The loss and its gradient at an offset from the point `from` along the columns
# of `axes`, and the `best` state seen so far.
tracked_search <- function(objective, state, from, axes) {
  best <- last <- state
  at <- function(offset) {
    point <- from + drop(axes %*% offset)
    point <- clamp(point, objective$lower, objective$upper)
    if (!identical(point, last$point)) {
      last <<- state_at(objective, point)
      if (last$loglik > best$loglik) best <<- last
    }
    last
  }
  list(
    loss = function(offset) min(state$loglik - at(offset)$loglik, bad_loss),
    gradient = function(offset) {
      trial <- at(offset)
      if (is.finite(trial$loglik)) -drop(trial$gradient %*% axes) else 0 * from
    },
    best = function() best
  )
}

# L-BFGS-B, in units of the coordinates' standard errors.
optim_steps <- function(objective, state, tolerance, iterations) {
  scale <- 1 / sqrt(abs(diag(state$information)) + 1)
  axes <- diag(scale, length(scale))
  search <- tracked_search(objective, state, state$point, axes)
  stats::optim(
    0 * scale,
    search$loss,
    search$gradient,
    method = "L-BFGS-B",
    lower = (objective$lower - state$point) / scale,
    upper = (objective$upper - state$point) / scale,
    control = list(
      maxit = iterations,
      pgtol = 0.2 * sqrt(tolerance),
      factr = 0.01 * tolerance / .Machine$double.eps
    )
  )
  search$best()
}

# constrOptim(), in coordinates that the information makes independent, with
# each constraint's slack in standard errors. Its barrier never lets it reach a
# boundary: a scoring step afterwards does.
barrier_steps <- function(objective, state, tolerance, iterations) {
  from <- interior_point(objective, state$point)
  slack <- c(
    from - objective$lower,
    objective$upper - from,
    drop(objective$rows %*% from) - objective$limits
  )
  if (any(slack <= 0)) {
    return(state)
  }
  axes <- t(chol.default(coordinate_covariance(state$information)))
  rows <- rbind(axes, -axes, objective$rows %*% axes)
  error <- sqrt(rowSums(rows^2))
  # A bound that is out of reach would only tilt the barrier.
  near <- slack < 1e4
  search <- tracked_search(objective, state, from, axes)
  stats::constrOptim(
    0 * from,
    # The loss is near zero, and the tolerance is relative to it.
    function(offset) 1 + search$loss(offset),
    search$gradient,
    ui = (rows / error)[near, , drop = FALSE],
    ci = -(slack / error)[near],
    mu = 0.01,
    outer.iterations = 4L,
    outer.eps = tolerance,
    control = list(maxit = iterations, reltol = tolerance)
  )
  search$best()
}
