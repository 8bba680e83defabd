# hold_ridges() knows the ridges of the usual designs. Others depend on where
# the fossils, known ages and measured ancestors lie, and show in the
# information: as a standard error over ten times the estimate's size. Near
# Brownian motion sigma and mu alone have such errors, and another note says so.
note_ridge <- function(task, state) {
  timing <- state$timing
  free <- state$coordinates$free
  # At the Brownian limit itself, rounding swamps the information in mu.
  mu <- which(free == "mu")
  state$point[mu] <- pmax.int(state$point[mu], 0.01)
  held <- c(timing$idle, remote_nodes(timing, state$values))
  kept <- c(free %in% c("sigma", "specific", "mu"), !timing$free %in% held)
  if (!any(kept)) {
    return(NULL)
  }
  slope <- relative_slopes(task, state)[, kept, drop = FALSE]
  information <- joint_information(task, state)[kept, kept, drop = FALSE]
  # The factor takes the prior in coordinate_covariance() out of play.
  covariance <- 1e8 * coordinate_covariance(1e8 * information)
  open <- rownames(slope)[rowSums(slope %*% covariance * slope) > 100]
  named <- intersect(c(free, names(dated_nodes(timing))), open)
  if (length(named) > 0L && !all(open %in% c("sigma", "mu"))) {
    new_note(
      "ridge",
      unsure = named,
      c(
        "These are not identified, since quite different values fit as well:",
        paste0(toString(named, 80L), "."),
        "The fitted tree is one of many. To choose one, give mu or sigma in",
        "the model, or give more `ages`."
      )
    )
  }
}

# How each quantity that a ridge can move (rows) changes with the point, in
# proportion to its size. A time is never small beside the tree or a held mu.
relative_slopes <- function(task, state) {
  timing <- state$timing
  coordinates <- state$coordinates
  own <- seq_along(coordinates$free)
  mapped <- coordinates_to_values(coordinates, state$point[own])
  parameters <- rbind(
    sigma = mapped$slope["sigma", ] / (2 * mapped$values[["sigma"]]^2),
    specific = mapped$slope["specific", ] / coordinates$smooth,
    mu = mapped$slope["mu", ],
    pull = coordinates$free == "mu"
  )
  height <- with_times(task$engine$problem, timing$times)$height
  size <- pmax.int(
    timing$times[timing$free] - min(timing$times),
    0.1 * height,
    identical(timing$scale, "mu")
  )
  times <- diag(coordinates$height / size, length(size))
  rownames(times) <- paste0("age_", timing$free)
  rbind(
    cbind(parameters, matrix(0, nrow(parameters), length(size))),
    cbind(matrix(0, length(size), length(own)), times)
  )
}

# Only the routes for a common grid give the information in all the times
# together. Its ridges depend on which nodes are measured, and not on where or
# how often, so whole curves stand in for any others.
joint_information <- function(task, state) {
  engine <- task$engine
  if (state$rough) {
    engine <- local_engine(on_whole_grid(engine$problem))
  }
  timing <- state$timing
  objective <- new_objective(engine, state$coordinates, task$method, timing)
  state_at(replace(objective, "damping", 0), state$point)$information
}
