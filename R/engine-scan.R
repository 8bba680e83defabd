# Passes over long vectors that R makes too slowly for a check.

# Whether `index` holds `count` integers from 1 to `size`.
are_indices <- function(index, count, size) {
  rlang::is_bare_integer(index, count) &&
    is.null(dim(index)) &&
    cpp_all_within(index, size)
}

# The places in `index` whose entry is TRUE in `wanted`.
which_among <- function(index, wanted) {
  cpp_which_among(index, wanted)
}

# Numbers the distinct pairs from 1, as they first appear.
number_pairs <- function(first, second) {
  cpp_number_pairs(first, second)
}

# TRUE only if no pair of these indices is there twice. FALSE proves nothing.
surely_distinct <- function(first, second) {
  cpp_surely_distinct(first, second)
}
