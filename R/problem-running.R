# Running totals: counts of the same individuals again and again, such as the
# seeds of one dish that have germinated by each day. vignette("methods") has
# the equations.

# For each step along a curve, the points that it goes `from` and `to`.
recount_steps <- function(curves) {
  curve <- channel_curves(curves)
  sorted <- order(curve, curves$x[curves$column])
  same <- which(diff(curve[sorted]) == 0L)
  list(from = sorted[same], to = sorted[same + 1L], curve = curve)
}

# What one event adds to a count: see problem-totals.R.
count_step <- function(family) {
  family[["step"]] %||% 1
}

# 1 if the counts are totals that rise, -1 if they fall as survivors do, and
# otherwise NULL. Unless the model says, they are totals if they turn back less
# than a tenth as often as independent counts would, and that is often enough
# for chance to explain it under once in a thousand times.
running_direction <- function(family, given = NULL) {
  curves <- family$curves
  steps <- if (is_count(family)) recount_steps(curves)
  trials <- curves$trials %||% rep(1, length(curves$y))
  obstacle <- if (!is_count(family)) {
    "The readings are not counts, and do not climb unevenly as totals do."
  } else if (any(trials[steps$from] != trials[steps$to])) {
    "The trials change along a curve."
  }
  if (isTRUE(given) && !is.null(obstacle)) {
    abort("family", c("These curves cannot be running totals.", x = obstacle))
  }
  if (is.null(obstacle)) {
    turns <- count_turns(family, steps, trials)
    if (given %||% turns$few) turns$direction
  }
}

# The counts' usual `direction`, and whether they turn back too `few` times.
count_turns <- function(family, steps, trials) {
  curves <- family$curves
  binomial <- family$name == "binomial"
  change <- curves$y[steps$to] - curves$y[steps$from]
  direction <- if (binomial && sum(change) < 0) -1 else 1
  variance <- curves$y * (1 - binomial * curves$y / trials)
  sd <- sqrt(variance[steps$from] + variance[steps$to])
  expected <- sum(stats::pnorm(-(abs(change) + 0.5) / sd))
  turns <- sum(direction * change < 0)
  few <- turns < expected / 10 && stats::ppois(turns, expected) < 1e-3
  list(direction = direction, few = few)
}

# The share of each count that is new. Two counts of one curve have the
# correlation sqrt(odds before / odds after), and the weights are the rows' sums
# of the inverse of all those. Each step is lent a share of one more event, as
# the curves share theirs, so that a count that stands still says something too.
recount_weights <- function(family) {
  curves <- family$curves
  if (is.null(family[["running"]])) {
    return(rep(1, length(curves$y)))
  }
  steps <- recount_steps(curves)
  trials <- curves$trials %||% 1
  y <- if (family$running < 0) trials - curves$y else curves$y
  y <- y / count_step(family)
  own <- stats::ave(y, steps$curve, FUN = max)
  lent <- stats::ave(y / pmax(own, 1), point_bins(curves))
  y <- y + lent + 1e-6
  odds <- if (family$name == "binomial") y / (trials + 2 - y) else y
  link <- sqrt(pmin(odds[steps$from] / odds[steps$to], 0.999))
  before <- replace(0 * y, steps$to, link)
  after <- replace(0 * y, steps$from, link)
  (1 - before * after) / ((1 + before) * (1 + after))
}

# Totals whose expected shares, or counts, are these at the family's points. A
# total cannot fall, so nor may they.
draw_running_totals <- function(family, curves, mean) {
  steps <- recount_steps(curves)
  falling <- family$running < 0
  trials <- rep_len(curves$trials %||% 1, length(mean))
  mean <- if (falling) 1 - mean else mean
  before <- replace(rep(NA_integer_, length(mean)), steps$to, steps$from)
  sorted <- order(curves$x[curves$column])
  y <- double(length(mean))
  for (at in split(sorted, data.table::rowid(steps$curve[sorted]))) {
    last <- function(values) ifelse(is.na(before[at]), 0, values[before[at]])
    mean[at] <- pmax(mean[at], last(mean))
    gain <- mean[at] - last(mean)
    y[at] <- last(y) + if (family$name == "binomial") {
      chance <- clamp(gain / (1 - last(mean) + 1e-300), 0, 1)
      stats::rbinom(length(at), trials[at] - last(y), chance)
    } else {
      draw_counts(family, trials[at] * gain)
    }
  }
  if (falling) trials - y else y
}

draw_counts <- function(family, mean) {
  count_step(family) * stats::rpois(length(mean), mean / count_step(family))
}

note_running <- function(family) {
  if (!is.null(family[["step"]])) {
    new_note(
      "running",
      c(
        "The readings were taken as running totals of events, each of which",
        sprintf("adds %s.", format_number(family$step, 2L)),
        "If they are not, give pgp_model(running = FALSE). If they count part",
        "of a known number, give counts and their trials for narrower bands."
      )
    )
  } else if (!is.null(family[["running"]])) {
    new_note(
      "running",
      c(
        "The counts were taken as running totals of the same individuals, so",
        "each counts only for what it adds to the others. If each x had its",
        "own individuals, give pgp_model(running = FALSE)."
      )
    )
  }
}
