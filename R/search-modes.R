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
    values = values, amplitude = model$amplitude, height = height,
    x = problem$x, centre = mean_curve(fit),
    structure = engine_structure(star_tree("tip"), model, 0),
    accrued = accrued_variance(model$process, values$mu, height)[[1L]],
        flat_root = model$process$family != "ou" && ncol(problem$design) > 0L
  )
  basis <- c(basis, mode_limits(fit, basis))
if (!is_plain(problem$curves, problem$x)) {
    basis$x <- basis$x[evenly(length(basis$x), most_mode_positions)]
  }
  check_order(length(basis$x), "positions")
  spectrum <- eigen(kernel_between(basis, basis$x, basis$x), symmetric = TRUE)
  # A mode this far below the noise is the same to every tree.
  signal <- spectrum$values * values$sigma^2 * basis$accrued
  kept <- signal * length(problem$measured) > 1e-3 * values$noise^2 &
    spectrum$values > 1e-14 * spectrum$values[[1L]]
  kept[[1L]] <- TRUE
  c(basis, list(vectors = spectrum$vectors[, kept, drop = FALSE],
                spectrum = spectrum$values[kept]))
}

# Whether complete curves' modes have the fit's own likelihood, and the longest
# time worth trying. An Ornstein-Uhlenbeck process's mean curve is held, which
# makes old splits look older. They are kept from where nothing is inherited,
# since the likelihood is too flat there for the full fit to bring them back.
mode_limits <- function(fit, basis) {
  free_mean <- ncol(fit$problem$design) > 0L
  mu <- sum(fit$values[names(fit$values) == "mu"])
  list(
    exact = !free_mean || (basis$flat_root && fit$method == "REML" &&
                             fit$problem$mean_basis == "pointwise"),
    longest = if (free_mean && !basis$flat_root) {
      max(1.5 * mu, basis$height)
    } else {
      max(20 * mu, 100 * basis$height)
    }
  )
}

mean_curve <- function(fit) {
  problem <- fit_to_problem(fit)
  bands <- engine_predict(local_engine(problem), exactly(fit$values),
                          measured_nodes(problem)[[1L]], problem$x, "mean")
  list(x = problem$x, value = drop(bands$mean))
}

kernel_between <- function(basis, rows, columns) {
  axis <- function(x) list(x = x, amplitude = amplitude_at(basis$amplitude, x))
  cpp_kernel_between(basis$structure, axis(rows), axis(columns),
                     basis$values$lambda)
}

# Whether each measured taxon has one plain measurement at each of `x`.
is_plain <- function(curves, x) {
  counts <- tabulate(curves$taxon)
  position <- match(curves$x, x)[curves$column]
  is.null(curves$individual) && is.null(curves$se) && !anyNA(position) &&
    all(counts %in% c(0L, length(x))) &&
    !anyDuplicated(curves$taxon + length(counts) * as.double(position))
}

# The modes of `curves`, a row for each taxon. That of an unmeasured one is NA.
curves_to_modes <- function(curves, basis) {
  values <- basis$values
  curves$y <- curves$y - interpolate(basis$centre, curves$x)[curves$column]
  plain <- is_plain(curves, basis$x)
  c(if (plain) rotate_plain(curves, basis) else rotate_each(curves, basis),
    list(signal = values$sigma^2 * basis$spectrum, mu = values$mu,
         exact = plain && basis$exact),
    basis[c("structure", "flat_root", "height", "longest", "accrued")])
}

rotate_plain <- function(curves, basis) {
  y <- matrix(NA_real_, length(curves$taxa), length(basis$x))
  y[cbind(curves$taxon, match(curves$x, basis$x)[curves$column])] <- curves$y
  variance <- basis$values$specific^2 * basis$spectrum + basis$values$noise^2
  list(mean = y %*% basis$vectors,
       variance = matrix(variance, nrow(y), length(variance), byrow = TRUE))
}

# A curve with gaps gives each mode a generalised least squares estimate, in
# which the other modes count as error. No tree enters, so none is favoured.
# What is lost is the correlation between those estimates' errors.
rotate_each <- function(curves, basis) {
  values <- basis$values
  heritable <- values$sigma^2 * basis$accrued
  shapes <- kernel_between(basis, curves$x, basis$x) %*%
    t(t(basis$vectors) / basis$spectrum)
  mean <- variance <- matrix(NA_real_, length(curves$taxa), ncol(shapes))
  for (points in split(seq_along(curves$y), curves$taxon)) {
    taxon <- curves$taxon[[points[[1L]]]]
    root <- chol(own_covariance(keep_points(curves, points), basis, heritable))
    shape <- backsolve(root, shapes[curves$column[points], , drop = FALSE],
                       transpose = TRUE)
    white <- backsolve(root, curves$y[points], transpose = TRUE)
    prior <- heritable * basis$spectrum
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
  diag(covariance) <- diag(covariance) * (1 + 1e-13) + values$noise^2 +
    (curve$se %||% 0)^2
  covariance
}

fit_modes <- function(fit) {
  curves_to_modes(fit$curves, mode_basis(fit))
}

# The same number of modes, drawn with replacement.
resample_modes <- function(modes) {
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
  sum((signal / (signal + t(modes$variance)))^2) / nrow(modes$variance)
}

fit_form <- function(modes, form) {
  tied <- form$tied %||% logical(length(form$parent))
  c(cpp_fit_branches(modes, form, tied), list(tied = tied))
}

# A small tree is scrambled and climbed again, since that costs little.
climb_form <- function(modes, form, effort = 0) {
  cpp_search_trees(modes, form, min(effort %/% form_tips(form), 10L))
}
