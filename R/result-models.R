# Where the verbs differ between the default model and the kernel model.

parameter_mixture <- function(fit) {
  if (length(fit$optimum$point) == 0L) {
    exactly(fit$values)
  } else if (is_learned(fit$problem)) {
    tree_side_mixture(fit)
  } else {
    sigma_point_mixture(fit)
  }
}

# The `loglik` of a fit, with its `df` and `nobs` but for any branches.
counted_likelihood <- function(fit) {
  problem <- fit_to_problem(fit)
  reml <- fit$method == "REML"
  if (is_learned(problem)) {
    return(list(
      loglik = fit$loglik,
      df = length(setdiff(fit$estimated, names(settled_values(problem)))),
      nobs = length(problem$measured) - reml * ncol(problem$design)
    ))
  }
  amplitude <- problem$model$amplitude
  list(
    loglik = sum(fit$loglik, fit[["family"]]$log_factor),
    df = sum(
      length(fit$estimated),
      mean_df(problem),
      identical(fit[["family"]]$name, "positive"),
      if (is.list(amplitude)) amplitude$df
    ),
    nobs = length(problem$curves$y) - reml * mean_size(problem)
  )
}

#' @export
draw_data.pgp_fit <- function(object, nsim) { # nolint: object_name_linter.
  problem <- fit_to_problem(object)
  known <- is.null(family_of(object))
  if (!is_learned(problem)) {
    return(kernel_data(object, nsim, known))
  }
  engine <- local_engine(problem)
  sets <- engine_simulate_readings(engine, object$values, nsim, known)
  lapply(seq_len(nsim), function(set) {
    replace(problem$curves, "y", list(sets[, set] + removed_terms(problem)))
  })
}

has_same_model <- function(fits) {
  learned <- vapply(fits, function(fit) is_learned(fit$problem), NA)
  learned == learned[[1L]]
}

# A composite likelihood is that of a table, which the learning makes. Tables
# with the same weights are the same. Without a tree, any gives zero.
has_same_table <- function(fits) {
  weights <- lapply(fits, function(fit) {
    if (!is.null(fit$tree)) sort(fit$problem$learned$weights)
  })
  first <- Find(length, weights)
  vapply(weights, FUN.VALUE = NA, function(own) {
    is.null(own) || isTRUE(all.equal(own, first, tolerance = 1e-4))
  })
}

# The lags of a long curve are many points apart, so the points between only
# cost time.
with_fewer_points <- function(fit, most = 100L) {
  if (!inherits(fit, "pgp_fit") || !is.null(family_of(check_fit(fit)))) {
    return(fit)
  }
  problem <- fit_to_problem(fit)
  curves <- problem$curves
  if (!is_learned(problem) || length(problem$x) < 2L * most) {
    return(fit)
  }
  curve <- channel_curves(curves)
  stride <- stats::median(tabulate(curve)) %/% most
  if (stride < 2L) {
    return(fit)
  }
  sorted <- order(curve, curves$x[curves$column])
  kept <- sorted[data.table::rowid(curve[sorted]) %% stride == 1L]
  with_problem(fit, with_curves(problem, keep_points(curves, sort(kept))))
}

# A curve that was reduced to knots is smooth between them, so its largest error
# shows at a few positions for each.
coarse_request <- function(request) {
  learned <- request$problem$learned
  knots <- length(learned$knots)
  if (knots < length(learned$grid) && request$type != "observation") {
    request$x <- sort(request$x)[evenly(length(request$x), 3L * knots)]
  }
  request
}

# One channel's two covariances, at up to 200 of the knots.
covariance_pair <- function(problem, channel) {
  if (!is_learned(problem)) {
    abort(
      "model",
      "This fit's covariance is its kernel's, so it has learned none."
    )
  }
  learned <- problem$learned
  shown <- evenly(length(learned$knots), 200L)
  rows <- shown + length(learned$knots) * (channel - 1L)
  x <- learned$knots[shown]
  model <- problem$model
  model$amplitude <- function(x) learned$amplitude[rows]
  if (learned$smoothness > 0) {
    model$kernel <- list(family = "any_matern", nu = learned$smoothness)
  }
  spectrum <- engine_kernel_spectrum(model, c(lambda = learned$lambda), x)
  square <- function(vectors, values) {
    covariance <- vectors %*% (c(values) * t(vectors))
    covariance / mean(diag(covariance))
  }
  list(
    x = x,
    both = list(
      Learned = square(learned$loadings[rows, ], learned$variances),
      Kernel = square(spectrum$vectors, spectrum$values)
    )
  )
}

describe_method <- function(fit) {
  if (is_learned(fit$problem)) {
    sprintf("composite likelihood (%s at each x)", fit$method)
  } else {
    fit$method
  }
}

describe_covariance <- function(problem) {
  label <- problem$model$kernel$label
  smoothness <- problem$learned$smoothness
  if (!is_learned(problem)) {
    sprintf("exactly a %s kernel", label)
  } else if (isTRUE(smoothness > 0)) {
    paste(
      "covariance learned about a Matern kernel of smoothness",
      format_number(smoothness, 2L)
    )
  } else {
    sprintf("covariance learned about a %s kernel", label)
  }
}

describe_route <- function(problem) {
  if (is_learned(problem)) {
    return(paste0(
      "by pruning the tree in the modes of the learned covariance",
      if (has_fewer_knots(problem)) {
        sprintf(", reduced to %d knots", length(problem$learned$knots))
      }
    ))
  }
  paste0(
    route_labels[[problem$route]],
    if (problem$route == "reduced") {
      sprintf(" of %d knots", length(problem$knots))
    }
  )
}
