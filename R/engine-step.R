# The `step` between `lower` and `upper` that maximises a quadratic model, and
# its `gain`. It also keeps rows %*% step >= -slack.
engine_step <- function(gradient, curvature, lower, upper, rows, slack) {
  cpp_quadratic_step(gradient, curvature, lower, upper, rows, slack)
}

# The ages nearest to those `wanted`, by their `weight`, in which no node is
# older than its parent and the `fixed` ones stay. Nodes that meet are equal.
engine_nearest_ages <- function(parents, wanted, weight, fixed) {
  cpp_nearest_ages(parents, wanted, weight, fixed)
}
