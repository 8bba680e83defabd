# The `step` between `lower` and `upper` that maximises a quadratic model, and
# its `gain`. It also keeps rows %*% step >= -slack.
engine_step <- function(gradient, curvature, lower, upper, rows, slack) {
  cpp_quadratic_step(gradient, curvature, lower, upper, rows, slack)
}
