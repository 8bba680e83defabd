# What pgp_control() accepts besides "auto".
route_labels <- c(tree = "exact, by pruning the tree",
                  curve = "exact, by filtering along x")

describe_route <- function(problem) {
  route_labels[[problem$route]]
}

# A route holds a few square matrices of the order that it diagonalises.
largest_order <- 10000L

# Each route diagonalises one side, and prunes or filters the other.
choose_route <- function(problem, route) {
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

check_order <- function(order, what) {
  if (order > largest_order) {
    abort("size", c(
      "This needs a square matrix over {order} {what}, and the limit is
       {largest_order}.",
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
