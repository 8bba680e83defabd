# The routes for points of any design, chosen by what they cost.

# Up to this many points, no route is approximate unless it is asked for.
most_always_exact <- 2000L
# 4 GB of doubles.
largest_blocks <- 5e8
knot_counts <- c(48L, 64L, 96L, 128L, 192L, 256L)
# What a reduced basis may miss, as a share of the error variance.
missed_tolerance <- 0.01

with_point_route <- function(problem, route) {
  if (needs_dense(problem$model)) {
    route <- "dense"
  }
  if (route == "auto") {
    route <- cheapest_point_route(problem)
  }
  problem$route <- route
  if (route == "dense") {
    check_order(length(problem$curves$y), "points", largest_dense)
  } else if (route == "gaps") {
    check_memory(problem, gap_cost(problem))
    problem <- with_gap_curves(problem)
  } else if (route == "blocks") {
    check_memory(problem, block_cost(problem, length(problem$x)))
  } else {
    check_memory(problem, block_cost(problem, knot_counts[1L]))
    problem$knots <- place_knots(problem, knot_counts[1L])
  }
  problem
}

# Pruning in blocks needs each taxon's own covariance to have an inverse, which
# only errors ensure.
cheapest_point_route <- function(problem) {
  points <- length(problem$curves$y)
  errorless <- identical(problem$model$values[["noise"]], 0) &&
    !any(problem$curves$se > 0)
  dense <- if (points <= largest_dense) points^2 * (points + 600) else Inf
  if (is.finite(dense) && errorless) {
    return("dense")
  }
  exact <- c(
    blocks = block_cost(problem, length(problem$x))$time,
    gaps = gap_cost(problem)$time,
    dense = dense
  )
  reducible <- points > most_always_exact &&
    length(problem$x) > 128L &&
    !errorless
  limit <- max(4 * block_cost(problem, 64L)$time, 1e10)
  if (reducible && min(exact) >= limit) {
    return("reduced")
  }
  names(which.min(exact))
}

# The operations of one score with `order` features, and the numbers stored. The
# time is infinite if they do not fit.
block_cost <- function(problem, order) {
  own <- as.double(tabulate(problem$curves$taxon)) / channel_count(problem)
  width <- order + as.double(ncol(problem$design)) * basis_size(problem$basis)
  blocks <- order * width * min(problem$phylo$Nnode, 30 * length(own))
  memory <- blocks +
    sum(own * (own + order)) +
    8 * max(own)^2 +
    12 * width^2 +
    4 * order * length(problem$x)
  time <- 6 *
    order *
    blocks +
    width^3 +
    sum(3 * own^3 + 4 * own * order * width + 3e5)
  route_cost(problem, time, memory)
}

route_cost <- function(problem, time, memory) {
  memory <- memory * channel_count(problem)
  list(time = if (memory > largest_blocks) Inf else time, memory = memory)
}

check_memory <- function(problem, cost) {
  memory <- cost$memory
  if (memory > largest_blocks) {
    abort(
      "size",
      c(
        "These curves would need {format_number(8e-9 * memory)} GB of memory,
         and the limit is {8e-9 * largest_blocks} GB.",
        x = "{length(problem$measured)} taxa have up to
             {max(tabulate(problem$curves$taxon))} points each, at
             {length(problem$x)} positions that not all of them share.",
        i = "Use fewer positions, keep only those that every curve has, or give
             {.code mean_basis = \"spline\"}."
      )
    )
  }
}

# Halfway between even spacing and the quantiles of the measured x.
place_knots <- function(problem, count) {
  x <- problem$curves$x[problem$curves$column]
  shares <- seq(0, 1, length.out = count)
  (stats::quantile(x, shares, names = FALSE) +
    min(x) +
    diff(range(x)) * shares) /
    2
}

# The heritable variance that a basis on `knots` misses, over the errors'.
missed_ratio <- function(problem, values, knots) {
  values <- as.list(engine_values(values))
  x <- problem$x[evenly(length(problem$x), 500L)]
  model <- problem$model
  heritable <- values$sigma^2 *
    amplitude_power(model, x) *
    max(
      accrued_variance(model$process, values$mu, problem$height)[1L],
      model$process$family == "ou"
    )
  errors <- values$noise^2 + mean(c(problem$curves$se, 0)^2)
  heritable *
    engine_missed_share(model, knots, values$lambda, x) /
    max(errors, 1e-300)
}

# The problem with as many knots as these parameters call for. It is exact if
# that is as many as there are positions.
with_enough_knots <- function(problem, values) {
  if (problem$route != "reduced") {
    return(problem)
  }
  for (count in knot_counts[knot_counts > length(problem$knots)]) {
    if (
      missed_ratio(problem, values, problem$knots) <= missed_tolerance ||
        !is.finite(block_cost(problem, count)$time)
    ) {
      break
    }
    if (count >= length(problem$x)) {
      problem$knots <- NULL
      return(with_point_route(problem, "blocks"))
    }
    problem$knots <- place_knots(problem, count)
  }
  problem
}

# The problem on a more accurate route, if its estimate calls for one. With
# next to no noise, blocks lose more digits than one factorisation does.
refined_problem <- function(problem, estimate, control) {
  stalled <- problem$route %in%
    c("gaps", "blocks") &&
    control$route == "auto" &&
    !estimate$converged
  points <- length(problem$curves$y) / channel_count(problem)
  if (stalled && points <= most_always_exact) {
    return(replace(problem, "route", "dense"))
  }
  with_enough_knots(problem, estimate$values)
}

note_reduced <- function(problem, values) {
  if (problem$route == "reduced") {
    ratio <- max(missed_ratio(problem, values, problem$knots), 0)
    new_note(
      "reduced",
      sprintf(
        paste(
          "The fit used a reduced basis of %d knots. The heritable variance",
          "that it misses is %s%% of the error variance."
        ),
        length(problem$knots),
        format_number(100 * ratio, 2L)
      )
    )
  }
}
