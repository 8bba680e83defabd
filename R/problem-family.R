# A problem is always Gaussian. A family turns the readings into its working
# curves, and holds:
#   name                one of family_names
#   curves              the readings
#   repeated            the taxa of any curves that were entered twice
#   power, shift, unit  the link of a positive curve
#   running             whether counts are totals: see running_direction()
#   step                what one event adds to them: see totals_family()
#   log_factor          what the readings add to the working curves' likelihood
# It is NULL if the readings are their own working curves. `input` is what the
# user gave for `curves`.
new_family <- function(model, curves, input = NULL) {
  family <- chosen_family(model, curves)
  if (is.null(family)) {
    return(NULL)
  }
  check_family_columns(family, curves)
  curves <- checked_range(family, curves, input)
  if (is.null(model[["family"]]) && !is.null(curves$trials)) {
    inform(
      "family",
      c(i = "The curves have {.field trials}, so the family is binomial.")
    )
  }
  family$curves <- with_some_trials(curves)
  family$running <- if (is.null(family[["step"]])) {
    running_direction(family, model[["running"]])
  } else {
    1
  }
  # Equal counts or limits are no sign of a curve that was entered twice.
  exact <- !is_count(family) && is.null(c(curves$trials, curves$censored))
  if (is.null(model$amplitude) && exact) {
    family[c("curves", "repeated")] <- without_repeats(curves)
  }
  if (family$name == "positive") {
    family <- c(family, estimate_link(per_trial(family$curves), model))
  }
  family
}

# Its `name` and any `step`, or NULL if the readings need no family.
chosen_family <- function(model, curves) {
  named <- list(name = family_name(model, curves))
  if (!is_plain(model, curves)) {
    return(named)
  }
  totals <- if (may_be_totals(model, curves)) {
    totals_family(curves, model[["running"]])
  }
  totals %||% if (isTRUE(model[["running"]])) named
}

# Whether the readings are Gaussian as they stand.
is_plain <- function(model, curves) {
  family_name(model, curves) == "gaussian" &&
    is.null(curves$trials) &&
    is.null(curves$censored)
}

check_family_columns <- function(family, curves) {
  if (family$name == "binomial" && is.null(curves$trials)) {
    abort(
      "family",
      c(
        "A binomial fit needs the total of each count.",
        i = "Give a long table with the successes in {.field y} and the totals
             in a column {.field trials}."
      )
    )
  }
  if (is_count(family) && !is.null(curves$se)) {
    abort(
      "family",
      c(
        "Counts cannot have known standard errors: their family sets those.",
        i = "Leave the column out with {.code as_curves(se = FALSE)}."
      )
    )
  }
}

# An instrument that reads just below zero says that the value is at most zero.
# One that lies further below, by a tenth of the greatest, is a fault.
checked_range <- function(family, curves, input = NULL) {
  y <- curves$y
  refuse <- function(bad, rule, hint = NULL) {
    if (any(bad)) abort_range(family, curves, input, which(bad), rule, hint)
  }
  if (family$name == "positive" && min(y) < 0) {
    refuse(y < -max(y) / 10, "{.field y} must be zero or more")
    inform(
      "range",
      c(
        i = "Took {sum(y < 0)} negative reading{?s}, down to {min(y)}, as at
             most zero."
      )
    )
    curves$y <- y <- pmax(y, 0)
  }
  if (is_count(family)) {
    refuse(
      y < 0 | (y != round(y) & is.null(family[["step"]])),
      "{.field y} must be a whole number, zero or more"
    )
  }
  trials <- curves$trials
  if (family$name == "binomial") {
    refuse(
      trials != round(trials) | trials < y,
      "{.field trials} must be a whole number, and no fewer than {.field y}",
      "If they are an exposure, give {.code family = \"poisson\"}."
    )
  }
  if (is_count(family)) {
    most <- if (family$name == "binomial") trials else Inf
    refuse(
      (curves$censored < 0L & y == 0) | (curves$censored > 0L & y == most),
      "a censored count must leave some count possible",
      "{.code >5} means 6 or more, and {.code <5} means 4 or fewer."
    )
  }
  refuse(trials == 0 & y != 0, "{.field y} must be 0 where {.field trials} is")
  if (has_link(family) && all(y == 0)) {
    abort("range", "Every reading is zero, so there is no curve to fit.")
  }
  curves
}

# `rule` and `hint` are cli templates.
abort_range <- function(family, curves, input, bad, rule, hint) {
  row <- point_row(curves, bad[[1L]], input) # nolint: object_usage_linter.
  abort(
    "range",
    c(
      paste0("Under the {family$name} family ", rule, "."),
      x = "{row} has {curves$y[bad[1]]}:
           {.val {curves$taxa[curves$taxon[bad[1]]]}} at x =
           {curves$x[curves$column[bad[1]]]}.",
      x = if (length(bad) > 1L) "{length(bad)} values in all are outside.",
      i = hint %||% "Correct it, or choose another {.arg family}."
    )
  )
}

