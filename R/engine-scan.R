# Passes over long vectors that R makes too slowly for a check.

# Whether `index` holds `count` integers from 1 to `size`.
are_indices <- function(index, count, size) {
  rlang::is_bare_integer(index, count) &&
    is.null(dim(index)) &&
    cpp_all_within(index, size)
}
