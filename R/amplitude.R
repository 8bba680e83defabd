# An amplitude is a number, a function of x, or an estimate: a list of `x` and
# `value`, to be interpolated, with its degrees of freedom `df`.
amplitude_at <- function(amplitude, x) {
  if (is.list(amplitude)) {
    return(interpolate(amplitude, x))
  }
  if (!is.function(amplitude)) {
    return(rep(as.double(amplitude), length(x)))
  }
  values <- amplitude(x)
  if (!is.numeric(values) || length(values) != length(x) ||
        !all(is.finite(values) & values > 0)) {
    abort_argument("amplitude(x)", "a positive number for each x", values)
  }
  as.double(values)
}

# Linear between the profile's positions, and constant beyond them.
interpolate <- function(profile, x) {
  if (identical(x, profile$x)) {
    profile$value
  } else if (length(profile$x) == 1L) {
    rep(profile$value, length(x))
  } else {
    stats::approx(profile$x, profile$value, x, rule = 2L, ties = "ordered")$y
  }
}
estimate_amplitude <- function(problem, spread) list(x = problem$x, value = rep(1, length(problem$x)), df = 0)
estimate_stretch <- function(engine, fit) NULL
