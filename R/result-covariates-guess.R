# Covariates that nobody measured, reconstructed on the tree. Their uncertainty
# widens bands and draws.

# `design` holds all that is known, and `fitted` the rows that the fit used,
# which set the scale.
guess_covariates <- function(design, fitted, nodes, phylo) {
  known <- which(stats::complete.cases(design))
  axes <- covariate_axes(fitted[stats::complete.cases(fitted), , drop = FALSE])
  centred <- sweep(design[known, , drop = FALSE], 2L, axes$centre)
  fit <- fit_covariates(centred %*% axes$whiten, known, phylo)
  bands <- engine_predict(
    local_engine(fit_to_problem(fit)),
    exactly(fit$values),
    nodes,
    fit$problem$x,
    "observation"
  )
  list(
    mean = sweep(bands$mean %*% axes$root, 2L, axes$centre, "+"),
    sd = bands$sd[, 1L],
    unknown = is.na(design[nodes, , drop = FALSE]),
    nodes = nodes,
    root = axes$root,
    fit = fit
  )
}

# Columns less their `centre`, times `whiten`, are uncorrelated with variance 1,
# and `root` takes them back. A model that treats those alike does not depend on
# the columns' units, or on how a factor is coded.
covariate_axes <- function(columns) {
  centre <- colMeans(columns)
  centred <- sweep(columns, 2L, centre)
  factored <- qr(centred)
  scores <- qr.Q(factored)[, seq_len(factored$rank), drop = FALSE] *
    sqrt(nrow(columns))
  whiten <- qr.coef(factored, scores)
  list(
    centre = centre,
    whiten = replace(whiten, is.na(whiten), 0),
    root = crossprod(scores, centred) / nrow(columns)
  )
}

# Brownian motion plus a part that is not inherited, as in Pagel's lambda. The
# columns of `scores` stand as positions too far apart to be correlated.
fit_covariates <- function(scores, nodes, phylo) {
  rownames(scores) <- node_names(phylo)[nodes]
  model <- pgp_model(
    kernel_matern(lambda = 1e-3),
    process_bm(),
    specific = 0,
    amplitude = 1
  )
  suppressWarnings(
    pgp_fit(
      matrix_to_curves(scores, seq_len(ncol(scores))),
      phylo,
      model,
      control = pgp_control(1e-3)
    ),
    classes = "evocurve_warning_convergence"
  )
}

# For each axis of the covariates, how far an error of one standard deviation
# moves the curves of `nodes`: a list of matrices with a row for each.
covariate_shifts <- function(request, nodes) {
  guess <- request$problem$model$covariates$guess
  unit <- diag(ncol(guess$root))
  # Components bring their effect curves, and have no engine.
  effects <- request$effects %||%
    design_curves(request$engine, request$values, unit, request$x)$mean
  rows <- match(nodes, guess$nodes)
  unknown <- guess$unknown[rows, , drop = FALSE] * guess$sd[rows]
  lapply(seq_len(nrow(guess$root)), function(axis) {
    unknown %*% (guess$root[axis, ] * effects)
  })
}

# The `bands` of a request, with the uncertainty of reconstructed covariates.
widen_bands <- function(bands, request, level) {
  if (is.null(request$problem$model$covariates$guess)) {
    return(bands)
  }
  shifts <- covariate_shifts(request, request$distinct)
  bands$sd[] <- sqrt(c(bands$sd)^2 + c(Reduce(`+`, lapply(shifts, `^`, 2))))
  new_bands(bands$mean, bands$sd, normal_reach(level))
}

# Adds joint errors of the reconstructed covariates to the `errors` (draw by
# node by position) of curves at `nodes`, and their variance to that of `sd`.
widen_errors <- function(errors, sd, request, nodes, joint = TRUE) {
  guess <- request$problem$model$covariates$guess
  if (!is.null(guess)) {
    count <- nrow(errors)
    fit <- guess$fit
    scores <- engine_draw_errors(
      local_engine(fit_to_problem(fit)),
      fit$values,
      nodes,
      fit$problem$x,
      "observation",
      count,
      joint
    ) /
      rep(guess$sd[match(nodes, guess$nodes)], each = count)
    shifts <- covariate_shifts(request, nodes)
    by_axis <- vapply(shifts, c, double(length(sd)))
    dim(by_axis) <- c(length(nodes), length(sd) / length(nodes), length(shifts))
    for (row in seq_along(nodes)) {
      errors[, row, ] <- errors[, row, ] +
        tcrossprod(
          matrix(scores[, row, ], count),
          matrix(by_axis[row, , ], ncol = length(shifts))
        )
    }
    sd[] <- sqrt(c(sd)^2 + c(rowSums(by_axis^2, dims = 2L)))
  }
  list(errors = errors, sd = sd)
}
