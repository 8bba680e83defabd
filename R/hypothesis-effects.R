#' @rdname pgp_tests
#' @export
pgp_test_effects <- function(fit, terms = NULL, n_draws = 999) {
  n_draws <- check_count(n_draws)
  fit <- opened(fit)
  if (is_mixture(fit)) {
    return(pooled_test(fit, pgp_test_effects, terms, n_draws))
  }
  covariates <- fit_to_problem(fit)$model$covariates
  if (is.null(covariates) || !0L %in% covariates$assign) {
    abort(
      "argument",
      c(
        "Testing effects needs a mean with an intercept and a covariate, not
         {.code {deparse1(fit$model$mean)}}.",
        i = "For example {.code pgp_model(mean = ~diet)}."
      )
    )
  }
  labels <- labels(covariates$terms)
  if (is.null(terms)) {
    terms <- labels
  }
  if (length(terms) == 0L || !all(terms %in% labels)) {
    abort_argument("terms", paste("among", toString(labels)), terms)
  }
  uses <- attr(covariates$terms, "factors") > 0L
  tests <- lapply(match(terms, labels), function(term) {
    containing <- which(colSums(uses[, term] & !uses) == 0L)
    test_columns(
      fit,
      covariates$assign == term,
      !covariates$assign %in% containing,
      n_draws
    )
  })
  data.frame(term = terms, do.call(rbind, tests))
}

# Tests the `tested` columns of the design, given those that are `kept`.
test_columns <- function(fit, tested, kept, n_draws) {
  problem <- tested_problem(fit)
  base <- problem$design[, kept, drop = FALSE]
  columns <- qr.resid(qr(base), problem$design[, tested, drop = FALSE])
  null <- null_fit(fit, with_design(problem, base))
  problem <- fit_to_problem(null)
  x <- problem$x[evenly(length(problem$x), tested_positions)]
  statistic <- function(columns) {
    mean_wald(
      with_design(problem, cbind(base, columns)),
      null$values,
      ncol(columns),
      x
    )
  }
  stand_in <- stand_ins(columns, base, problem)
  data.frame(
    df = ncol(columns),
    monte_carlo_test(
      statistic(columns),
      function() statistic(stand_in()),
      n_draws
    )
  )
}

# The Wald statistic of the design's last `count` columns at each x, per degree
# of freedom, averaged over x. The variances of single effects and of sums of
# two give their covariances.
mean_wald <- function(problem, values, count, x) {
  pairs <- which(upper.tri(diag(count)), arr.ind = TRUE)
  unit <- cbind(matrix(0, count, ncol(problem$design) - count), diag(count))
  rows <- rbind(unit, unit[pairs[, 1L], ] + unit[pairs[, 2L], ])
  curves <- design_curves(local_engine(problem), values, rows, x)
  variance <- t(curves$sd^2)
  single <- seq_len(count)
  covariance <- matrix(0, nrow(variance), count^2)
  covariance[, single + count * (single - 1L)] <- variance[, single]
  apart <- variance[, pairs[, 1L]] + variance[, pairs[, 2L]]
  covariance[, pairs[, 1L] + count * (pairs[, 2L] - 1L)] <-
    (variance[, -single] - apart) / 2
  dim(covariance) <- c(nrow(variance), count, count)
  forms <- inverse_forms(t(curves$mean[single, , drop = FALSE]), covariance)
  mean(forms) / count
}

# b' C^-1 b for each row b of `vectors`, by eliminating in all of them at once.
# `matrices[i, , ]` holds the upper triangle of that row's C.
inverse_forms <- function(vectors, matrices) {
  count <- ncol(vectors)
  forms <- 0
  for (k in seq_len(count)) {
    forms <- forms + vectors[, k]^2 / matrices[, k, k]
    for (j in seq_len(count - k) + k) {
      ratio <- matrices[, k, j] / matrices[, k, k]
      vectors[, j] <- vectors[, j] - ratio * vectors[, k]
      matrices[, j, ] <- matrices[, j, ] - ratio * matrices[, k, ]
    }
  }
  forms
}

# A function that gives columns like these, but unrelated to the curves: each
# has the same values in the order of a simulated trait or, where that leaves an
# effect undetermined, is the trait itself.
stand_ins <- function(columns, base, problem) {
  axes <- covariate_axes(columns)
  nodes <- measured_nodes(problem)
  traits <- fit_covariates(columns %*% axes$whiten, nodes, problem$phylo)
  model <- traits$problem$model
  sorted <- apply(columns, 2L, sort)
  others <- qr(base)
  resolves <- design_check(problem)
  function() {
    scores <- engine_simulate(
      problem$phylo,
      model,
      traits$values,
      nodes,
      traits$problem$x,
      "observation",
      1L
    )
    trait <- qr.resid(others, matrix(scores, length(nodes)) %*% axes$root)
    dealt <- replace(trait, order(col(trait), trait), sorted)
    if (resolves(cbind(base, dealt))) dealt else trait
  }
}

# A function that says whether the measured points determine every effect of a
# design. Values that repeat may be dealt so that they do not.
design_check <- function(problem) {
  cells <- if (!problem$complete) measured_cells(problem)
  splines <- if (!problem$complete && problem$mean_basis == "spline") {
    engine_basis_matrix(problem$basis, problem$x[cells$position])
  }
  function(design) {
    problem$design <- design
    qr(design)$rank == ncol(design) &&
      if (is.null(splines)) {
        is.null(unresolved_position(problem))
      } else {
        determines(design[cells$taxon, , drop = FALSE], splines)
      }
  }
}
