# The families' C++: see src/observe/family.h.

link_of <- function(family, y) {
  cpp_link(family, cbind(y))[, 1L]
}

link_log_slope <- function(family, y) {
  cpp_link(family, cbind(y))[, 2L]
}

# Keeps the shape of `eta`.
inverse_link <- function(family, eta) {
  cpp_inverse_link(family, eta)
}

# The `mean` and `sd` of the inverse link of normal values, in their shape.
link_moments <- function(family, mean, sd) {
  moments <- cpp_link_moments(family, cbind(c(mean), c(sd)^2))
  mean[] <- moments[, 1L]
  sd[] <- sqrt(moments[, 2L])
  list(mean = mean, sd = sd)
}

# The log probability of each Outcome.
engine_log_mass <- function(family, y, trials, mean, sd) {
  c(cpp_log_mass(family, cbind(y, trials, mean, pmax(sd^2, 1e-14))))
}

# `points` has the columns that cpp_step_sites() names. Those that are `limited`
# hold a limit on eta, whatever the family.
engine_step_sites <- function(family, points, share, limited = FALSE) {
  step <- matrix(0, nrow(points), 4L)
  step[!limited, ] <- cpp_step_sites(
    family,
    points[!limited, , drop = FALSE],
    share
  )
  step[limited, ] <- cpp_step_sites(
    list(name = "gaussian"),
    points[limited, , drop = FALSE],
    share
  )
  list(
    y = step[, 1L],
    variance = step[, 2L],
    gap = step[, 3L],
    log_factor = sum(step[, 4L])
  )
}
