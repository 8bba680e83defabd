# The engine's draws given no data.

# Measurements about a mean of zero, given no data, in the same shape.
engine_simulate <- function(phylo, model, values, nodes, x, type, count) {
  if (is_warped(model)) {
    return(simulate_warped(phylo, model, values, nodes, x, type, count))
  }
  size <- as.double(count) * length(nodes) * length(x)
  check_draw_order(nodes, length(x), needs_dense(model))
  check_result_size(size)
  simulate <- if (needs_dense(model)) cpp_simulate_dense else cpp_simulate
  draws <- simulate(
    engine_structure(phylo, model, size),
    engine_values(values),
    engine_query(model, nodes, x, type),
    count
  )
  as_draws_array(draws, count, values, type)
}

# What engine_simulate() gives. The unshifted curves are drawn at eight points
# to a length scale, between which a spline errs by about 1e-5 of their spread.
simulate_warped <- function(phylo, model, values, nodes, x, type, count) {
  plain <- replace(model, c("kernel", "amplitude"), list(kernel_se(), 1))
  shift <- replace(
    engine_values(values),
    c("sigma", "lambda", "specific"),
    c(values[c("warp", "warp_lambda")], 0)
  )
  size <- count * length(nodes)
  at <- engine_simulate(phylo, plain, shift, nodes, x, "curve", count) +
    rep(x, each = size)
  step <- values[["lambda"]] / 8
  check_order(ceiling(diff(range(at)) / step) + 9, "shifted positions")
  grid <- seq(min(at) - 4 * step, max(at) + 4 * step, by = step)
  z <- engine_simulate(phylo, plain, values, nodes, grid, "curve", count)
  dim(z) <- c(size, length(grid))
  dim(at) <- c(size, length(x))
  for (row in seq_len(size)) {
    at[row, ] <- stats::spline(grid, z[row, ], xout = at[row, ])$y
  }
  as_draws_array(
    at * rep(amplitude_at(model$amplitude, x), each = size),
    count,
    values,
    type
  )
}

# The smooth terms of `count` individuals, a row for each.
individual_terms <- function(model, values, count, x) {
  model <- list(
    kernel = model$kernel,
    process = process_none(),
    amplitude = model$amplitude,
    mean = ~0
  )
  model$kernel$dense <- NULL
  own <- replace(values, c("sigma", "specific"), c(values[["within"]], 0))
  matrix(
    engine_simulate(star_tree("any"), model, own, 1L, x, "curve", count),
    count
  )
}

as_draws_array <- function(draws, count, values, type) {
  if (type == "observation") {
    draws <- add_noise(draws, values)
  }
  dim(draws) <- c(count, nrow(draws) %/% count, ncol(draws))
  draws
}

add_noise <- function(y, values) {
  noise <- values[["noise"]]
  if (noise > 0) y + stats::rnorm(length(y), sd = noise) else y
}
