# Channels share one model, and a covariance L L' multiplies all of it: see
# src/observe/channels.h. Wherever results have a column for each x, channels
# stand side by side.

# `df` counts what was estimated.
new_channels <- function(covariance, df = 0) {
  rownames(covariance) <- colnames(covariance)
  list(covariance = covariance, root = t(chol(unname(covariance))), df = df)
}

channel_names <- function(problem) {
  colnames(problem$channels$covariance)
}

channel_count <- function(problem) {
  max(length(channel_names(problem)), 1L)
}

# The `x` and the `channel` of each column of a result.
result_columns <- function(problem, x) {
  names <- channel_names(problem)
  if (is.null(names)) {
    return(list(x = x))
  }
  list(
    x = rep(x, length(names)),
    channel = gl(length(names), length(x), labels = names)
  )
}

column_names <- function(problem, x) {
  columns <- result_columns(problem, position_names(x))
  Reduce(function(x, channel) paste(channel, x, sep = ":"), columns)
}

# `count` holds how many values each channel has at the one `point`.
abort_unmatched_point <- function(point, count) {
  abort(
    "design",
    c(
      "The kernel model needs every point measured in all the channels.",
      x = "At x = {point$x[point$column]}, {.val {point$taxa[point$taxon]}} has
           {max(count)} value{?s} in {.val {names(which.max(count))}} and
           {min(count)} in {.val {names(which.min(count))}}.",
      i = "Drop that point from the other channels, or leave {.arg amplitude}
           {.code NULL}."
    )
  )
}

# The points that were measured together: a row for each such set, and a column
# for each channel.
matched_points <- function(curves) {
  if (is.null(curves$channel)) {
    return(matrix(seq_along(curves$y)))
  }
  key <- point_individuals(curves) *
    as.double(length(curves$x)) +
    match(curves$x, curves$x)[curves$column]
  key <- match(key, unique(key))
  names <- levels(curves$channel)
  sets <- max(key)
  count <- matrix(
    tabulate(
      key + sets * (as.integer(curves$channel) - 1L),
      sets * length(names)
    ),
    sets,
    dimnames = list(NULL, names)
  )
  odd <- match(TRUE, rowSums(count != count[, 1L]) > 0L)
  if (!is.na(odd)) {
    abort_unmatched_point(keep_points(curves, match(odd, key)), count[odd, ])
  }
  matrix(order(curves$channel, key), ncol = length(names))
}

without_channels <- function(curves, points) {
  curves$channel <- NULL
  keep_points(curves, points)
}

# with_curves() for curves that have channels.
with_channels <- function(problem, curves, route) {
  if (!is.null(curves$se)) {
    abort(
      "design",
      c(
        "The kernel model cannot use known standard errors with channels.",
        i = "Leave {.arg amplitude} {.code NULL}, since the default model takes
             them."
      )
    )
  }
  matched <- matched_points(curves)
  problem <- with_curves(
    problem,
    without_channels(curves, matched[, 1L]),
    route
  )
  names <- levels(curves$channel)
  given <- problem$model$channels
  problem$channels <- if (is.null(given)) {
    estimate_channels(
      problem,
      matrix(
        curves$y[matched],
        ncol = length(names),
        dimnames = list(NULL, names)
      )
    )
  } else {
    given_channels(given, names)
  }
  problem$curves <- curves
  problem
}

given_channels <- function(covariance, names) {
  place <- match(names, colnames(covariance))
  if (anyNA(place)) {
    abort(
      "model",
      "The model's {.arg channels} has no column for
       {.val {names[is.na(place)]}}."
    )
  }
  new_channels(covariance[place, place, drop = FALSE])
}

# The covariance of the channels about their means, scaled to a mean variance of
# 1. `y` has a row for each point of `problem`, which has one channel.
estimate_channels <- function(problem, y) {
  position <- problem_points(problem)$position
  y[] <- apply(y, 2L, function(values) {
    problem$curves$y <- values
    problem <- without_effects(problem)
    mean <- least_squares_mean(problem, engine_position_moments(problem))$mean
    problem$curves$y - mean[position]
  })
  covariance <- crossprod(y)
  if (!is_positive_definite(covariance)) {
    abort_constant(colnames(y))
  }
  new_channels(
    covariance / mean(diag(covariance)),
    df = choose(ncol(y) + 1, 2) - 1
  )
}

# The independent problems of one channel each.
channel_parts <- function(problem) {
  if (!has_channel_parts(problem)) {
    return(list(problem))
  }
  matched <- matched_points(problem$curves)
  y <- forwardsolve(
    problem$channels$root,
    t(matrix(problem$curves$y[matched], nrow(matched)))
  )
  problem$curves <- without_channels(problem$curves, matched[, 1L])
  problem$channels <- NULL
  lapply(seq_len(nrow(y)), function(part) {
    problem$curves$y <- y[part, ]
    problem
  })
}

# Mixes the arrays from independent calls of `draw` into channels side by side
# along their last dimension.
mixed_draws <- function(channels, draw) {
  root <- channels$root
  if (is.null(root)) {
    return(draw())
  }
  parts <- replicate(nrow(root), draw(), simplify = FALSE)
  shape <- dim(parts[[1L]])
  shape[length(shape)] <- shape[length(shape)] * nrow(root)
  array(tcrossprod(matrix(unlist(parts), ncol = nrow(root)), root), shape)
}