# The row of the user's table or matrix that holds a point's value.
point_row <- function(curves, point, input) {
  if (is.data.frame(input) && is.numeric(input[["y"]])) {
    input <- cbind(input[["y"]])
  }
  rows <- if (is.matrix(input) && is.numeric(input)) {
    which(input == curves$y[point], arr.ind = TRUE)[, 1L]
  }
  if (length(rows) > 0L) {
    paste("Row", rows[[1L]])
  } else {
    paste("Row", point, "of as.data.frame(curves)")
  }
}

# No trials is no reading.
with_some_trials <- function(curves) {
  if (!any(curves$trials == 0)) {
    return(curves)
  }
  check_measured(keep_points(curves, which(curves$trials > 0)))
}

# The readings on the scale of predictions.
per_trial <- function(curves) {
  if (!is.null(curves$trials)) {
    curves$y <- curves$y / curves$trials
    curves$se <- if (!is.null(curves$se)) curves$se / curves$trials
    curves$trials <- NULL
  }
  curves
}

# The power is the peak of a parabola through the evidence for three. Zeros need
# a shift, since no logarithm reaches them.
estimate_link <- function(curves, model) {
  positive <- keep_points(curves, which(curves$y > 0))
  positive$censored <- NULL
  unit <- stats::median(positive$y)
  shift <- if (min(curves$y) == 0) min(positive$y) / unit else 0
  link <- function(power) list(power = power, shift = shift, unit = unit)
  positive <- as_separate_curves(positive)
  heights <- vapply(0:2 / 2, FUN.VALUE = 0, function(power) {
    family <- c(name = "positive", link(power), list(curves = positive))
    link_evidence(family, model)
  })
  slope <- heights[[3L]] - heights[[1L]]
  bend <- 2 * heights[[2L]] - heights[[1L]] - heights[[3L]]
  power <- if (isTRUE(bend > 0)) 0.5 + slope / (4 * bend) else isTRUE(slope > 0)
  link(round(clamp(power, 0, 1), 3L))
}

# Each individual as a taxon, and at so few positions that the power does not
# follow an instrument's resolution.
as_separate_curves <- function(curves) {
  curves$taxon <- point_individuals(curves)
  curves$taxa <- as.character(seq_len(max(curves$taxon)))
  curves$individual <- NULL
  lengths <- tabulate(channel_curves(curves))
  wanted <- engine_constants()[["fewest_knots"]] / 2
  stride <- sum(lengths^2) / sum(lengths) / wanted
  place <- match(curves$x, sort(unique(curves$x)))[curves$column]
  kept <- sort(unique(place))
  kept <- kept[evenly(length(kept), ceiling(length(kept) / max(stride, 1)))]
  keep_points(curves, which(place %in% kept))
}

# The log marginal likelihood of a family's readings, as unrelated curves under
# the default model. One curve, or one position, is a plain normal sample.
link_evidence <- function(family, model) {
  curves <- first_working_curves(family)
  slopes <- link_log_slope(family, family$curves$y)
  counts <- c(sum(has_points(curves)), length(measured_positions(curves)))
  plain <- (mean(slopes) - log(stats::sd(curves$y))) * (length(slopes) - 1)
  short <- min(counts) < 2L || length(slopes) < 2 * counts[[1L]]
  if (short || !is.finite(plain)) {
    return(plain)
  }
  problem <- new_problem(curves, NULL, pgp_model(robust = model$robust))
  learned <- engine_learn(problem, "REML")
  slopes <- link_log_slope(family, problem$curves$screened^2)
  kept <- setdiff(seq_along(slopes), problem$slips$point)
  learned$evidence + learned$counted * mean(slopes[kept])
}

# Numbers short bins of x, within channels. Each is one position, or as
# many as hold about a dozen readings.
point_bins <- function(curves) {
  x <- curves$x[curves$column]
  channel <- as.integer(curves$channel %||% (0 * x))
  before <- data.table::frank(list(channel, x), ties.method = "min") - 1L
  data.table::frank(list(channel, before %/% 12L), ties.method = "dense")
}

# The points that have a site: see src/observe/family.h.
site_points <- function(family) {
  which(is_count(family) | limit_sides(family) != 0L)
}

# -1 for a reading that is known only to be at most its y, as a positive curve's
# zero is; 1 for one that is at least its y; and otherwise 0.
limit_sides <- function(family) {
  curves <- family$curves
  sides <- curves$censored %||% integer(length(curves$y))
  replace(sides, has_link(family) & curves$y == 0 & sides == 0L, -1L)
}

