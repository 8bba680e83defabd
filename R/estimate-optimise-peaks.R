# The search for a higher peak than the best known. Each start is given up as
# soon as it looks hopeless, so most cost a few evaluations.

starts_per_coordinate <- 5L

# The best of `best` and the peaks that are reached from `starts`. Each is a
# `point`, and the name of any coordinate that is `held` until the others have
# settled.
multistart <- function(objective, best, starts, control) {
  if (length(starts) == 0L) {
    return(best)
  }
  rival <- as_rival(best)
  most <- control$max_iterations
  for (start in starts) {
    state <- climb_while_hopeful(objective, start, rival, most)
    # A peak must be clearly beaten, but a climb that stopped short need not be.
    margin <- if (stopped_short(best, control)) 0 else 1e-3
    if (state$loglik > best$loglik + margin + objective$rounding) {
      best <- maximise(objective, state, control)
      rival <- as_rival(best)
    }
  }
  best
}

stopped_short <- function(state, control) {
  state$shortfall > 10 * control$tolerance
}

# Starts that vary the coordinates which shape the covariances named in `along`.
# A peak on a bound has a narrow basin, so each bound is tried, and then a
# Halton sequence fills the space.
parameter_starts <- function(objective, point, along) {
  table <- Filter(function(row) any(row$along %in% along), objective$map$rows)
  if (length(table) > 0L) {
    c(
      bound_starts(objective, point, names(table)),
      halton_starts(objective, point, table)
    )
  }
}

# Bounds that only guard against overflow are left out.
bound_starts <- function(objective, point, varied) {
  varied <- setdiff(varied, "sigma")
  bounds <- c(objective$lower[varied], objective$upper[varied])
  bounds <- bounds[bounds < 1e3 & bounds != point[names(bounds)]]
  lapply(seq_along(bounds), function(index) {
    name <- names(bounds)[[index]]
    list(point = replace(point, name, bounds[[index]]), held = name)
  })
}

halton_starts <- function(objective, point, table) {
  varied <- names(table)
  ranges <- vapply(table, `[[`, double(2L), "starts")
  from <- pmax.int(ranges[1L, ], objective$lower[varied])
  to <- pmin.int(ranges[2L, ], objective$upper[varied])
  skew <- vapply(table, function(row) row$skew %||% 1, 0)
  shares <- halton(starts_per_coordinate * length(varied), length(varied))
  lapply(seq_len(nrow(shares)), function(index) {
    spread <- from + (to - from) * shares[index, ]^skew
    list(point = replace(point, varied, spread))
  })
}

# `count` rows that fill the unit cube evenly: each index's digits in a prime
# base, mirrored about the point.
halton <- function(count, dimensions) {
  numbers <- seq.int(2, dimensions^2 + 1)
  is_prime <- function(number) sum(number %% numbers == 0) == 1L
  bases <- Filter(is_prime, numbers)[seq_len(dimensions)]
  places <- seq_len(ceiling(log2(count + 1)))
  mirrored <- function(base) {
    digits <- outer(seq_len(count), base^(places - 1), `%/%`) %% base
    drop(digits %*% base^-places)
  }
  vapply(bases, mirrored, double(count))
}

# See hopeless_against() in src/driver/objective.h. A large tree's climb cannot
# tell what it has left to gain, so it goes on to a rough peak.
climb_while_hopeful <- function(objective, start, rival, iterations) {
  state <- first_state(objective, start$point)
  if (objective$large) {
    return(maximise(objective, state, pgp_control(1e-3, min(50L, iterations))))
  }
  if (!is.null(start$held)) {
    state <- climb_steps(
      holding(objective, state$point[start$held]),
      state,
      0.02,
      min(12L, iterations),
      replace(rival, "reach", list(0 * start$point))
    )
  }
  climb_steps(objective, state, 1e-3, min(25L, iterations), rival)
}

# A time is near another within a quarter of its own and the mean time.
as_rival <- function(state) {
  reach <- linear_reach(state$point)
  times <- abs(state$point[is.na(reach)])
  reach[is.na(reach)] <- (times + mean(times)) / 4
  c(state, list(reach = reach))
}
