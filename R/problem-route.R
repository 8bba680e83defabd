# What pgp_control() accepts besides "auto".
route_labels <- c(tree = "exact, by pruning the tree",
                  curve = "exact, by filtering along x",
                  dense = "exact, by factorising the covariance of all points")

describe_route <- function(problem) {
  route_labels[[problem$route]]
}

# A route holds a few square matrices of the order that it diagonalises.
largest_order <- 10000L

largest_dense <- 6000L

choose_route <- function(problem, route) {
  obstacle <- grid_obstacle(problem)
  if (is.null(obstacle) && route %in% c("auto", "tree", "curve")) {
    return(choose_grid_route(problem, route))
  }
  if (route %in% c("tree", "curve")) {
    abort("argument", c("The route {.val {route}} cannot take {obstacle}.",
                        i = "Leave {.arg route} at {.val auto}."))
  }
  check_order(length(problem$curves$y), "points", largest_dense)
  "dense"
}

needs_dense <- function(model) {
  isTRUE(model$kernel$dense) || isTRUE(model$process$dense)
}

on_grid_route <- function(problem) {
  problem$route %in% c("tree", "curve")
}

# What keeps the covariance from being a sum of Kronecker products, or NULL.
grid_obstacle <- function(problem) {
  if (needs_dense(problem$model)) {
    "this kernel and process"
  } else if (!problem$complete) {
    "curves that do not share one grid"
  } else if (has_individuals(problem)) {
    "individuals"
  } else if (!is.null(problem$curves$se)) {
    "known standard errors"
  } else if (problem$mean_basis == "spline") {
    "a spline mean"
  }
}

# Each of these diagonalises one side, and prunes or filters the other.
choose_grid_route <- function(problem, route) {
  taxa <- length(problem$measured)
  positions <- length(problem$x)
  markov <- problem$model$kernel$markov
  if (route == "auto") {
    route <- if (markov && positions > 1.25 * taxa + 32) "curve" else "tree"
  }
  if (route == "curve" && !markov) {
    abort("argument", "The route {.val curve} needs a Matern kernel.")
  }
  if (route == "tree") {
    check_order(positions, "positions")
  } else {
    check_order(taxa, "taxa")
  }
  route
}

check_order <- function(order, what, limit = largest_order) {
  if (order > limit) {
    abort("size", c(
      "This needs a square matrix over {order} {what}, and the limit is
       {limit}.",
      i = "Use fewer {what}."
    ))
  }
}

# 2 GB of doubles.
largest_result <- 2.5e8

check_result_size <- function(cells) {
  if (cells > largest_result) {
    abort("size", c(
      "The result would hold {format_number(cells)} numbers, and the limit is
       {format_number(largest_result)}.",
      i = "Ask for fewer nodes, positions or draws at a time."
    ))
  }
}
