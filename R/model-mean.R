# The mean curve is a design, with a row for each node, times a curve for each
# of its columns.

# The formula loses its environment, which a saved fit would otherwise carry.
check_mean <- function(mean) {
  if (!inherits(mean, "formula") || length(mean) != 2L ||
        !deparse1(mean) %in% c("~1", "~0", "~-1")) {
    abort_argument("mean", "the formula ~1 or ~0", mean)
  }
  environment(mean) <- baseenv()
  mean
}

# `node` holds the nodes that have curves.
with_covariates <- function(model, data, phylo, node) {
  if (!is.null(data)) {
    abort("argument", "{.arg data} is given, but the mean has no covariate.")
  }
  model
}

mean_design <- function(model, nodes) {
  matrix(1, length(nodes), if (identical(model$mean[[2L]], 1)) 1L else 0L)
}
