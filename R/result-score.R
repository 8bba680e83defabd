# Held-out readings against their predictions, on the scale of the data.

# A row for each of the readings `curves`, whose latent values have this `mean`
# and `sd`, known errors included: `y` and its `predicted` mean and `sd`,
# whether it is `outside` its band, and its log `density`.
#
# A density cannot be set beside a probability. So if the readings are scored as
# those of another family, `scored_as`, they have the probability of their
# rounding if that one is of counts, and a zero has that of zero or less.
held_out_points <- function(family, curves, mean, sd, level, scored_as = NULL) {
  family <- family %||% list(name = "gaussian")
  scored_as <- scored_as %||% family$name
  trials <- curves$trials %||% 1
  y <- curves$y / trials
  bands <- new_bands(mean, sd, normal_reach(level))
  bands <- response_bands(family, bands, trials)
  points <- data.frame(
    y,
    predicted = bands$mean,
    sd = bands$sd,
    outside = y < bands$lower | y > bands$upper,
    density = if (is_count(family)) {
      step <- count_step(family)
      engine_log_mass(family, curves$y / step, trials / step, mean, sd) -
        log(step)
    } else {
      continuous_density(family, y, trials, mean, sd, scored_as)
    }
  )
  # A limit is missed only by what lies on its wrong side.
  at <- which(curves$censored != 0L)
  if (length(at) > 0L) {
    side <- curves$censored[at]
    limit <- if (is_count(family)) {
      count_limits(family, curves)
    } else {
      list(mean = if (has_link(family)) link_of(family, y[at]) else y[at])
    }
    near <- ifelse(side < 0L, bands$lower[at], bands$upper[at])
    points$outside[at] <- side * (y[at] - near) > 0
    points$y[at] <- side * pmax(side * y[at], side * bands$mean[at])
    reach <- side *
      (mean[at] - limit$mean) /
      sqrt(sd[at]^2 + (limit$variance %||% 0))
    points$density[at] <- stats::pnorm(reach, log.p = TRUE)
  }
  points
}

continuous_density <- function(family, y, trials, mean, sd, scored_as) {
  link <- function(y) if (has_link(family)) link_of(family, y) else y
  if (is_count(list(name = scored_as))) {
    half <- 0.5 / trials
    from <- ifelse(y > 0, link(pmax(y - half, 0)), -Inf)
    to <- ifelse(y == 1 & scored_as == "binomial", Inf, link(y + half))
    return(log_between((from - mean) / sd, (to - mean) / sd))
  }
  density <- stats::dnorm(link(y), mean, sd, log = TRUE)
  if (has_link(family)) {
    density <- density + link_log_slope(family, y)
  }
  if (scored_as == "positive") {
    zero <- which(y == 0)
    density[zero] <- stats::pnorm(link(0), mean[zero], sd[zero], log.p = TRUE)
  }
  density
}

# The log probability that a standard normal lies between two limits, from the
# nearer tail.
log_between <- function(from, to) {
  high <- stats::pnorm(pmin(to, -from), log.p = TRUE)
  high + log(-expm1(stats::pnorm(pmin(from, -to), log.p = TRUE) - high))
}

point_scores <- function(points, average = mean) {
  list(
    rmse = sqrt(average((points$y - points$predicted)^2)),
    coverage = average(!points$outside),
    score = -average(points$density)
  )
}

# The latent values of the readings are in `loo$latent`. A cell's band is that
# of its first reading, and one without any has that of a latent value.
loo_on_data_scale <- function(loo, family) {
  cells <- loo_cells(loo)
  in_cells <- function(values) {
    first_by_cell(values %||% (0 * cells), cells, 0 * loo$sd)
  }
  sd <- sqrt(pmax(loo$sd^2 - in_cells(loo$curves$se)^2, 0))
  known <- link_errors(family)
  loo$latent <- list(
    family = family,
    mean = loo$mean[cells] + (loo[["removed"]] %||% 0),
    sd = sqrt(sd[cells]^2 + (known %||% 0)^2)
  )
  sd <- sqrt(sd^2 + in_cells(known)^2)
  latent <- new_bands(loo$mean, sd, normal_reach(loo$level))
  loo[names(latent)] <- response_bands(family, latent)
  if (is_count(family)) {
    first <- !duplicated(cells)
    counted <- response_bands(
      family,
      lapply(latent, `[`, cells[first]),
      family$curves$trials[first] %||% 1
    )
    for (name in names(counted)) {
      loo[[name]][cells[first]] <- counted[[name]]
    }
  }
  loo$curves <- per_trial(family$curves)
  loo$observed <- first_by_cell(loo$curves$y, cells, loo$observed)
  loo
}

keep_latent <- function(latent, points) {
  latent$family$curves <- keep_points(latent$family$curves, points)
  latent[c("mean", "sd")] <- lapply(latent[c("mean", "sd")], `[`, points)
  latent
}
