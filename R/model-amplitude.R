# An amplitude is a number, a function of x, or an estimate: a list of `x` and
# `value`, to be interpolated, with its degrees of freedom `df`.
amplitude_at <- function(amplitude, x) {
  amplitude <- amplitude %||% 1
  if (is.list(amplitude)) {
    return(interpolate(amplitude, x))
  }
  if (!is.function(amplitude)) {
    return(rep(as.double(amplitude), length(x)))
  }
  values <- in_user_function(amplitude(x), "amplitude")
  if (
    !is.numeric(values) ||
      length(values) != length(x) ||
      !all(is.finite(values) & values > 0)
  ) {
    abort_argument("amplitude(x)", "a positive number for each x", values)
  }
  as.double(values)
}

# The mean square of the model's amplitude over `x`.
amplitude_power <- function(model, x) {
  mean(amplitude_at(model$amplitude, x)^2)
}
