# Results on the scale of the data. A verb works on the link scale, where all is
# Gaussian, and ends with one of these. `family` is from family_of().

check_scale <- function(scale) {
  check_choice(scale, c("response", "link"), "scale")
}

# The family that all the members of a result share.
result_family <- function(result) {
  family_of(members(result)$reference)
}

# For a prediction, or anything else that has the four matrices of bands.
bands_on_scale <- function(result, family, scale) {
  if (!has_link(family)) {
    return(with_limits(result, family))
  }
  result$link <- describe_link(family)
  result$scale <- check_scale(scale)
  if (result$scale == "link") {
    return(result)
  }
  if (inherits(result, "pgp_loo")) {
    return(loo_on_data_scale(result, family))
  }
  counted <- family$name == "poisson" && identical(result$type, "observation")
  bands <- response_bands(family, result, if (counted) 1)
  result[names(bands)] <- bands
  result$curves <- if (!is.null(result$curves)) per_trial(family$curves)
  result
}

# Gaussian bands need no change, but their censored readings are not the working
# values that stand for them.
with_limits <- function(result, family) {
  if (is.null(family$curves$censored) || is.null(result[["curves"]])) {
    return(result)
  }
  if (inherits(result, "pgp_loo")) {
    return(loo_on_data_scale(result, family))
  }
  replace(result, "curves", list(per_trial(family$curves)))
}

# With `trials`, those of a count in so many, for each trial. The estimate is
# the latent one carried over, and so a median.
response_bands <- function(family, bands, trials = NULL) {
  if (!has_link(family)) {
    return(bands)
  }
  moments <- link_moments(family, bands$mean, bands$sd)
  if (is.null(trials) || !is_count(family)) {
    ends <- bands[c("mean", "lower", "upper")]
    ends <- lapply(ends, inverse_link, family = family)
    return(c(ends, moments["sd"])[band_parts])
  }
  trials <- trials / count_step(family)
  mean <- moments$mean
  sampling <- mean - (family$name == "binomial") * (mean^2 + moments$sd^2)
  limit <- function(edge) {
    reach <- (edge - bands$mean) / pmax(bands$sd, 1e-300)
    count_quantile(family, bands$mean, bands$sd, trials, reach) / trials
  }
  list(
    mean = inverse_link(family, bands$mean),
    sd = sqrt(moments$sd^2 + pmax(sampling, 0) / trials),
    lower = limit(bands$lower),
    upper = limit(bands$upper)
  )
}

# The quantile of a count that matches the normal one `reach`. A count is at
# most k when eta is below the log of a gamma variable, or the logit of a beta
# one. Their difference is near enough to normal for a Cornish-Fisher term.
count_quantile <- function(family, mean, sd, trials, reach) {
  binomial <- family$name == "binomial"
  skew <- (pmin(reach^2, 6) - 1) / 6
  is_enough <- function(k) {
    cumulant <- function(order) {
      own <- psigamma(k + 1, order)
      if (!binomial) {
        return(own - (order == 0L) * log(trials))
      }
      own - (-1)^order * psigamma(pmax(trials - k, 1), order)
    }
    variance <- cumulant(1L) + sd^2
    cumulant(0L) - reach * sqrt(variance) + skew * cumulant(2L) / variance >=
      mean
  }
  low <- 0 * mean - 1
  high <- if (binomial) {
    0 * mean + trials
  } else {
    ceiling(pmin(2 * trials * exp(mean + abs(reach) * sd) + 3 * reach^2, 2^50))
  }
  for (step in seq_len(log2(max(high, 1, na.rm = TRUE)) + 2)) {
    middle <- ceiling((low + high) / 2)
    enough <- is_enough(middle) | middle == high
    low <- ifelse(enough, low, middle)
    high <- ifelse(enough, middle, high)
  }
  high
}

groups_on_scale <- function(groups, family, scale) {
  result <- bands_on_scale(groups, family, scale)
  if (!has_link(family) || scale == "link") {
    return(result)
  }
  pairs <- each_pair(rownames(groups$mean)[!groups$difference])
  rows <- list(
    first = max.col(pairs, "first"),
    second = max.col(-pairs, "first"),
    change = which(groups$difference)
  )
  parts <- lapply(rows, function(own) {
    lapply(groups[c("mean", "sd", "upper")], function(m) m[own, ])
  })
  bands <- do.call(difference_bands, c(list(family), parts))
  bands$mean <- result$mean[rows$first, ] - result$mean[rows$second, ]
  for (name in names(bands)) {
    result[[name]][rows$change, ] <- bands[[name]]
  }
  result
}

