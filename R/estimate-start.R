# At each of problem$x: the mean, the sum of `squares` about it and its degrees
# of freedom. Also the `pooled` variance, and the curves' variogram.
curve_spread <- function(problem) {
  if (!is.null(problem$channels)) {
    return(pooled_spread(lapply(channel_parts(problem), curve_spread)))
  }
  problem <- without_effects(problem)
  moments <- engine_position_moments(problem)
  if (!all(is.finite(moments$squares + moments$mean^2))) {
    abort_scale()
  }
  spread <- least_squares_mean(problem, moments)
  spread$squares <- moments$squares +
    moments$count * (moments$mean - spread$mean)^2
  if (all(spread$squares <= 1e-28 * moments$count * spread$mean^2)) {
    abort_constant()
  }
  spread$pooled <- sum(spread$squares) / sum(spread$df)
  if (!is.finite(spread$pooled) || abs(log10(spread$pooled)) > 100) {
    abort_scale()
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
# places apart, and their mean distance. Of many points it reads a sample of the
# taxa, taken by name so that the order of rows and tips does not matter.
curve_variogram <- function(problem, spread) {
  points <- problem_points(problem)
  points$curve <- point_individuals(problem$curves)
  taxa <- problem$curves$taxa[problem$measured]
  every <- min(length(points$y) / 1e4, length(taxa) / 12)
  if (every > 1) {
    sampled <- logical(length(taxa))
    evenly <- seq.int(1, length(taxa), every)
    sampled[order(taxa, method = "radix")[evenly]] <- TRUE
    points <- lapply(points, `[`, which_among(points$taxon, sampled))
  }
  variance <- replace(spread$squares / spread$df, spread$df < 2, spread$pooled)
  sd <- sqrt(variance + 1e-6 * spread$pooled)
  z <- (points$y - spread$mean[points$position]) / sd[points$position]
  engine_variogram(points$curve, points$position, z, problem$x)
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
start_values <- function(coordinates, spread, start = double()) {
  values <- coordinates$values
  values[names(start)] <- start
  guess <- read_variogram(
    spread$variogram,
    coordinates$span,
    noisy = !identical(values[["noise"]], 0)
  )
  table <- parameter_rows(names(values)[is.na(values)], coordinates$process)
  values[names(table)] <- vapply(
    table,
    function(row) row$start(coordinates, guess),
    0
  )
  accruing <- names(table)[parameter_flags(table, "accrued")]
  mu <- engine_values(values)[["mu"]]
  accrued <- accrued_variance(coordinates$process, mu, coordinates$height)
  replace(values, accruing, values[accruing] / sqrt(accrued[[1L]]))
}

check_start <- function(start, estimated) {
  if (is.null(start)) {
    return(double())
  }
  values <- unlist(start)
  if (
    !is.numeric(values) ||
      !rlang::is_named(values) ||
      any(is.infinite(values) | values < 0, na.rm = TRUE)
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
  # coef() gives NA for what is on a ridge.
  values <- values[!is.na(values)]
  # The others are on a log scale.
  linear <- Filter(function(row) row$transform == "variance", parameter_table())
  pmax(values, 1e-100 * !names(values) %in% names(linear))
}
