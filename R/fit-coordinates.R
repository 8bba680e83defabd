# The optimiser's coordinates. They are free of units, their bounds are a box,
# and the likelihood's ridges are straight in them. With H the tree's height, v
# the variance of the data, and w the variance that h accrues over H:
#
#   sigma     log((w + specific^2) / v), or log(w / v) if specific is given
#   specific  specific^2 / (w + specific^2), or specific^2 / v if sigma is given
#   within    within^2 / v
#   noise     noise^2 / v, less a floor
#   lambda    log(lambda / range of x)
#   mu        log(1 + H / mu), which is zero for Brownian motion
#   warp, warp_lambda   see warp_values()
#
# The floor on the noise keeps the condition number of V below about 1e12.
new_coordinates <- function(problem, values, variance) {
  free <- names(values)[is.na(values)]
  x <- kernel_positions(problem$model$kernel, problem$x)
  span <- diff(range(x))
  lengths <- problem$phylo$edge.length
  shortest <- max(min(lengths[lengths > 0], Inf), 1e-6 * problem$height)
  shares <- all(c("sigma", "specific") %in% free)
  power <- mean(amplitude_at(problem$model$amplitude, problem$x)^2)
  lower <- c(
    sigma = log(1e-8),
    specific = 0,
    within = 0,
    noise = 0,
    lambda = log(min(diff(x), Inf) / span / 10),
    mu = 1e-5,
    warp = log(1e-5),
    warp_lambda = log(1e-3)
  )
  upper <- c(
    sigma = log(1e10),
    specific = if (shares) 1 else 1e10,
    within = 1e10,
    noise = 1e10,
    lambda = log(100),
    mu = log1p(20 * problem$height / shortest),
    warp = log(10),
    warp_lambda = log(100)
  )
  list(
    free = free,
    lower = lower[free],
    upper = upper[free],
    shares = shares,
    values = values,
    process = problem$model$process,
    height = problem$height,
    span = span,
    variance = variance,
    smooth = variance / power,
    floor = 1e-12 * power * length(problem$curves$y) / length(problem$measured)
  )
}

no_slope <- 0 * outer(engine_defaults, engine_defaults)

# The parameters at `point`, with the derivatives of the engine's coordinates
# (rows) with respect to ours (columns).
coordinates_to_values <- function(coordinates, point) {
  values <- engine_values(coordinates$values)
  free <- is.na(values)
  slope <- no_slope
  if (free[["lambda"]]) {
    values[["lambda"]] <- coordinates$span * exp(point[["lambda"]])
    slope["lambda", "lambda"] <- 1
  }
  if (free[["mu"]]) {
    values[["mu"]] <- coordinates$height / expm1(point[["mu"]])
    slope["mu", "mu"] <- 1 / expm1(-point[["mu"]])
  }
  accrued <- accrued_variance(
    coordinates$process,
    values[["mu"]],
    coordinates$height
  )
  total <- 0
  if (free[["sigma"]]) {
    total <- coordinates$smooth * exp(point[["sigma"]])
    share <- if (coordinates$shares) point[["specific"]] else 0
    sigma2 <- total * (1 - share) / accrued[1L]
    values[["sigma"]] <- sqrt(sigma2)
    slope["sigma", c("sigma", "specific", "mu")] <- c(
      sigma2,
      -coordinates$shares * total / accrued[1L],
      -sigma2 * accrued[2L] * slope["mu", "mu"]
    )
  }
  if (free[["specific"]]) {
    unit <- if (coordinates$shares) total else coordinates$smooth
    values[["specific"]] <- sqrt(unit * point[["specific"]])
    slope["specific", c("sigma", "specific")] <- c(
      total * point[["specific"]],
      unit
    )
  }
  if (free[["within"]]) {
    values[["within"]] <- sqrt(coordinates$smooth * point[["within"]])
    slope["within", "within"] <- coordinates$smooth
  }
  if (free[["noise"]]) {
    floor <- coordinates$floor * c(total, coordinates$smooth)
    values[["noise"]] <- sqrt(
      coordinates$variance * point[["noise"]] + sum(floor)
    )
    slope["noise", c("sigma", "noise")] <- c(floor[1L], coordinates$variance)
  }
  mapped <- warp_values(values, slope, point, coordinates$span, accrued)
  list(
    values = mapped$values[names(coordinates$values)],
    slope = mapped$slope[, coordinates$free, drop = FALSE]
  )
}

# The inverse, moved into the box.
values_to_coordinates <- function(coordinates, values) {
  values <- as.list(engine_values(values))
  accrued <- accrued_variance(
    coordinates$process,
    values$mu,
    coordinates$height
  )
  total <- values$sigma^2 * accrued[1L] + coordinates$shares * values$specific^2
  point <- c(
    sigma = log(total / coordinates$smooth),
    specific = values$specific^2 /
      if (coordinates$shares) total else coordinates$smooth,
    within = values$within^2 / coordinates$smooth,
    noise = values$noise^2 / coordinates$variance,
    lambda = log(values$lambda / coordinates$span),
    mu = log1p(coordinates$height / values$mu),
    warp = log(values$warp * sqrt(accrued[1L]) / coordinates$span),
    warp_lambda = log(values$warp_lambda / coordinates$span)
  )
  clamp(point[coordinates$free], coordinates$lower, coordinates$upper)
}

# How far a quadratic model of the likelihood is trusted about `point`. A noise
# or `within` that is well above zero may fall only tenfold in one step.
trusted_box <- function(coordinates, point, information) {
  reach <- trusted_reach[coordinates$free]
  lower <- point - reach
  clear <- is.infinite(reach) &
    coordinates$free != "specific" &
    point^2 * diag(information, names = FALSE) > 4
  lower[clear] <- point[clear] / 10
  list(lower = lower, upper = point + reach)
}

trusted_reach <- c(
  sigma = 2.5,
  specific = Inf,
  within = Inf,
  noise = Inf,
  lambda = 1,
  mu = 1.5,
  warp = 1,
  warp_lambda = 1
)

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
  list(
    lower = coordinates$lower,
    upper = coordinates$upper,
    shares = coordinates$shares,
    step = newton_step,
    polish = optim_steps,
    rounding = 1e-12 * length(engine$problem$curves$y),
    trusted = function(state) {
      trusted_box(coordinates, state$point, state$information)
    },
    evaluate = function(point, derivatives = TRUE) {
      tick()
      mapped <- coordinates_to_values(coordinates, point)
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
# changes by much more than a quarter.
linear_reach <- function(point) {
  size <- c(
    sigma = 1,
    specific = 0.02,
    within = 1e-12,
    noise = 1e-12,
    lambda = 1,
    mu = 0.05,
    warp = 1,
    warp_lambda = 1
  )
  size <- size[names(point)]
  0.25 * pmax.int(size, (size < 1) * pmin.int(point, 1))
}