# The difference of two curves on the scale of the data, from the latent bands
# of both and of their `change`. Its band is its range over their joint ellipse,
# so it holds zero wherever the latent band does.
difference_bands <- function(family, first, second, change) {
  sd <- pmax(change$sd, 1e-300)
  slope <- (first$sd^2 - second$sd^2 + sd^2) / (2 * sd)
  shared <- sqrt(pmax(first$sd^2 - slope^2, 0))
  # Both are standard normal: `u` is the change, and `w` is independent of it.
  at <- function(u, w) {
    c(
      inverse_link(family, first$mean + slope * u + shared * w) -
        inverse_link(family, second$mean + (slope - sd) * u + shared * w)
    )
  }
  reach <- (change$upper - change$mean) / sd
  edge <- lapply(0:47 / 24, function(turn) {
    at(reach * cospi(turn), reach * sinpi(turn))
  })
  grid <- expand.grid(u = -6:6 * 0.8, w = -6:6 * 0.8)
  weight <- proportions(exp(-(grid$u^2 + grid$w^2) / 2))
  values <- do.call(cbind, Map(at, grid$u, grid$w))
  list(
    sd = sqrt(drop((values - drop(values %*% weight))^2 %*% weight)),
    lower = do.call(pmin, edge),
    upper = do.call(pmax, edge)
  )
}

# For a pgp_draws, whose `type` is given.
draws_on_scale <- function(result, family, scale, type = "curve") {
  if (!has_link(family)) {
    return(result)
  }
  result$link <- describe_link(family)
  result$scale <- check_scale(scale)
  if (result$scale == "response") {
    result$draws <- inverse_link(family, result$draws)
    if (family$name == "poisson" && identical(type, "observation")) {
      result$draws[] <- draw_counts(family, result$draws)
    }
  }
  result
}

# New readings like `curves`, from their latent values less any known errors.
draw_readings <- function(family, curves, eta) {
  count <- length(eta)
  trials <- curves$trials %||% 1
  if (!is.null(curves$se)) {
    eta <- eta + stats::rnorm(count, sd = link_errors(family, curves))
  }
  mean <- if (has_link(family)) inverse_link(family, eta) else eta
  if (!is_count(family)) {
    return(censored_like(per_trial(curves), mean))
  }
  y <- as.double(if (!is.null(family[["running"]])) {
    draw_running_totals(family, curves, mean)
  } else if (family$name == "binomial") {
    stats::rbinom(count, trials, mean)
  } else {
    stats::rpois(count, trials * mean)
  })
  censored_like(curves, y)
}

# The `curves` with the readings `y`. A reading that was exact had the furthest
# limits of its channel.
censored_like <- function(curves, y) {
  sides <- curves$censored
  for (side in unique(sides[sides != 0L])) {
    limits <- ifelse(sides == side, side * curves$y, -Inf)
    furthest <- stats::ave(limits, curves$channel %||% (0L * sides), FUN = max)
    limits <- ifelse(sides == side, limits, furthest)
    beyond <- is.finite(limits) & side * y > limits
    curves$censored[curves$censored == side] <- 0L
    curves$censored[beyond] <- side
    y[beyond] <- side * limits[beyond]
  }
  replace(curves, "y", list(y))
}

# What a result's print and plot add to say which scale it is on, or NULL.
scale_label <- function(result) {
  if (identical(result[["scale"]], "link")) {
    sprintf("link scale (%s)", result$link)
  }
}

# For a Gaussian fit whose bands cross a bound that no reading does. A sample of
# its ancestors, or of its taxa if it has no tree, is enough to tell.
note_bounds <- function(fit) {
  y <- per_trial(fit$curves)$y
  if (has_link(fit[["family"]]) || min(y) < 0) {
    return(NULL)
  }
  problem <- fit_to_problem(fit)
  nodes <- measured_nodes(problem)
  if (!is.null(problem$tree) && !has_covariates(problem$model)) {
    nodes <- c(internal_nodes(problem$phylo), nodes)
  }
  bands <- engine_predict(
    local_engine(problem),
    exactly(fit$values),
    unique(nodes[evenly(length(nodes), 100L)]),
    problem$x[evenly(length(problem$x), 100L)],
    "curve",
    quantile = normal_reach(0.95)
  )
  shares <- !is.null(fit$curves$trials)
  # A curve that is known to be zero has only rounding for its band.
  margin <- 1e-6 * max(y)
  crossed <- c(min(bands$lower) < -margin, shares && max(bands$upper) > 1)
  if (any(crossed)) {
    sprintf(
      "Some bands go %s, and no reading does. If the curves cannot, use %s.",
      paste(c("below zero", "above one")[crossed], collapse = " or "),
      sprintf(
        "pgp_model(family = \"%s\")",
        if (shares) {
          "binomial"
        } else if (all(y == round(y))) {
          "poisson"
        } else {
          "positive"
        }
      )
    )
  }
}
