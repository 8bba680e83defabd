# The optimiser's coordinates. They are free of units, their bounds are a box,
# and the likelihood's ridges are straight in them. The parameter table gives
# each one's transform. Two ties join them:
#
# * If both sigma and specific are free, they are `shares`: sigma's coordinate
#   holds their total variance, and specific's is its share of that.
# * The noise lies above a `floor`, which keeps the condition number of V below
#   about 1e12.
#
# The scales are the tree's `height` and `shortest` branch, the `span` and least
# `spacing` of x, the `variance` of the data, and `smooth`, which is that
# variance where the amplitude is 1.
new_coordinates <- function(problem, values, variance) {
  free <- names(values)[is.na(values)]
  x <- kernel_positions(problem$model$kernel, problem$x)
  lengths <- problem$phylo$edge.length
  power <- mean(amplitude_at(problem$model$amplitude, problem$x)^2)
  coordinates <- list(
    free = free,
    shares = all(c("sigma", "specific") %in% free),
    values = values,
    process = problem$model$process,
    height = problem$height,
    shortest = max(min(lengths[lengths > 0], Inf), 1e-6 * problem$height),
    span = diff(range(x)),
    spacing = min(diff(x), Inf),
    variance = variance,
    smooth = variance / power,
    floor = 1e-12 * power * length(problem$curves$y) / length(problem$measured)
  )
  bounds <- lapply(free_parameters(coordinates), function(row) {
    row$bounds(coordinates)
  })
  coordinates$lower <- vapply(bounds, `[[`, 0, 1L)
  coordinates$upper <- vapply(bounds, `[[`, 0, 2L)
  coordinates
}

# The rows of the parameter table for the coordinates.
free_parameters <- function(coordinates) {
  parameter_rows(coordinates$free, coordinates$process)
}

accrued_at <- function(coordinates, values) {
  accrued_variance(coordinates$process, values[["mu"]], coordinates$height)
}

# The parameters at `point`, with the derivatives of the engine's coordinates
# (rows) with respect to ours (columns).
coordinates_to_values <- function(
  coordinates,
  point,
  table = free_parameters(coordinates)
) {
  values <- engine_values(coordinates$values)
  slope <- matrix(0, length(values), length(values))
  dimnames(slope) <- list(names(values), names(values))
  accruing <- NULL
  for (name in coordinates$free) {
    row <- table[[name]]
    mapped <- transforms[[row$transform]]$value(
      point[[name]],
      coordinates[[row$unit]]
    )
    values[[name]] <- mapped[[1L]]
    slope[name, name] <- mapped[[2L]]
    if (!is.null(row$accrued)) accruing <- c(accruing, name)
  }
  # Zero unless sigma is free.
  total <- slope["sigma", "sigma"]
  if (!is.null(table$noise)) {
    floor <- coordinates$floor * c(total, coordinates$smooth)
    values[["noise"]] <- sqrt(values[["noise"]]^2 + sum(floor))
    slope["noise", "sigma"] <- floor[[1L]]
  }
  if (coordinates$shares) {
    pair <- c("sigma", "specific")
    parts <- total * c(1 - point[["specific"]], point[["specific"]])
    values[pair] <- sqrt(parts)
    slope[pair, pair] <- c(parts, -total, total)
  }
  accrued <- accrued_at(coordinates, values)
  for (name in accruing) {
    values[[name]] <- values[[name]] / sqrt(accrued[[1L]])
    slope[name, ] <- slope[name, ] / accrued[[1L]] -
      values[[name]]^2 * accrued[[2L]] * slope["mu", ]
  }
  list(
    values = values[names(coordinates$values)],
    slope = slope[, coordinates$free, drop = FALSE]
  )
}

# The inverse, moved into the box.
values_to_coordinates <- function(coordinates, values) {
  table <- free_parameters(coordinates)
  values <- engine_values(values)
  accruing <- coordinates$free[parameter_flags(table, "accrued")]
  values[accruing] <- values[accruing] *
    sqrt(accrued_at(coordinates, values)[[1L]])
  if (coordinates$shares) {
    total <- values[["sigma"]]^2 + values[["specific"]]^2
    values[["sigma"]] <- sqrt(total)
  }
  point <- coordinates$lower
  for (name in coordinates$free) {
    row <- table[[name]]
    point[[name]] <- transforms[[row$transform]]$coordinate(
      values[[name]],
      coordinates[[row$unit]]
    )
  }
  if (coordinates$shares) {
    point[["specific"]] <- values[["specific"]]^2 / total
  }
  clamp(point, coordinates$lower, coordinates$upper)
}

# A function that says how far a quadratic model of the likelihood is trusted
# about a point. An error variance that is well above zero may fall only tenfold
# in one step.
trusted_box <- function(table) {
  reach <- parameter_column(table, "reach")
  error <- is.infinite(reach) & names(table) != "specific"
  function(point, information) {
    lower <- point - reach
    clear <- error & point^2 * diag(information, names = FALSE) > 4
    lower[clear] <- point[clear] / 10
    list(lower = lower, upper = point + reach)
  }
}

# What maximise() needs. `evaluate` returns the log-likelihood with its gradient
# and information at a point, and calls `tick` each time. `lengths`, if given,
# stand in for the tree's.
new_objective <- function(
  engine,
  coordinates,
  method,
  tick = function() NULL,
  lengths = NULL
) {
  table <- free_parameters(coordinates)
  box <- trusted_box(table)
  list(
    table = table,
    lower = coordinates$lower,
    upper = coordinates$upper,
    shares = coordinates$shares,
    step = newton_step,
    by_library = is_kerr_model(engine$problem$model),
    library_steps = optim_steps,
    rounding = 1e-12 * length(engine$problem$curves$y),
    trusted = function(state) box(state$point, state$information),
    evaluate = function(point, derivatives = TRUE) {
      tick()
      mapped <- coordinates_to_values(coordinates, point, table)
      values <- mapped$values
      attr(values, "lengths") <- lengths
      score <- engine_score(engine, values, method, derivatives)
      list(
        point = point,
        values = mapped$values,
        loglik = score$loglik,
        gradient = drop(crossprod(mapped$slope, score$gradient)),
        information = crossprod(
          mapped$slope,
          score$information %*% mapped$slope
        )
      )
    }
  )
}

# How far each coordinate can move from `point` while no variance or scale
# changes by much more than a quarter: a quarter of its `linear` size, or of
# itself if that is below 1.
linear_reach <- function(point) {
  table <- Filter(length, parameter_rows(names(point)))
  size <- parameter_column(table, "linear")[names(point)]
  0.25 * pmax.int(size, (size < 1) * pmin.int(point, 1))
}
