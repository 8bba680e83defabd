# Curves as src/infer/modes.h takes them: with the parameters of a fit held, the
# kernel's eigenvectors turn each curve into independent modes.

# Curves with gaps are rotated on at most this many positions.
most_mode_positions <- 200L

# What rotates any curves. `centre` is the fit's mean curve, and
# `accrued` is the variance that a mode of unit signal builds up over `height`.
#' @importFrom rlang %||%
mode_basis <- function(fit) {
  problem <- fit_to_problem(fit)
  model <- problem$model
  values <- as.list(engine_values(fit$values))
  height <- problem$height
  basis <- list(
    values = values,
    amplitude = model$amplitude,
    height = height,
    x = problem$x,
    structure = engine_structure(star_tree("tip"), model, 0),
    accrued = accrued_variance(model$process, values$mu, height)[[1L]],
    flat_root = model$process$family != "ou" && ncol(problem$design) > 0L
  )
  basis <- c(basis, mode_limits(fit, basis))
  if (is_learned(problem)) {
    spectrum <- rep(1, length(problem$learned$weights))
    return(c(basis, list(problem = problem, spectrum = spectrum)))
  }
  basis$centre <- mean_curve(fit)
  if (has_gaps(problem$curves, problem$x)) {
    basis$x <- basis$x[evenly(length(basis$x), most_mode_positions)]
  }
  check_order(length(basis$x), "positions")
  spectrum <- eigen(kernel_between(basis, basis$x, basis$x), symmetric = TRUE)
  # A mode this far below the noise is the same to every tree.
  signal <- spectrum$values * values$sigma^2 * basis$accrued
  kept <- signal * length(problem$measured) > 1e-3 * values$noise^2 &
    spectrum$values > 1e-14 * spectrum$values[[1L]]
  kept[[1L]] <- TRUE
  c(
    basis,
    list(
      vectors = spectrum$vectors[, kept, drop = FALSE],
      spectrum = spectrum$values[kept]
    )
  )
}

# Whether complete curves' modes have the fit's own likelihood, and the longest
# time worth trying. An Ornstein-Uhlenbeck process's mean curve is held, which
# makes old splits look older. They are kept from where nothing is inherited,
# since the likelihood is too flat there for the full fit to bring them back.
mode_limits <- function(fit, basis) {
  free_mean <- ncol(fit$problem$design) > 0L
  mu <- sum(fit$values[names(fit$values) == "mu"])
  list(
    exact = !free_mean ||
      (basis$flat_root &&
        fit$method == "REML" &&
        (is_learned(fit$problem) || fit$problem$mean_basis == "pointwise")),
    longest = if (free_mean && !basis$flat_root) {
      max(1.5 * mu, basis$height)
    } else {
      max(20 * mu, 100 * basis$height)
    }
  )
}

mean_curve <- function(fit) {
  problem <- fit_to_problem(fit)
  bands <- engine_predict(
    local_engine(problem),
    exactly(fit$values),
    measured_nodes(problem)[[1L]],
    problem$x,
    "mean"
  )
  list(x = problem$x, value = drop(bands$mean))
}

# How often each individual, or else each taxon, was measured at every one of
# `x`, with its `taxon`. NULL if that differs between positions.
even_counts <- function(curves, x) {
  position <- match(curves$x, x)[curves$column]
  unit <- point_individuals(curves)
  unit <- match(unit, unique(unit))
  if (
    !is.null(curves$se) ||
      anyNA(position) ||
      length(unit) < as.double(max(unit)) * length(x)
  ) {
    return(NULL)
  }
  counts <- tabulate(unit + max(unit) * (position - 1L), max(unit) * length(x))
  first <- counts[seq_len(max(unit))]
  if (all(counts == first)) {
    list(count = first, taxon = curves$taxon[!duplicated(unit)])
  }
}

has_gaps <- function(curves, x) {
  is.null(even_counts(curves, x))
}

# The modes of `curves`, a row for each taxon. That of an unmeasured one is NA.
curves_to_modes <- function(curves, basis) {
  values <- basis$values
  learned <- !is.null(basis$problem)
  units <- if (!learned) even_counts(curves, basis$x)
  gaps <- !learned && is.null(units)
  if (!learned) {
    curves$y <- curves$y - interpolate(basis$centre, curves$x)[curves$column]
  }
  c(
    if (learned) {
      table_modes(curves, basis)
    } else if (gaps) {
      rotate_each(curves, basis)
    } else {
      rotate_all(curves, basis, units)
    },
    list(
      signal = values$sigma^2 * basis$spectrum,
      mu = values$mu,
      gaps = gaps,
      exact = !gaps && basis$exact
    ),
    basis[c("structure", "flat_root", "height", "longest", "accrued")]
  )
}

# The scatter about a taxon's mean curve is the same to every tree.
rotate_all <- function(curves, basis, units) {
  values <- basis$values
  curves$column <- match(curves$x, basis$x)[curves$column]
  curves$x <- basis$x
  taxon <- factor(units$taxon, seq_along(curves$taxa))
  count <- as.vector(tapply(units$count, taxon, sum))
  shared <- as.vector(tapply(units$count^2, taxon, sum)) / count^2
  smooth <- values$specific^2 + values$within^2 * shared
  list(
    mean = unname(curves_matrix(curves) %*% basis$vectors),
    variance = outer(smooth, basis$spectrum) + values$noise^2 / count
  )
}

fit_modes <- function(fit) {
  curves_to_modes(working_fit(fit)$curves, mode_basis(fit))
}

# The same number of modes, drawn with replacement.
resample_modes <- function(modes) {
  if (!is.null(modes$weight)) {
    return(resample_columns(modes))
  }
  drawn <- sample.int(length(modes$signal), replace = TRUE)
  modes$signal <- modes$signal[drawn]
  modes$mean <- modes$mean[, drawn, drop = FALSE]
  modes$variance <- modes$variance[, drawn, drop = FALSE]
  modes
}

# How many independent characters without error would say as much about a split
# halfway to the root.
effective_characters <- function(modes) {
  signal <- modes$signal * modes$accrued / 2
  worth <- (signal / (signal + t(modes$variance)))^2
  sum((modes$weight %||% 1) * worth) / nrow(modes$variance)
}
