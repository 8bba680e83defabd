# The limits of size that every route shares. ?troubleshooting states them.

# A route holds a few square matrices of the order that it diagonalises.
largest_order <- 10000L

largest_dense <- 6000L

check_order <- function(order, what, limit = largest_order) {
  if (order > limit) {
    abort(
      "size",
      c(
        "This needs a square matrix over {order} {what}, and the limit is
         {limit}.",
        i = "Use fewer {what}."
      )
    )
  }
}

# 2 GB of doubles.
largest_result <- 2.5e8

check_result_size <- function(cells) {
  if (cells > largest_result) {
    abort(
      "size",
      c(
        "The result would hold {format_number(cells)} numbers, and the limit is
         {format_number(largest_result)}.",
        i = "Ask for fewer nodes, positions or draws at a time."
      )
    )
  }
}
