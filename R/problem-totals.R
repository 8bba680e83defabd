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
  whole <- apparent > totals_rule[["least_step"]] * step &&
    apparent < totals_rule[["most_step"]] * step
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
  # The range of the apparent step of true totals, in steps. Bends only add to
  # it.
  least_step = 0.5,
  most_step = 4,
  # The least share of the curves that have a lull.
  lulls = 0.05
)

# The steps along the curves, with each one's `change` and `width`. NULL unless
# the curves climb. Weather and seasons speed all curves alike, and that is not
# chance, so a step also has the `usual` change of all the curves there.
curve_climbs <- function(curves) {
  steps <- recount_steps(curves)
  change <- curves$y[steps$to] - curves$y[steps$from]
  rises <- sum(change < 0) < totals_rule[["falls"]] * sum(change > 0)
  if (rises && min(curves$y) >= 0) {
    x <- curves$x[curves$column]
    width <- x[steps$to] - x[steps$from]
    pace <- stats::ave(abs(change) / width, point_bins(curves)[steps$to])
    usual <- width * (pace + 1e-9 * max(pace))
    c(steps, list(change = change, width = width, usual = usual))
  }
}

# What one event would add, if the curves were as rough as they are by chance
# alone. An increase then has a variance of that step times its size, and each
# is set against its two neighbours. The median passes over a curve's own bends.
apparent_step <- function(climb) {
  beside <- function(values) Reduce(`+`, neighbours(values, climb))
  rate <- climb$change / climb$usual
  variance <- abs(rate) / climb$usual
  ratios <- (rate - beside(rate) / 2)^2 / (variance + beside(variance) / 4)
  stats::median(ratios, na.rm = TRUE) / stats::qchisq(0.5, 1)
}

# Chance events come in bursts. A lull is one step that rises more slowly than
# both its neighbours, by more than rounding to the `step` explains. A pause
# between two spurts of growth lasts longer.
share_with_lulls <- function(climb, step) {
  slower <- function(width) {
    least <- neighbours((climb$change - step) / width, climb)
    (climb$change + 0.999 * step) / width < do.call(pmin, least)
  }
  lull <- slower(climb$width) & slower(climb$usual)
  mean(tapply(lull %in% TRUE, climb$curve[climb$from], any))
}

# The `values` of the step before each one, and of the step after.
neighbours <- function(values, climb) {
  list(values[match(climb$from, climb$to)], values[match(climb$to, climb$from)])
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
