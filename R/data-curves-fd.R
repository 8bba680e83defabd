# The names and the bases of fda's functional data. The bases are as its
# getbasismatrix() defines them.

# The `values` of each basis function (columns) at `x`. By default there are as
# many positions as functions, placed so that they determine the curve.
fd_basis <- function(basis, x) {
  evaluate <- switch(
    toString(basis[["type"]]),
    bspline = fd_splines,
    fourier = fd_fourier,
    abort(
      "curves",
      c(
        "Only an {.cls fd} with a B-spline or a Fourier basis can be read.",
        i = "Give {.code t(fda::eval.fd(x, data))} and {.arg x} to
             {.fn as_curves}."
      )
    )
  )
  ends <- check_numbers(basis[["rangeval"]], "data$basis$rangeval")
  if (!is.null(x) && any(check_numbers(x) < ends[1L] | x > ends[2L])) {
    abort_argument("x", paste("from", ends[1L], "to", ends[2L]), range(x))
  }
  count <- check_count(basis[["nbasis"]], "data$basis$nbasis")
  result <- evaluate(count, as.double(basis[["params"]]), ends, x)
  kept <- !seq_len(count) %in% basis[["dropind"]]
  list(x = result$x, values = result$values[, kept, drop = FALSE])
}

# Each spline's default position is the mean of its knots (Greville's).
fd_splines <- function(count, inner, ends, x) {
  order <- count - length(inner)
  knots <- c(rep(ends[1L], order), inner, rep(ends[2L], order))
  own <- if (order > 1L) seq_len(order - 1L) else 0:1
  x <- x %||% vapply(seq_len(count), function(k) mean(knots[k + own]), 0)
  list(x = x, values = splines::splineDesign(knots, x, order))
}

# A constant, and then a sine and a cosine for each harmonic.
fd_fourier <- function(count, period, ends, x) {
  x <- x %||% (ends[1L] + diff(ends) * (seq_len(count) - 1) / count)
  angles <- outer(2 * pi * x / period, seq_len(count) %/% 2L)
  values <- ifelse(col(angles) %% 2L == 0L, sin(angles), cos(angles))
  values[, 1L] <- sqrt(0.5)
  list(x = x, values = values / sqrt(period / 2))
}

# The first of the `held` vectors that names `count` things. One may be a list
# of a title and the names. fda makes up names such as "reps 1", which come last
# and do not serve where true ones are `needed`.
fd_names <- function(held, count, needed) {
  held <- lapply(held, function(own) if (is.list(own)) own[2L][[1L]] else own)
  held <- lapply(held[lengths(held) == count], as.character)
  is_own <- function(own) !all(grepl("^(rep|value|var)s? ?\\d*$", own))
  Find(is_own, held) %||% if (!needed) held[1L][[1L]]
}
