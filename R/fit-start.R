# At each of problem$x: the mean, the sum of `squares` about it and its degrees
# of freedom. Also the `pooled` variance, and the curves' variogram.
curve_spread <- function(problem) {
  if (!is.null(problem$channels)) {
    return(pooled_spread(lapply(channel_parts(problem), curve_spread)))
  }
  problem <- without_effects(problem)
  moments <- engine_position_moments(problem)
  spread <- least_squares_mean(problem, moments)
  spread$squares <- moments$squares +
    moments$count * (moments$mean - spread$mean)^2
  if (all(spread$squares <= 1e-28 * moments$count * spread$mean^2)) {
    abort(
      "constant",
      "All the curves are equal, so there is no variation to model."
    )
  }
  spread$pooled <- sum(spread$squares) / sum(spread$df)
  if (!is.finite(spread$pooled) || abs(log10(spread$pooled)) > 100) {
    abort(
      "curves",
      "The curves vary on a scale outside 1e-50 to 1e50. Change their units."
    )
  }
  spread$variogram <- curve_variogram(problem, spread)
  spread
}

# The spread of the channels' parts together.
pooled_spread <- function(parts) {
  lags <- min(vapply(parts, function(part) length(part$variogram$distance), 0L))
  variograms <- lapply(parts, function(part) {
    lapply(part$variogram, utils::head, lags)
  })
  spread <- sum_of_lists(lapply(parts, `[`, c("squares", "df")))
  c(
    spread,
    list(
      pooled = sum(spread$squares) / sum(spread$df),
      variogram = lapply(sum_of_lists(variograms), `/`, length(parts))
    )
  )
}

# Half the mean squared difference between standardised points 1, 2, 4, ...
# places apart, and their mean distance, on a sample of the curves.
curve_variogram <- function(problem, spread) {
  points <- problem_points(problem)
  taxa <- length(problem$measured)
  wanted <- min(taxa, max(12, 800 * taxa / length(points$y)))
  sampled <- logical(taxa)
  evenly <- seq.int(1, taxa, taxa / wanted)
  sampled[order(measured_nodes(problem))[evenly]] <- TRUE
  kept <- which_among(points$taxon, sampled)
  curve <- point_individuals(problem$curves)[kept]
  position <- points$position[kept]
  # Of a repeated point, only the first measurement is used.
  along <- order(curve, position, method = "radix")
  along <- along[c(
    TRUE,
    diff(curve[along]) != 0L | diff(position[along]) != 0L
  )]
  curve <- curve[along]
  position <- position[along]
  x <- problem$x[position]
  variance <- replace(spread$squares / spread$df, spread$df < 2, spread$pooled)
  z <- (points$y[kept[along]] - spread$mean[position]) /
    sqrt(variance[position] + 1e-6 * spread$pooled)
  distance <- semivariance <- double()
  for (lag in 2^(0:30)) {
    first <- seq_len(max(length(z) - lag, 0))
    first <- first[curve[first] == curve[first + lag]]
    if (length(first) == 0L) {
      break
    }
    distance <- c(distance, mean(x[first + lag] - x[first]))
    semivariance <- c(
      semivariance,
      sum((z[first + lag] - z[first])^2) /
        max(sum(z[first + lag]^2, z[first]^2), 1e-300)
    )
    if (lag > 1 && semivariance[length(semivariance)] > 0.9) break
  }
  list(distance = distance, semivariance = semivariance)
}

variogram_correlation <- function(variogram, distance) {
  apart <- variogram$distance > 0
  profile <- list(
    x = c(0, cummax(variogram$distance[apart])),
    value = 1 - c(0, variogram$semivariance[apart])
  )
  interpolate(profile, distance)
}

# The share of the variance that is white, and the distance at which the rest
# has a correlation of about a half, which is near lambda for every kernel.
read_variogram <- function(variogram, span, noisy) {
  gamma <- variogram$semivariance
  if (length(gamma) < 2L) {
    return(list(white = 0.1, lambda = span))
  }
  white <- noisy * clamp((4 * gamma[1L] - gamma[2L]) / 3, 0.1 * gamma[1L], 0.7)
  correlation <- clamp((1 - gamma) / (1 - white), 0.02, 0.999)
  lag <- min(which(correlation < 0.7), length(gamma))
  distance <- max(variogram$distance[lag], 1e-3 * span)
  list(white = white, lambda = distance / sqrt(-2 * log(correlation[lag])))
}

# Every parameter's value: given by the model, by the user, or by the data.
start_values <- function(coordinates, spread, start) {
  values <- coordinates$values
  values[names(start)] <- start
  guess <- read_variogram(
    spread$variogram,
    coordinates$span,
    noisy = !identical(values[["noise"]], 0)
  )
  values <- replace_missing(
    values,
    c(
      lambda = guess$lambda,
      mu = coordinates$height,
      noise = sqrt(guess$white * coordinates$variance),
      specific = sqrt(0.03 * coordinates$smooth),
      within = sqrt(0.1 * coordinates$smooth)
    )
  )
  accrued <- accrued_variance(
    coordinates$process,
    engine_values(values)[["mu"]],
    coordinates$height
  )
  replace_missing(
    values,
    c(
      sigma = sqrt((1 - guess$white) * coordinates$smooth / accrued[1L]),
      warp = guess$lambda / sqrt(4 * accrued[1L]),
      warp_lambda = 3 * guess$lambda
    )
  )
}

replace_missing <- function(values, defaults) {
  missing <- intersect(names(values)[is.na(values)], names(defaults))
  replace(values, missing, defaults[missing])
}

check_start <- function(start, estimated) {
  if (is.null(start)) {
    return(double())
  }
  values <- unlist(start)
  if (
    !is.numeric(values) ||
      !rlang::is_named(values) ||
      !all(is.finite(values) & values >= 0)
  ) {
    abort_argument("start", "named numbers, none of them negative", start)
  }
  unknown <- setdiff(names(values), estimated)
  if (length(unknown) > 0L) {
    abort(
      "argument",
      c(
        "{.arg start} names {.val {unknown}}, which {?is/are} not estimated.",
        i = "The estimated parameters are {.val {estimated}}."
      )
    )
  }
  pmax(values, 1e-100)
}

# A smooth kernel without noise is singular until lambda is short enough.
first_state <- function(objective, point) {
  state <- objective$evaluate(point)
  lambda <- match("lambda", names(point))
  while (
    !is.finite(state$loglik) &&
      !is.na(lambda) &&
      point[[lambda]] > objective$lower[[lambda]]
  ) {
    point[[lambda]] <- max(point[[lambda]] - log(2), objective$lower[[lambda]])
    state <- objective$evaluate(point)
  }
  state
}
