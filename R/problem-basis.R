# The basis of the mean along x is B-splines of some `degree` on `knots`, with
# a `period` that is zero for an open curve. The pointwise mean has degree 1 and
# a knot at every position.
new_basis <- function(problem, degree, knots) {
  period <- if (length(knots) > degree) loop_period(problem, problem$x) else 0
  list(degree = degree, knots = knots, period = period)
}

# The kernel's period, if `x` lie within one turn of the loop. Otherwise zero.
loop_period <- function(problem, x) {
  period <- max(problem$model$kernel$period, 0)
  if (period > diff(range(x))) period else 0
}

basis_size <- function(basis) {
  length(basis$knots) + if (basis$period > 0) 0L else basis$degree - 1L
}

with_mean_basis <- function(problem) {
  wanted <- problem$model$mean_basis
  pointwise <- ncol(problem$design) == 0L ||
    length(problem$x) == 1L ||
    switch(
      wanted,
      auto = median_taxa(problem) >= 3 && is.null(unresolved_position(problem)),
      pointwise = check_pointwise(problem),
      spline = FALSE
    )
  problem$mean_basis <- if (pointwise) "pointwise" else "spline"
  problem$basis <- if (pointwise) {
    new_basis(problem, 1L, problem$x)
  } else {
    spline_basis(problem)
  }
  problem
}

# The taxon and the position of each cell that has data.
measured_cells <- function(problem) {
  points <- problem_points(problem)
  first <- !duplicated(point_cells(problem))
  list(taxon = points$taxon[first], position = points$position[first])
}

# The number of taxa measured at the median position.
median_taxa <- function(problem) {
  if (problem$complete) {
    return(length(problem$measured))
  }
  stats::median(tabulate(measured_cells(problem)$position))
}

# The first x whose taxa cannot tell the mean's terms apart, or NULL.
unresolved_position <- function(problem) {
  design <- problem$design
  if (problem$complete || (ncol(design) == 1L && all(design != 0))) {
    return(NULL)
  }
  cells <- measured_cells(problem)
  position <- Position(
    function(taxa) qr(design[taxa, , drop = FALSE])$rank < ncol(design),
    split(cells$taxon, cells$position)
  )
  if (!is.na(position)) problem$x[position]
}

check_pointwise <- function(problem) {
  remedy <- "Use {.code pgp_model(mean_basis = \"spline\")}."
  x <- unresolved_position(problem)
  if (!is.null(x)) {
    abort(
      "design",
      c(
        "At x = {x}, the taxa that were measured cannot tell the terms of a
         pointwise mean apart.",
        i = remedy
      )
    )
  }
  if (length(problem$curves$y) <= ncol(problem$design) * length(problem$x)) {
    abort(
      "design",
      c(
        "A pointwise mean would pass through every point, since too few taxa
         share an x.",
        i = remedy
      )
    )
  }
  TRUE
}

# The richest spline, up to the size that the number of points calls for, that
# the data determine. It may be as poor as a constant.
spline_basis <- function(problem) {
  cells <- measured_cells(problem)
  count <- length(cells$taxon)
  largest <- min(
    clamp(round(0.4 * sqrt(count)), 4L, 30L),
    length(problem$x),
    count %/% (2L * ncol(problem$design))
  )
  sample <- order(cells$position)[evenly(count, 3000L)]
  x <- problem$x[cells$position[sample]]
  terms <- problem$design[cells$taxon[sample], , drop = FALSE]
  for (size in rev(seq_len(largest)[-1L])) {
    degree <- min(size - 1L, 3L)
    closed <- loop_period(problem, problem$x) > 0
    shares <- if (closed) {
      (seq_len(size) - 1) / size
    } else {
      seq(0, 1, length.out = size - degree + 1L)
    }
    knots <- stats::quantile(x, shares)
    basis <- new_basis(problem, degree, unique(unname(knots)))
    if (determines(terms, engine_basis_matrix(basis, x))) {
      return(basis)
    }
  }
  new_basis(problem, 1L, problem$x[1L])
}

# Whether points with these rows of terms and splines determine the mean.
determines <- function(terms, splines) {
  design <- do.call(
    cbind,
    lapply(asplit(qr.Q(qr(terms)), 2L), function(term) {
      as.vector(term) * splines
    })
  )
  spectrum <- eigen(crossprod(design), TRUE, only.values = TRUE)$values
  min(spectrum) > 1e-6 * max(spectrum)
}

# One mean curve for all taxa, at problem$x, with the degrees of freedom that it
# leaves at each.
least_squares_mean <- function(problem, moments) {
  count <- moments$count
  if (ncol(problem$design) == 0L) {
    return(list(mean = 0 * count, df = count))
  }
  if (problem$mean_basis == "pointwise") {
    return(list(mean = moments$mean, df = count - 1))
  }
  fit <- stats::lm.wfit(
    engine_basis_matrix(problem$basis, problem$x),
    moments$mean,
    count
  )
  list(mean = fit$fitted.values, df = count * (1 - fit$rank / sum(count)))
}
