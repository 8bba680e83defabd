# The engine's predictions and draws.

# The matrices mean, sd, lower and upper, averaged over the parameters in
# `mixture`. A `type` of "observation" is a new measurement of the curve, on a
# new individual if the model has individuals.
engine_predict <- function(engine, mixture, nodes, x, type, ...) {
  problem <- engine$problem
  check_result_size(
    as.double(length(nodes)) * length(x) * channel_count(problem)
  )
  solve <- function(engine, options) {
    query <- engine_query(engine$problem$model, nodes, x, type)
    cpp_predict(engine$pointer, query, options)
  }
  engine_bands(engine, mixture, solve, ...)
}

# The `mean` and `sd` of the curve at each point. Any settings have these
# `rows`.
engine_curve_at_points <- function(
  engine,
  values,
  rows = engine$problem$settings$rows
) {
  problem <- engine$problem
  curves <- problem$curves
  unit <- if (length(rows) > 0L) problem$settings$of_point
  unit <- unit %||% problem_points(problem)$taxon
  nodes <- problem$node[curves$taxon[match(seq_len(max(unit)), unit)]]
  points <- list(x = curves$x[curves$column], channel = curves$channel %||% 1L)
  at_points(points, unit, function(units, x) {
    asked <- structure(nodes[units], settings = rows[units, , drop = FALSE])
    engine_predict(engine, exactly(values), asked, x, "curve")
  })
}

# The `mean` and `sd` at each of some `points`, which have an `x` and a
# `channel`. `bands(units, x)` gives the curves of some of their units. Where
# those have their own x they are asked in batches, each at its own positions:
# larger ones predict more cells that nobody wants, and each costs a pass over
# the tree.
at_points <- function(points, unit, bands) {
  sparsity <- max(unit) * (length(unique(points$x)) / length(unit))
  small <- sparsity * length(unit) < 1e6
  batch <- unit %% as.integer(if (small) 1 else ceiling(sqrt(sparsity) / 2))
  channel <- rep_len(as.integer(points$channel), length(unit))
  parts <- lapply(split(seq_along(batch), batch), function(own) {
    rows <- unique(unit[own])
    x <- sort(unique(points$x[own]))
    cells <- cbind(
      match(unit[own], rows),
      match(points$x[own], x) + length(x) * (channel[own] - 1L)
    )
    lapply(bands(rows, x)[c("mean", "sd")], `[`, cells)
  })
  lapply(c(mean = "mean", sd = "sd"), function(name) {
    unsplit(lapply(parts, `[[`, name), batch)
  })
}

# Bands for a new reading of each measured taxon given the others, at problem$x.
engine_leave_one_out <- function(engine, mixture, ...) {
  x <- engine$problem$x
  if (on_grid_route(engine$problem)) {
    check_order(length(x), "positions")
  }
  check_result_size(as.double(length(engine$problem$measured)) * length(x))
  solve <- function(engine, options) {
    cpp_leave_one_out(engine$pointer, options, at_points = FALSE)
  }
  engine_bands(engine, mixture, solve, ...)
}

# The errors of those predictions at each of the measured points alone, off a
# common grid.
engine_point_errors <- function(engine, mixture) {
  solve <- function(engine, options) {
    cpp_leave_one_out(engine$pointer, options, at_points = TRUE)
  }
  engine_bands(engine, mixture, solve)
}

engine_bands <- function(
  engine,
  mixture,
  solve,
  quantile = 0,
  dimnames = NULL
) {
  if (design_moves(engine$problem$model) && length(mixture$points) > 1L) {
    return(engine_mix(mixture, quantile, function(values) {
      engine_bands(engine, exactly(values), solve, 0, dimnames)
    }))
  }
  values <- mixture$points[[1L]]
  engine <- local_engine_at(engine, values)
  options <- list(
    points = lapply(mixture$points, engine_values),
    weights = mixture$weights,
    leverages = mixture$leverages,
    quantile = quantile,
    dimnames = dimnames
  )
  unless_singular(solve(engine, options), engine, values)
}

new_bands <- function(mean, sd, quantile) {
  list(
    mean = mean,
    sd = sd,
    lower = mean - quantile * sd,
    upper = mean + quantile * sd
  )
}

# The mixture that holds just these parameters.
exactly <- function(values) {
  list(points = list(values), weights = 1, leverages = 1)
}

# Joint draws about the conditional mean: an array of draw, node and position.
# If not `joint`, each node's are right alone, which takes far fewer normals.
# `quick` takes those of quick_normals() in src/bind.h.
engine_draw_errors <- function(
  engine,
  values,
  nodes,
  x,
  type,
  count,
  joint = TRUE,
  quick = FALSE
) {
  problem <- engine$problem
  positions <- drawn_positions(problem, x)
  order <- factorised_positions(problem, x)
  check_draw_order(nodes, order, problem$route == "dense")
  check_result_size(
    as.double(count) * length(nodes) * positions * channel_count(problem)
  )
  query <- engine_query(problem$model, nodes, x, type, joint)
  at <- engine_values(values)
  errors <- cpp_draw_errors(engine$pointer, at, query, count, quick)
  if (is.null(errors)) {
    abort_singular(problem, values)
  }
  dim(errors) <- c(count, length(nodes), ncol(errors))
  errors
}

# Such draws times a `scale`, plus a `shift`, for each node and position. A
# greater `count` of them is made up with their mirror images.
engine_moved_draws <- function(errors, scale, shift, count = nrow(errors)) {
  draws <- cpp_moved_draws(errors, scale, shift, count)
  dim(draws) <- c(count, dim(errors)[-1L])
  draws
}

# A draw on a common grid passes through all of its positions.
drawn_positions <- function(problem, x) {
  max(length(x), if (on_grid_route(problem)) length(problem$x))
}

check_draw_order <- function(nodes, positions, dense) {
  if (dense) {
    check_order(length(nodes) * positions, "drawn points", largest_dense)
  }
  check_order(positions, "positions")
}
