# The only caller of the C++ engine. `values` is a named vector of the model's
# parameters in the user's units. Its attribute `lengths`, if it has one, stands
# in for the length of the branch above each node.

# The engine's derivatives are with respect to the logarithms of lambda and mu,
# and the squares of the rest. A model that lacks one gets this value.
engine_defaults <- c(sigma = 0, specific = 0, noise = 0, lambda = 1, mu = 1,
                     within = 0)

engine_values <- function(values) {
  result <- replace(engine_defaults, names(values), values)
  attr(result, "lengths") <- attr(values, "lengths")
  result
}

engine_structure <- function(phylo, model, size) {
  list(
    parent = node_parents(phylo), length = node_lengths(phylo),
    kernel = model$kernel, process = model$process,
    threads = thread_count(size)
  )
}

# `layer` is the part of each curve that is wanted.
engine_query <- function(model, nodes, x, layer) {
  list(
    node = nodes, design = mean_design(model, nodes), x = x,
    amplitude = amplitude_at(model$amplitude, x),
    layer = match(layer, c("mean", "heritable", "curve"))
  )
}

engine_on_common_grid <- function(problem) {
  cpp_on_common_grid(problem_points(problem), length(problem$measured),
                     length(problem$x))
}

# The count, the mean and the sum of squares about it at each of problem$x.
engine_position_moments <- function(problem) {
  moments <- cpp_position_moments(problem_points(problem), length(problem$x))
  list(count = moments[, 1L], mean = moments[, 2L], squares = moments[, 3L])
}

# The value of each of the mean's splines (columns) at each x.
engine_basis_matrix <- function(basis, x) {
  cpp_basis_matrix(basis, x)
}

# An engine caches its last rotation. R's collector cannot see that memory, so
# the engine is closed when the calling function returns.
local_engine <- function(problem, frame = parent.frame()) {
  data <- c(problem_points(problem), list(
    node = measured_nodes(problem), design = problem$design, x = problem$x,
    amplitude = amplitude_at(problem$model$amplitude, problem$x),
    basis = problem$basis, se = as.double(problem$curves$se),
    individual = as.integer(if (has_individuals(problem)) {
      point_individuals(problem$curves)
    })
  ))
  structure <- engine_structure(problem$phylo, problem$model, length(data$y))
  pointer <- cpp_open(structure, data, problem$route)
  do.call(on.exit, list(as.call(list(cpp_close, pointer)), add = TRUE),
          envir = frame)
  list(pointer = pointer, problem = problem)
}

# The log-likelihood, which is -Inf where it cannot be computed, with its
# gradient and information. `derivatives = 2L` adds the branch lengths to them.
engine_score <- function(engine, values, method, derivatives = TRUE) {
  score <- cpp_score(engine$pointer, engine_values(values), method == "REML",
                     derivatives)
  if (!all(is.finite(c(score$loglik, score$gradient, score$information)))) {
    score$loglik <- -Inf
  }
  score
}

# The matrices mean, sd, lower and upper, averaged over the parameters in
# `mixture`. A `type` of "observation" is the curve with noise.
engine_predict <- function(engine, mixture, nodes, x, type, ...) {
  check_result_size(as.double(length(nodes)) * length(x))
  query <- engine_query(engine$problem$model, nodes, x, type_layer(type))
  bands <- cpp_predict(engine$pointer, query,
                       band_options(mixture, x, type, ...))
  unless_singular(bands, engine, mixture$points[[1L]])
}

# The same for each measured taxon given the others, at problem$x.
engine_leave_one_out <- function(engine, mixture, type, ...) {
  x <- engine$problem$x
  if (on_grid_route(engine$problem)) check_order(length(x), "positions")
  check_result_size(as.double(length(engine$problem$measured)) * length(x))
  bands <- cpp_leave_one_out(engine$pointer,
                             band_options(mixture, x, type, ...))
  unless_singular(bands, engine, mixture$points[[1L]])
}

# At each of problem$x, the sum of the squared standardised leave-one-out
# residuals; and each taxon's mean square `distance` from its prediction.
engine_lack_of_fit <- function(engine, values) {
  result <- if (on_grid_route(engine$problem)) {
    cpp_lack_of_fit(engine$pointer, engine_values(values),
                    problem_points(engine$problem))
  } else {
    cpp_lack_of_fit_at_points(engine$pointer, engine_values(values))
  }
  lapply(unless_singular(result, engine, values), drop)
}

# Joint draws about the conditional mean: an array of draw, node and position.
engine_draw_errors <- function(engine, values, nodes, x, type, count) {
  problem <- engine$problem
  positions <- drawn_positions(problem, x)
  check_draw_order(nodes, positions, problem$route == "dense")
  check_result_size(as.double(count) * length(nodes) * positions)
  query <- engine_query(problem$model, nodes, x, type_layer(type))
  errors <- cpp_draw_errors(engine$pointer, engine_values(values), query, count)
  as_draws_array(unless_singular(errors, engine, values), count, values, type)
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

# Measurements about a mean of zero, given no data, in the same shape.
engine_simulate <- function(phylo, model, values, nodes, x, type, count) {
  size <- as.double(count) * length(nodes) * length(x)
  check_draw_order(nodes, length(x), needs_dense(model))
  check_result_size(size)
  simulate <- if (needs_dense(model)) cpp_simulate_dense else cpp_simulate
  draws <- simulate(
    engine_structure(phylo, model, size), engine_values(values),
    engine_query(model, nodes, x, type_layer(type)), count
  )
  as_draws_array(draws, count, values, type)
}

type_layer <- function(type) {
  if (type == "observation") "curve" else type
}

band_options <- function(mixture, x, type, stretch = rep(1, length(x)),
                         quantile = 0, dimnames = NULL) {
  list(
    points = lapply(mixture$points, engine_values), weights = mixture$weights,
    leverages = mixture$leverages,
    noisy = type == "observation", stretch = stretch, quantile = quantile,
    dimnames = dimnames
  )
}

# The mixture that holds just these parameters.
exactly <- function(values) {
  list(points = list(values), weights = 1, leverages = 1)
}

as_draws_array <- function(draws, count, values, type) {
  if (type == "observation") draws <- add_noise(draws, values)
  dim(draws) <- c(count, nrow(draws) %/% count, ncol(draws))
  draws
}

add_noise <- function(y, values) {
  noise <- values[["noise"]]
  if (noise > 0) y + stats::rnorm(length(y), sd = noise) else y
}

unless_singular <- function(result, engine, values) {
  if (is.null(result)) abort_singular(engine$problem, values) else result
}
