# Real curves follow the model only roughly. A fit whose amplitude is estimated
# corrects its bands by its own leave-one-out residuals, in two ways:
#   stretch     a profile along x that multiplies every standard deviation
#   dispersion  how many times more the taxa differ in their distance from their
#               predictions than the model allows. The likelihood overstates its
#               information by about this factor, so the parameters' covariance
#               is multiplied by it.
calibrate <- function(engine, values, variogram) {
  problem <- without_sole_taxa(engine$problem)
  taxa <- length(problem$measured)
  if (taxa < fewest_for_profile) {
    return(NULL)
  }
  if (on_grid_route(problem) && length(problem$x) > calibration_positions) {
    problem <- thinned(problem, calibration_positions)
  }
  problem$channels <- engine$problem$channels
  if (!identical(problem, engine$problem)) {
    engine <- local_engine(problem)
  }
  misfit <- engine_lack_of_fit(engine, values)
  profile <- variance_profile(
    problem$x,
    misfit$squares,
    misfit$count,
    taxa - 1,
    variogram
  )
  # A variance that is itself estimated must be larger to cover as often.
  level <- sum(misfit$squares / profile$shape) /
    sum(misfit$count) *
    exp(profile$error)
  # The mean square of k standard normal values has the variance 2 / k.
  scatter <- misfit$size * (misfit$distance / mean(misfit$distance) - 1)^2 / 2
  list(
    stretch = list(
      x = problem$x,
      value = sqrt(level * profile$shape),
      period = loop_period(problem, problem$x)
    ),
    dispersion = max(sum(scatter) / (taxa - 1), 1)
  )
}

# Leaving out a curve costs the cube of this, and the stretch is smooth.
calibration_positions <- 128L

# The problem at `count` of its positions, evenly spaced by rank.
thinned <- function(problem, count) {
  kept <- problem$x[evenly(length(problem$x), count)]
  curves <- problem$curves
  curves <- keep_points(curves, which_among(curves$column, curves$x %in% kept))
  thin <- with_curves(problem, curves)
  thin$channels <- problem$channels
  thin
}

band_stretch <- function(fit, x) {
  stretch <- fit$calibration$stretch
  if (is.null(stretch)) rep(1, length(x)) else interpolate(stretch, x)
}

dispersion <- function(fit) {
  max(fit$calibration$dispersion, 1)
}
