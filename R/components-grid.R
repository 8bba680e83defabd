# The table that components are found in.

# The matrix `y` of the `measured` among the `taxa`, at increasing `x`. Repeats
# and individuals are averaged, and a gap is NA.
measured_grid <- function(curves) {
  if (!is.null(curves$channel) || !is.null(curves$se)) {
    abort(
      "design",
      c(
        "Components have no term for {.field channel} or {.field se}.",
        i = "Use {.fn pgp_fit}, or give one channel without standard errors."
      )
    )
  }
  x <- measured_positions(curves)
  if (!identical(x, curves$x)) {
    curves$column <- match(curves$x, x)[curves$column]
    curves$x <- x
  }
  measured <- which(has_points(curves))
  check_result_size(as.double(length(measured)) * length(x))
  y <- curves_matrix(curves)[measured, , drop = FALSE]
  list(y = y, x = x, taxa = curves$taxa, measured = measured)
}

# Fills the gaps of a grid from each taxon's own points, under the default model
# with no tree. `gaps` holds the standard deviation of what was filled in, and
# `noise` that of a reading.
with_gaps_filled <- function(grid, curves, problem) {
  missing <- is.na(grid$y)
  if (!any(missing)) {
    return(grid)
  }
  problem <- with_model(problem, model_without_tree(problem$model))
  problem <- default_problem(problem, curves)
  fit <- fit_problem(problem, "REML", NULL, pgp_control())
  problem <- fit_to_problem(fit)
  grid$y[missing] <- engine_completed_curves(problem, grid$x)[missing]
  bands <- engine_predict(
    local_engine(problem),
    exactly(fit$values),
    measured_nodes(problem),
    grid$x,
    "curve"
  )
  grid$gaps <- missing * bands$sd
  grid$missing <- missing
  grid$noise <- fit$values[["noise"]]
  grid
}

# Filled cells have no noise, so the residuals understate it. It is at least the
# fit's, as far as the measured cells leave that much outside the basis.
left_out_with_gaps <- function(principal, grid, design) {
  left_out <- principal$left_out
  if (!is.null(grid$gaps)) {
    fitted <- engine_product(
      cbind(design, principal$scores),
      rbind(principal$mean, principal$loadings)
    )
    residuals <- (grid$y - fitted)[!grid$missing]
    free <- max(length(residuals) - length(principal$scores), 1)
    noise <- min(grid$noise, sqrt(sum(residuals^2) / free))
    left_out$noise <- pmax(left_out$noise, noise)
    left_out$gaps <- grid$gaps
  }
  left_out
}

# A root of the covariance of individuals about their taxon's mean curve, from
# at most 64 of them. It has no rows if no taxon has two.
individual_variation <- function(curves, grid) {
  root <- matrix(0, 0L, length(grid$x))
  if (is.null(curves$individual)) {
    return(root)
  }
  individual <- point_individuals(curves)
  cells <- cbind(
    match(curves$taxon, grid$measured),
    match(curves$x, grid$x)[curves$column]
  )
  cell <- data.table::frank(as.data.frame(cells), ties.method = "dense")
  copies <- tabulate(cell)[cell]
  repeated <- unique(individual[copies > 1L])
  if (length(repeated) == 0L) {
    return(root)
  }
  sampled <- repeated[evenly(length(repeated), 64L)]
  used <- which(copies > 1L & individual %in% sampled)
  away <- (curves$y - grid$y[cells]) * sqrt(copies / (copies - 1))
  root <- matrix(NA_real_, length(sampled), length(grid$x))
  root[cbind(match(individual[used], sampled), cells[used, 2L])] <- away[used]
  seen <- copies > 1L
  variance <- tapply(away[seen]^2, cells[seen, 2L], mean)
  profile <- list(x = grid$x[as.integer(names(variance))], value = c(variance))
  root[is.na(root)] <- 0
  scale <- sqrt(interpolate(profile, grid$x) / pmax(colSums(root^2), 1e-300))
  root * rep(unname(scale), each = nrow(root))
}
