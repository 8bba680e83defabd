# Running totals that come with no family and no trials. They may be counts,
# shares or percentages, so their Poisson family holds the `step` that one event
# adds. vignette("methods") gives the rule.

# Only the default model looks for them unasked, and only without known errors.
may_be_totals <- function(model, curves) {
  asked <- isTRUE(model[["running"]])
  is.null(c(model[["family"]], if (!asked) c(model$amplitude, curves$se)))
}

# Their family, or NULL if the readings are no totals. `given` is the model's
# `running`.
totals_family <- function(curves, given = NULL) {
  climb <- if (given %||% (min(curves$y) == 0)) curve_climbs(curves)
  apparent <- if (!is.null(climb)) apparent_step(climb)
  if (!isTRUE(apparent > 0)) {
    return(NULL)
  }
  step <- common_step(curves$y)
  whole <- abs(log(apparent / step)) < log(totals_rule[["step_factor"]])
  family <- list(name = "poisson", step = if (whole) step else apparent)
  if (isTRUE(given)) {
    return(family)
  }
  if (whole && share_with_lulls(climb, step) >= totals_rule[["lulls"]]) {
    return(family)
  }
  inform(
    "running",
    c(
      i = "These curves climb from zero and hardly ever fall. If they are
           running totals, such as percentages of seeds that have germinated,
           give {.code pgp_model(running = TRUE)}."
    )
  )
  NULL
}

totals_rule <- c(
  # The most falls for each rise, which allows for slips of the pen.
  falls = 0.005,
  # The factor within which the apparent step of true totals lies.
  step_factor = 4,
  # The least share of the curves that have a lull.
  lulls = 0.1
)

# The steps along the curves, with each one's `change` and `width`. NULL unless
# the curves climb.
curve_climbs <- function(curves) {
  steps <- recount_steps(curves)
  change <- curves$y[steps$to] - curves$y[steps$from]
  rises <- sum(change < 0) < totals_rule[["falls"]] * sum(change > 0)
  if (rises && min(curves$y) >= 0) {
    x <- curves$x[curves$column]
    c(steps, list(change = change, width = x[steps$to] - x[steps$from]))
  }
}

# What one event would add, if the curves were as rough as they are by chance
# alone. An increase then has a variance of that step times its size, and each
# is set against its two neighbours. The median passes over a curve's own bends.
apparent_step <- function(climb) {
  beside <- function(values) {
    values[match(climb$from, climb$to)] + values[match(climb$to, climb$from)]
  }
  rate <- climb$change / climb$width
  variance <- abs(rate) / climb$width
  ratios <- (rate - beside(rate) / 2)^2 / (variance + beside(variance) / 4)
  stats::median(ratios, na.rm = TRUE) / stats::qchisq(0.5, 1)
}

# Chance events come in bursts. A lull is a stretch that rises more slowly than
# one before it and one after, by more than rounding to the `step` explains.
share_with_lulls <- function(climb, step) {
  curve <- climb$curve[climb$from]
  least <- (climb$change - step) / climb$width
  most <- (climb$change + 0.999 * step) / climb$width
  before <- stats::ave(least, curve, FUN = cummax)
  after <- rev(stats::ave(rev(least), rev(curve), FUN = cummax))
  mean(tapply(most < pmin(before, after), curve, any), na.rm = TRUE)
}

# The greatest number of which all of `y` are multiples, by Euclid's algorithm.
common_step <- function(y) {
  y <- unique(y)
  rests <- y[y > 0]
  while (length(rests) > 0L) {
    step <- min(rests)
    rests <- abs(y - step * round(y / step))
    rests <- rests[rests > 1e-6 * max(y)]
  }
  step
}
