# Curves with gaps have no exact modes. These stand in for them to propose
# trees, which the exact likelihood then judges.

# Each curve gives each mode a generalised least squares estimate, in which the
# other modes count as error. No tree enters, so none is favoured. What is lost
# is the correlation between those estimates' errors.
rotate_each <- function(curves, basis) {
  heritable <- basis$values$sigma^2 * basis$accrued
  prior <- heritable * basis$spectrum
  shapes <- kernel_between(basis, curves$x, basis$x) %*%
    t(t(basis$vectors) / basis$spectrum)
  mean <- variance <- matrix(NA_real_, length(curves$taxa), ncol(shapes))
  for (points in split(seq_along(curves$y), curves$taxon)) {
    taxon <- curves$taxon[[points[[1L]]]]
    root <- chol(own_covariance(keep_points(curves, points), basis, heritable))
    shape <- backsolve(
      root,
      shapes[curves$column[points], , drop = FALSE],
      transpose = TRUE
    )
    white <- backsolve(root, curves$y[points], transpose = TRUE)
    precision <- colSums(shape^2) + 1e-12 / max(prior)
    mean[taxon, ] <- crossprod(shape, white) / precision
    variance[taxon, ] <- pmax(1 / precision - prior, 0)
  }
  list(mean = mean, variance = variance)
}

# The covariance of the points of one taxon.
own_covariance <- function(curve, basis, heritable) {
  values <- basis$values
  x <- curve$x[curve$column]
  check_order(length(x), "points of one taxon")
  smooth <- heritable + values$specific^2
  if (!is.null(curve$individual)) {
    smooth <- smooth +
      values$within^2 * outer(curve$individual, curve$individual, "==")
  }
  covariance <- smooth * kernel_between(basis, x, x)
  diag(covariance) <- diag(covariance) *
    (1 + 1e-13) +
    values$noise^2 +
    (curve$se %||% 0)^2
  covariance
}

# The modes of several copies of the curves, side by side, whose gaps are drawn
# given the data on the fit's tree. Climbing on them is a step of stochastic EM.
imputed_modes <- function(fit, copies = 4L) {
  problem <- fit_to_problem(fit)
  basis <- mode_basis(fit)
  engine <- local_engine(problem)
  nodes <- measured_nodes(problem)
  centre <- engine_predict(engine, exactly(fit$values), nodes, basis$x, "curve")
  errors <- engine_draw_errors(
    engine,
    fit$values,
    nodes,
    basis$x,
    "observation",
    copies
  )
  known <- curves_matrix(problem$curves)
  known <- known[, match(basis$x, problem$curves$x), drop = FALSE]
  parts <- lapply(seq_len(copies), function(copy) {
    y <- ifelse(is.na(known), centre$mean + errors[copy, , ], known)
    curves_to_modes(matrix_to_curves(y, basis$x), basis)
  })
  modes <- parts[[1L]]
  modes$signal <- rep(modes$signal, copies)
  for (part in c("mean", "variance")) {
    modes[[part]] <- do.call(cbind, lapply(parts, `[[`, part))
  }
  modes
}