# A row for each reading: the Outcome of src/observe/family.h.
site_outcomes <- function(family) {
  curves <- family$curves
  if (is_count(family)) {
    weights <- recount_weights(family) / count_step(family)
    return(weights * cbind(curves$y, curves$trials %||% 1))
  }
  y <- per_trial(curves)$y
  cbind(if (has_link(family)) link_of(family, y) else y, limit_sides(family))
}

# Which of the counts `curves` are censored, and for each of those its `side`
# and the `mean` and `variance` of a limit on eta. A count reaches k when eta
# passes the log of a gamma variable, or the logit of a beta one, and those are
# taken as normal.
count_limits <- function(family, curves = family$curves) {
  point <- if (is_count(family)) which(curves$censored != 0L) else integer()
  side <- as.integer(curves$censored[point])
  k <- curves$y[point] + (side > 0L)
  trials <- as.double(curves$trials[point] %||% rep(1, length(point)))
  binomial <- family$name == "binomial"
  rest <- trials - k + 1
  list(
    point = point,
    side = side,
    mean = digamma(k) - if (binomial) digamma(rest) else log(trials),
    variance = trigamma(k) + if (binomial) trigamma(rest) else 0
  )
}

# Each point's known standard error on the link scale, or NULL. The secant is
# finite at zero, and is the slope where the error is small.
link_errors <- function(family, curves = family$curves) {
  curves <- per_trial(curves)
  if (is.null(curves$se) || !has_link(family)) {
    return(curves$se)
  }
  link_of(family, curves$y + curves$se) - link_of(family, curves$y)
}

# Each count's site, as if the counts in a bin of x were unrelated. Their
# spread is taken as at least 1, since few trials hide it.
first_count_sites <- function(family) {
  outcomes <- site_outcomes(family)
  y <- outcomes[, 1L]
  trials <- outcomes[, 2L]
  binomial <- family$name == "binomial"
  link <- if (binomial) stats::qlogis else log
  overall <- (sum(y) + 0.5) / (sum(trials) + binomial)
  bin <- point_bins(family$curves)
  totals <- rowsum(cbind(y, trials), bin)[bin, , drop = FALSE]
  # A bin leans on the overall rate, and a point on its bin.
  toward <- function(y, trials, rate) {
    weight <- 1 / (rate * (1 - binomial * rate))
    (y + weight * rate) / (trials + weight)
  }
  rate <- toward(totals[, 1L], totals[, 2L], overall)
  spread <- max(mean((link(toward(y, trials, rate)) - link(rate))^2), 1)
  engine_step_sites(family, cbind(y, trials, link(rate), spread, 0, 1), 1)
}

# The working curves before any fit.
first_working_curves <- function(family) {
  curves <- per_trial(family$curves)
  # Roots give large and small readings a like spread, whatever the link.
  curves$screened <- if (has_link(family)) sqrt(curves$y)
  if (is_count(family)) {
    sites <- first_count_sites(family)
    curves[c("y", "se")] <- list(sites$y, sqrt(sites$variance))
  } else if (has_link(family)) {
    curves$power <- family$power
    curves$se <- link_errors(family)
    curves$y <- link_of(family, curves$y)
  }
  limits <- if (!is_count(family)) site_points(family)
  if (length(limits) > 0L) {
    curves$se <- curves$se %||% double(length(curves$y))
    curves$se[limits] <- sqrt(curves$se[limits]^2 + stats::var(curves$y) / 100)
  }
  curves$censored <- NULL
  structure(curves, working = TRUE)
}

# The first working curves of other readings, under a fit's `family`.
working_like <- function(curves, family) {
  if (is.null(family) && is.null(curves$censored)) {
    return(curves)
  }
  family <- family %||% list(name = "gaussian")
  check_family_columns(family, curves)
  curves <- checked_range(family, curves)
  first_working_curves(c(family, list(curves = with_some_trials(curves))))
}

# The Gaussian problem of a `family`, or of the `curves` if that is NULL.
working_problem <- function(family, curves, tree, model, ...) {
  if (!is.null(family)) {
    curves <- first_working_curves(family)
  }
  latent <- without_family(model)
  if (!is.null(family[["running"]])) {
    shape <- if (family$running > 0) "increasing" else "decreasing"
    latent$shape <- model[["shape"]] %||% shape
  }
  problem <- new_problem(curves, tree, latent, ...)
  problem$given$model <- model
  problem$repeated <- family$repeated %||% problem$repeated
  problem
}

# For what has no working curves. `verb` names it.
check_gaussian <- function(model, curves, verb) {
  if (!is_plain(model, curves)) {
    abort(
      "family",
      c(
        "{verb} takes only Gaussian curves, without {.field trials} or
         censored readings.",
        i = "{.fn pgp_fit} takes every family."
      )
    )
  }
}
