# Maximising over thousands of coordinates, most of which may end on a
# constraint. A state has a rough `diagonal` of the information, and the
# objective has
#   project  the allowed `point` nearest to a state's after a move, by a weight
#            for each coordinate; and the `pool` that each then moves with, or
#            NA at a bound
#   along    the point at a distance from a state's along a curved ridge

# A projected quasi-Newton method. Adds `shortfall`, as maximise() does.
projected_steps <- function(objective, state, tolerance, iterations) {
  none <- matrix(0, length(state$point), 0L)
  memory <- empty <- list(steps = none, changes = none)
  recent <- rep(-Inf, 3L)
  for (iteration in seq_len(iterations)) {
    if (iteration %% 8L == 0L || state$loglik - recent[[1L]] < tolerance) {
      state <- glide(objective, state)
    }
    plain <- projected_step(objective, state, state$diagonal)
    if (max(plain$gain, state$loglik - recent[[1L]]) < tolerance) {
      break
    }
    moved <- corrected_move(objective, state, memory)
    if (is.null(moved)) {
      memory <- empty
      moved <- backtrack(objective, state, plain)
    }
    if (is.null(moved)) {
      break
    }
    memory <- remembered(memory, state, moved)
    recent <- c(recent[-1L], state$loglik)
    state <- moved
  }
  c(state, shortfall = plain$gain)
}

# The last ten `steps` that showed some curvature, and the gradient's `changes`.
remembered <- function(memory, from, to) {
  step <- to$point - from$point
  change <- from$gradient - to$gradient
  if (sum(step * change) <= 1e-6 * sum(step^2 * to$diagonal)) {
    return(memory)
  }
  kept <- utils::tail(seq_len(ncol(memory$steps)), 9L)
  list(
    steps = cbind(memory$steps[, kept], step),
    changes = cbind(memory$changes[, kept], change)
  )
}

# Straight steps only creep along the ridge. This follows it while that gains.
glide <- function(objective, state) {
  slope <- sum(state$gradient * (objective$along(state, 1e-6) - state$point))
  for (distance in sign(slope) * 0.01 * 3^(0:4)) {
    trial <- objective$evaluate(objective$along(state, distance))
    if (trial$loglik <= state$loglik) {
      break
    }
    state <- trial
  }
  state
}

# The best allowed step under a diagonal curvature, if the gradient were greater
# by `pull`.
projected_step <- function(objective, state, weight, pull = 0) {
  goal <- objective$project(state, (state$gradient + pull) / weight, weight)
  step <- goal$point - state$point
  list(step = step, gain = sum(step * state$gradient) / 2, pool = goal$pool)
}

# The state after a step under the limited-memory BFGS curvature, or NULL. That
# is diag(weight) - basis core^-1 basis' (Byrd, Nocedal and Schnabel 1994). Its
# second term acts as a pull along `basis`, which is linear in the step for as
# long as the pools stay the same.
corrected_move <- function(objective, state, memory) {
  steps <- memory$steps
  last <- ncol(steps)
  if (last == 0L) {
    return(NULL)
  }
  seen <- crossprod(steps, memory$changes)
  scale <- sum(memory$changes[, last]^2 / state$diagonal) / seen[last, last]
  weight <- state$diagonal * clamp(scale, 0.1, 10)
  basis <- cbind(weight * steps, memory$changes)
  below <- seen * lower.tri(seen)
  core <- rbind(
    cbind(crossprod(steps, weight * steps), below),
    cbind(t(below), -diag(diag(seen), last))
  )
  proposal <- projected_step(objective, state, weight)
  pull <- double(2L * last)
  for (pass in 1:3) {
    pool <- proposal$pool
    moves <- !is.na(pool)
    sums <- rowsum(
      cbind(weight, basis)[moves, , drop = FALSE],
      pool[moves],
      FALSE
    )
    response <- crossprod(sums[, -1L, drop = FALSE] / sqrt(sums[, 1L]))
    pull <- qr.coef(
      qr(core - response, 1e-12),
      crossprod(basis, proposal$step) - response %*% pull
    )
    pull[is.na(pull)] <- 0
    proposal <- projected_step(objective, state, weight, drop(basis %*% pull))
    if (identical(proposal$pool, pool)) break
  }
  if (proposal$gain > 0) backtrack(objective, state, proposal)
}
