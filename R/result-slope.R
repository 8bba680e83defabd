# Predictions and draws that are read off whole curves: slopes along x, and a
# curve with a shape at only some x. `arguments` are those of the verb.

is_slope <- function(derivative) {
  if (!is_number(derivative) || !derivative %in% 0:1) {
    abort_argument("derivative", "0 or 1", derivative)
  }
  derivative == 1
}

needs_whole_curves <- function(fit, x, scale, derivative = 0) {
  is_slope(derivative) ||
    (!is.null(x) &&
      scale == "response" &&
      !is.null(result_shape(fit)) &&
      !all(usual_positions(fit) %in% x))
}

whole_positions <- function(fit, x) {
  sort(union(usual_positions(fit), check_numbers(x)))
}

# The `verb` with the same arguments, but for these.
asked_again <- function(verb, arguments, ...) {
  changes <- list(...)
  do.call(verb, replace(arguments, names(changes), changes), quote = TRUE)
}

predict_from_whole <- function(arguments) {
  if (is_slope(arguments$derivative)) {
    return(predict_slopes(arguments))
  }
  whole <- whole_positions(arguments$object, arguments$x)
  prediction <- asked_again(stats::predict, arguments, x = whole)
  at_positions(prediction, list(arguments$x))
}

draw_from_whole <- function(arguments) {
  if (!is_slope(arguments$derivative)) {
    whole <- whole_positions(arguments$fit, arguments$x)
    draws <- asked_again(pgp_draws, arguments, x = whole)
    return(at_positions(draws, list(arguments$x)))
  }
  plan <- slope_plan(arguments$fit, arguments)
  draws <- on_slope_grid(pgp_draws, arguments, plan)
  count <- nrow(draws$draws)
  slopes <- slopes_of(draws$draws, plan, drawn = TRUE)
  draws$draws <- array(
    slopes,
    c(count, ncol(draws$draws), ncol(slopes)),
    c(dimnames(draws$draws)[1:2], list(colnames(slopes)))
  )
  replace(draws, names(plan$columns), plan$columns)
}

# On the link scale, since a curve that was given its shape has steps in it.
on_slope_grid <- function(verb, arguments, plan, ...) {
  result <- asked_again(
    verb,
    arguments,
    x = plan$grid,
    derivative = 0,
    scale = "link",
    ...
  )
  if (!is.null(plan$family)) {
    result$scale <- "response"
  }
  result
}

slope_plan <- function(fit, arguments) {
  if (identical(arguments[["type"]], "observation")) {
    abort("argument", "Readings have noise, so they have no slope.")
  }
  problem <- readings_problem(fit)
  x <- check_numbers(arguments$x %||% default_positions(problem), "x")
  splines <- channel_splines(fit, x, 1L)
  grid <- joined_grids(splines)
  response <- check_scale(arguments$scale) == "response"
  outside <- Reduce(`&`, lapply(splines, \(own) is.na(own$weights[1L, ])))
  if (any(outside)) {
    abort(
      "argument",
      "Slopes are known only within the data, from {grid[1]} to {max(grid)}, and
       {.arg x} has {x[outside][1]}."
    )
  }
  list(
    grid = grid,
    splines = splines,
    x = x,
    family = if (response && has_link(result_family(fit))) result_family(fit),
    shape = if (response) result_shape(fit),
    names = column_names(problem, x),
    columns = c(result_columns(problem, x), list(derivative = 1))
  )
}

# A row for each draw of each node, from an array of `draws` on the link scale.
# Under a shape, a slope of the wrong sign is zero.
slopes_of <- function(draws, plan, drawn) {
  if (!is.null(plan$family)) {
    draws <- inverse_link(plan$family, draws)
  }
  plans <- spline_plans(draws, plan$splines, drawn)
  slopes <- Map(plans, plan$splines, f = function(own, spline) {
    slope <- engine_node_curves(draws, own)
    if (is.null(plan$shape)) {
      return(slope)
    }
    curves <- matrix(draws[, , own$columns], nrow(slope))
    signed(slope, plan$shape, curves, spline)
  })
  `colnames<-`(do.call(cbind, slopes), plan$names)
}

