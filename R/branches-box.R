# For large trees: an objective over a box, whose information is a diagonal.
boxed_objective <- function(engine, coordinates, timing, method, tick) {
  objective <- new_objective(engine, coordinates, method)
  chart <- if (timing$type == "clock") {
    age_chart(timing)
  } else {
    length_chart(timing)
  }
  own <- seq_along(coordinates$free)
  timed <- length(own) + seq_along(timing$free)
  longest <- longest_time(timing, coordinates) / chart$unit
  list(
    lower = c(objective$lower, double(length(timed))),
    upper = c(objective$upper, pmin.int(chart$upper, longest)),
    rounding = objective$rounding,
    centre = chart$centre,
    evaluate = function(point, derivatives = TRUE) {
      tick()
      mapped <- coordinates_to_values(coordinates, point[own])
      placed <- chart$place(point[timed])
      score <- score_branches(
        engine,
        mapped$values,
        timing,
        placed$times,
        method,
        derivatives
      )
      parameters <- seq_along(engine_defaults)
      block <- crossprod(
        mapped$slope,
        score$information[parameters, parameters] %*% mapped$slope
      )
      pulled <- chart$pull(placed, score)
      list(
        point = point,
        values = mapped$values,
        times = placed$times,
        loglik = score$loglik,
        information = block,
        gradient = c(crossprod(mapped$slope, score$gradient), pulled$gradient),
        diagonal = c(diag(block), pulled$weight)
      )
    }
  )
}

# A chart lays a box over the times: `place` maps a point in it to them, and
# `pull` brings the derivatives back.
length_chart <- function(timing) {
  free <- timing$free
  unit <- mean(timing$times)
  list(
    centre = timing$times[free] / unit,
    upper = rep(Inf, length(free)),
    unit = unit,
    place = function(q) list(times = replace(timing$times, free, unit * q)),
    pull = function(placed, score) {
      list(
        gradient = unit * score$by_length[free],
        weight = unit^2 * score$weight[free]
      )
    }
  )
}

# A node lies a share s of the way from its lower limit to its parent. With r
# that distance and c its value at the centre, the odds of s are those of q
# times c / r. So q runs from 0 to 1, and a node follows its parent only when
# near it, which keeps the coordinates nearly uncorrelated.
age_chart <- function(timing) {
  parent <- timing$parent
  lower <- age_limits(timing)$lower
  unit <- diff(range(timing$times))
  span <- pmax.int(
    timing$times[parent] - lower,
    1e-3 * unit * (timing$times[parent] <= lower)
  )
  free <- timing$free
  upward <- timing$upward[timing$upward %in% setdiff(free, timing$root)]
  top <- intersect(timing$root, free)
  span[top] <- unit
  place <- function(point) {
    q <- follow <- slope <- double(length(parent))
    q[free] <- point
    times <- replace(timing$times, top, lower[top] + unit * q[top])
    slope[top] <- unit
    for (node in rev(upward)) {
      room <- times[parent[node]] - lower[node]
      total <- q[node] * span[node] + (1 - q[node]) * room + 1e-100
      share <- q[node] * span[node] / total
      times[node] <- lower[node] + share * room
      follow[node] <- share^2
      slope[node] <- span[node] * (room / total)^2
    }
    list(times = times, follow = follow, slope = slope)
  }
  pull <- function(placed, score) {
    follow <- placed$follow
    below <- weight <- double(length(parent))
    for (node in timing$upward[-length(parent)]) {
      above <- parent[node]
      below[above] <- below[above] +
        follow[node] * below[node] +
        (1 - follow[node]) * score$by_length[node]
      weight[above] <- weight[above] +
        follow[node]^2 * weight[node] +
        (1 - follow[node])^2 * score$weight[node]
    }
    own <- seq_along(parent) != timing$root
    list(
      gradient = (placed$slope * (below - own * score$by_length))[free],
      weight = (placed$slope^2 * (weight + own * score$weight))[free]
    )
  }
  list(
    centre = ((timing$times - lower) / span)[free],
    unit = unit / 1e3,
    upper = ifelse(free == timing$root, Inf, 1),
    place = place,
    pull = pull
  )
}
