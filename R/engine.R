# The callers of the C++ engine. `values` is a named vector of the model's
# parameters in the user's units. Its attribute `lengths`, if it has one, stands
# in for the length of the branch above each node.

# The engine's derivatives are with respect to the logarithms of the scales,
# which are 1 here, and the squares of the rest. A model that lacks one gets
# this value.
engine_defaults <- c(
  sigma = 0,
  specific = 0,
  noise = 0,
  lambda = 1,
  mu = 1,
  within = 0,
  warp = 0,
  warp_lambda = 1
)

engine_values <- function(values) {
  result <- replace(engine_defaults, names(values), values)
  attr(result, "lengths") <- attr(values, "lengths")
  result
}

engine_structure <- function(phylo, model, size) {
  c(
    engine_topology(phylo),
    list(
      kernel = model$kernel,
      process = engine_process(model, phylo),
      threads = thread_count(size)
    )
  )
}

engine_topology <- function(phylo) {
  list(parent = node_parents(phylo), length = node_lengths(phylo))
}

# `type` is the part of each curve that is wanted.
engine_query <- function(model, nodes, x, type, joint = TRUE) {
  list(
    node = nodes,
    design = mean_design(model, nodes),
    x = x,
    amplitude = amplitude_at(model$amplitude, x),
    layer = match(type, c("mean", "heritable"), nomatch = 3L),
    reading = type == "observation",
    joint = joint,
    settings = query_settings(model, nodes, type),
    changes = isTRUE(model$settings$changes)
  )
}

# Whether all taxa have the same number of points at each x; or all curves, if
# `curve` numbers that of each point.
engine_on_common_grid <- function(problem, curve = NULL) {
  points <- problem_points(problem)
  if (!is.null(curve)) {
    points$taxon <- curve
  }
  count <- if (is.null(curve)) length(problem$measured) else max(curve)
  cpp_on_common_grid(points, count, length(problem$x))
}

# The mean square that interpolation between `knots` misses of a curve at `x`.
engine_missed_variance <- function(model, knots, lambda, x) {
  cpp_missed_variance(
    engine_structure(star_tree("any"), model, 0),
    list(x = x, amplitude = amplitude_at(model$amplitude, x)),
    knots,
    lambda
  )
}

# The count, the mean and the sum of squares about it at each of problem$x.
engine_position_moments <- function(problem) {
  moments <- cpp_position_moments(problem_points(problem), length(problem$x))
  list(count = moments[, 1L], mean = moments[, 2L], squares = moments[, 3L])
}

# The variogram of `y`, where `curve` and `position` index each point's curve
# and its place in `x`.
engine_variogram <- function(curve, position, y, x) {
  cpp_variogram(list(taxon = curve, position = position, y = y), x)
}

# The value of each of the mean's splines (columns) at each x.
engine_basis_matrix <- function(basis, x) {
  cpp_basis_matrix(basis, x)
}

# An engine caches its last rotation. R's collector cannot see that memory, so
# the engine is closed when the calling function returns.
local_engine <- function(problem, frame = parent.frame()) {
  if (is.null(working$pulse)) {
    local_ticker("Computing", frame = frame)
  }
  pointer <- do.call(cpp_open, engine_input(problem))
  do.call(
    on.exit,
    list(as.call(list(cpp_close, pointer)), add = TRUE),
    envir = frame
  )
  list(pointer = pointer, problem = problem)
}

# The arguments that open an engine.
engine_input <- function(problem) {
  data <- engine_data(problem)
  structure <- engine_structure(problem$phylo, problem$model, length(data$y))
  list(structure = structure, data = data, route = problem$route)
}

engine_data <- function(problem) {
  c(
    problem_points(problem),
    list(
      node = measured_nodes(problem),
      design = problem$design,
      x = problem$x,
      amplitude = amplitude_at(problem$model$amplitude, problem$x),
      basis = problem$basis,
      se = as.double(problem$curves$se),
      individual = engine_individuals(problem),
      knots = as.double(problem$knots),
      markov = !needs_dense(problem$model)
    ),
    model_data(problem)
  )
}

# The log-likelihood, which is -Inf where it cannot be computed, with its
# gradient and information. `derivatives = 2L` adds the branch lengths to them.
engine_score <- function(engine, values, method, derivatives = TRUE) {
  if (has_optima(engine$problem$model)) {
    return(optimum_score(engine, values, method, derivatives))
  }
  plain_score(engine, values, method, derivatives)
}

plain_score <- function(engine, values, method, derivatives) {
  values <- engine_values(values)
  score <- cpp_score(engine$pointer, values, method == "REML", derivatives)
  if (!all(is.finite(c(score$loglik, score$gradient, score$information)))) {
    score$loglik <- -Inf
  }
  score
}

unless_singular <- function(result, engine, values) {
  if (is.null(result)) abort_singular(engine$problem, values) else result
}

# REML would grow without bound as the optima's columns shrink, so it is that of
# orthogonal columns with a mean square of 1. The default model's always is.
design_volume <- function(problem, method) {
  if (method == "ML" || is_learned(problem)) {
    return(0)
  }
  design <- problem$design
  sizes <- abs(diag(qr(design, LAPACK = TRUE)$qr)) / sqrt(nrow(design))
  mean_size(problem) * mean(log(sizes))
}
