# The search for a higher peak than the best known. A scout starts at a `point`
# with some coordinates `held`, so that the others settle before it can slide
# back to a known peak. It is given up as soon as it looks hopeless.

# `held` and `...` name new coordinates. Those that `point` lacks are ignored.
# A `patient` scout is not judged more harshly for being far behind.
new_scout <- function(point, held, ..., patient = FALSE) {
  moved <- c(held, ...)
  moved <- moved[names(moved) %in% names(point)]
  list(
    point = replace(point, names(moved), moved),
    held = intersect(names(held), names(point)),
    patient = patient
  )
}

# The best of `best` and the peaks that `scouts` reach.
best_from <- function(scouts, objective, best, control) {
  for (scout in unique(scouts)) {
    state <- run_scout(scout, objective, best, control$max_iterations)
    if (state$loglik > best$loglik + 1e-3 + objective$rounding) {
      best <- maximise(objective, state, control)
    }
  }
  best
}

run_scout <- function(scout, objective, best, iterations) {
  point <- clamp(scout$point, objective$lower, objective$upper)
  state <- first_state(objective, point)
  if (!is.finite(state$loglik)) {
    return(state)
  }
  walk <- function(objective, state, tolerance, most) {
    hopeless <- hopeless_against(best, scout)
    score_steps(objective, state, tolerance, min(most, iterations), hopeless)
  }
  state <- walk(holding(objective, state$point[scout$held]), state, 0.02, 12L)
  walk(objective, state, 1e-3, 25L)
}

# A function of a scout's state and next step. A scout that is behind `best` is
# hopeless if it promises, or has lately gained, only a small part of the
# difference, or is about to end beside `best`. One that is far behind must
# promise more, and is also hopeless once all that was held is on its way back.
hopeless_against <- function(best, scout) {
  reach <- linear_reach(best$point)
  before <- rep(-Inf, 3L)
  function(state, proposal) {
    behind <- best$loglik - state$loglik
    paces <- (state$loglik - before) / 3:1
    before <<- c(before[-1L], state$loglik)
    back <- best$point - state$point
    if (behind > 50 && !scout$patient) {
      returning <- (back * proposal$step)[scout$held] > 0
      slow <- min(proposal$gain, paces) < behind / 5
      return(behind > 1e9 || slow || all(returning))
    }
    beside <- all(abs(back - proposal$step) < reach, na.rm = TRUE)
    behind > 0 && (beside || min(proposal$gain, paces[1L]) < behind / 30)
  }
}

# The objective with the coordinates that `held` names fixed at its values.
holding <- function(objective, held) {
  objective$lower[names(held)] <- objective$upper[names(held)] <- held
  objective
}
