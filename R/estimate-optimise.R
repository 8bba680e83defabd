# Maximises an objective (see new_objective) over its box. A state is what the
# objective's `evaluate` returns; its log-likelihood is -Inf at a bad point,
# which never aborts the search.

# Adds `shortfall` to the best state: the log-likelihood that a quadratic model
# says is left to gain. optim's own verdict is not relied on.
#
# Scoring climbs, and R's own optimiser takes over if it stalls. An objective
# that is climbed `by_library` has them the other way round.
maximise <- function(objective, state, control) {
  tolerance <- control$tolerance + objective$rounding
  state$shortfall <- NULL
  stages <- list(
    list(steps = score_steps, most = 20L),
    list(steps = library_rounds, most = 30L)
  )
  for (budget in seq.int(control$max_iterations, 1L, by = -50L)) {
    before <- state$loglik
    for (stage in if (objective$by_library) rev(stages) else stages) {
      state <- stage$steps(objective, state, tolerance, min(budget, stage$most))
      state <- with_shortfall(objective, state)
      if (state$shortfall < tolerance) {
        return(state)
      }
    }
    if (state$loglik - before < tolerance) break
  }
  state
}

with_shortfall <- function(objective, state) {
  state$shortfall <- state$shortfall %||% objective$step(objective, state)$gain
  state
}

# optim() or constrOptim(). They are scaled by the information where they start,
# so they start again while the peak is far.
library_rounds <- function(objective, state, tolerance, iterations) {
  for (round in 1:4) {
    before <- state$loglik
    state <- objective$library_steps(objective, state, tolerance, iterations)
    state <- with_shortfall(objective, state)
    if (min(state$shortfall, state$loglik - before) < 0.1) break
  }
  state
}

# Fisher scoring. It renews the curvature at every step, so from a rough start
# it needs a third of the evaluations that a quasi-Newton method does.
# It stops early where a state and its proposed step are `hopeless`.
score_steps <- function(
  objective,
  state,
  tolerance,
  iterations,
  hopeless = function(state, proposal) FALSE
) {
  curvature <- state$information
  for (iteration in seq_len(iterations)) {
    proposal <- objective$step(objective, state, curvature)
    if (proposal$gain < tolerance || hopeless(state, proposal)) {
      return(c(state[names(state) != "shortfall"], shortfall = proposal$gain))
    }
    moved <- backtrack(objective, state, proposal)
    if (is.null(moved)) {
      break
    }
    # Where the information is only a guess, the corrections accumulate.
    if (isTRUE(moved$rough) && iteration > 3L) {
      moved$information <- curvature
    }
    curvature <- secant_corrected(state, moved)
    state <- moved
  }
  state[names(state) != "shortfall"]
}

# The first of ever shorter steps that gains, or NULL.
backtrack <- function(objective, state, proposal) {
  for (fraction in c(1, 0.4, 0.1, 0.02)) {
    trial <- objective$evaluate(clamp(
      state$point + fraction * proposal$step,
      objective$lower,
      objective$upper
    ))
    gain <- trial$loglik - state$loglik
    if (gain > 0.01 * fraction * proposal$gain - objective$rounding) {
      return(trial)
    }
  }
  NULL
}

# Where the model fits badly the information is not the curvature. Near the
# optimum, a BFGS update gives it the curvature seen over the last step.
secant_corrected <- function(from, to) {
  step <- to$point - from$point
  change <- from$gradient - to$gradient
  expected <- drop(to$information %*% step)
  predicted <- sum(step * expected)
  seen <- sum(step * change)
  if (predicted > 10 || seen < 0.05 * predicted || predicted <= 0) {
    return(to$information)
  }
  to$information + tcrossprod(change) / seen - tcrossprod(expected) / predicted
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
      last <<- objective$evaluate(point)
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

# The `step` that maximises the quadratic model inside the `trusted` part of the
# box, and its `gain`. It also keeps rows %*% step >= -slack.
newton_step <- function(
  objective,
  state,
  curvature = state$information,
  trusted = objective$trusted(state),
  rows = double(),
  slack = double()
) {
  engine_step(
    state$gradient,
    curvature,
    pmax.int(objective$lower, trusted$lower) - state$point,
    pmin.int(objective$upper, trusted$upper) - state$point,
    rows,
    slack
  )
}