# A peak lies between the two neighbours of its curve's highest position.
signed <- function(slopes, shape, curves, spline) {
  peak <- switch(
    shape,
    increasing = Inf,
    decreasing = -Inf,
    peaked = max.col(curves, "first")
  )
  places <- as.double(seq_along(spline$grid))
  place <- interpolate(list(x = spline$grid, value = places), spline$x)
  before <- outer(rep_len(peak, nrow(curves)), place, `-`)
  slopes * (abs(before) < 1 | (before > 0) == (slopes > 0))
}

slope_draws <- 1000L

predict_slopes <- function(arguments) {
  fit <- arguments$object
  if (asks_typical(fit, arguments$nodes, arguments$newdata)) {
    abort("argument", "The slopes of a typical taxon need a single fit.")
  }
  plan <- slope_plan(fit, arguments)
  band <- check_choice(
    arguments[["band"]] %||% "pointwise",
    c("pointwise", "simultaneous"),
    "band"
  )
  result <- on_slope_grid(stats::predict, arguments, plan, band = "pointwise")
  mean <- slopes_of(as_one_draw(result)$draws, plan, drawn = FALSE)
  rownames(mean) <- rownames(result$mean)
  normal <- is.null(plan$shape) && is.null(plan$family)
  arguments <- arguments[!names(arguments) %in% c("object", "level", "band")]
  # Rows of `newdata` may go with the nodes in order.
  room <- 2e4 %/% max(ncol(mean), ncol(result$mean))
  room <- if (is.null(arguments$newdata)) room else nrow(mean)
  batches <- in_batches(seq_len(nrow(mean)), room)
  tick <- local_ticker("Drawing", total = length(batches))
  rows <- lapply(batches, function(batch) {
    on.exit(tick())
    draws <- asked_again(
      pgp_draws,
      c(list(fit = fit), arguments),
      nodes = result$node[batch],
      x = plan$x,
      n_draws = slope_draws
    )$draws
    lapply(seq_along(batch), function(k) {
      own <- matrix(draws[, k, ], slope_draws)
      drawn_band(own, mean[batch[[k]], ], result$level, band, normal)
    })
  })
  rows <- unlist(rows, recursive = FALSE)
  for (part in band_parts) {
    result[[part]] <- mean
    result[[part]][] <- do.call(rbind, lapply(rows, `[[`, part))
  }
  result[c("curves", "discounted", "fit")] <- NULL
  class(result) <- c("pgp_slopes", class(result))
  replace(result, c("band", names(plan$columns)), c(band, plan$columns))
}

# The band of one curve about its `mean`, from a row for each draw. Unless the
# draws are `normal`, it comes from their quantiles.
drawn_band <- function(draws, mean, level, band, normal) {
  errors <- draws - rep(colMeans(draws), each = nrow(draws))
  sd <- sqrt(colSums(errors^2) / (nrow(draws) - 1))
  reach <- normal_reach(level)
  if (band == "simultaneous") {
    sizes <- abs(errors) / rep(sd + 1e-300, each = nrow(draws))
    worst <- apply(sizes, 1L, max, na.rm = TRUE)
    reach <- max(stats::quantile(worst, level, names = FALSE), reach)
  }
  if (normal) {
    return(new_bands(mean, sd, reach))
  }
  ends <- column_intervals(draws, 2 * stats::pnorm(min(reach, 5)) - 1)
  list(
    mean = mean,
    sd = sd,
    lower = pmin(ends$lower, mean),
    upper = pmax(ends$upper, mean)
  )
}

describe_slopes <- function(result) {
  c("They are slopes along x.")[!is.null(result[["derivative"]])]
}
