#' Curves from other packages' objects
#'
#' [as_curves()], and so every `curves` argument, takes these objects as they
#' are. None of their packages need be installed.
#'
#' | Package | Object | x | Channels |
#' |---|---|---|---|
#' | pavo | `rspec` | `wl` | |
#' | spectrolab | `spectra` | The bands | |
#' | geomorph | An array, or `gpagen` | The landmark's number | Dimensions |
#' | | `geomorph.data.frame` | The same, of its `coords` | Dimensions |
#' | Momocs | `Out`, `Opn`, `Ldk` | The point's number | `x` and `y` |
#' | fda | `fd`, `fdSmooth` | A point for each basis function | Any variables |
#'
#' An array is landmarks by dimensions by specimens. Shapes must be aligned
#' already, and outlines must start at the same place. Outlines with unequal
#' numbers of points are placed by the share of their length, from 0 to 1. An
#' `fd` must have a B-spline or a Fourier basis. Its curves are named by its
#' `fdnames`, or else by the columns of its coefficients.
#'
#' Specimens are taken to be named by their taxa, unless `taxon` is given.
#' Those of one taxon become its individuals.
#'
#' @param data One of the objects above.
#' @param x A numeric vector of positions in place of those above, or `NULL`.
#'   An `fd` is evaluated at them. For an `rspec` it may be a string: the name
#'   of the column of wavelengths.
#' @param ... Must be empty.
#' @param taxon The taxon of each specimen, in any form that [as_curves()]
#'   takes. A string names a column of the metadata of `spectra`, of the `fac`
#'   of Momocs, or of a `geomorph.data.frame`.
#' @inheritParams as_curves
#' @return Curves, as from [as_curves()].
#' @examples
#' shapes <- array(rnorm(24), c(4, 2, 3))
#' dimnames(shapes)[[3]] <- c("Aus_bus.1", "Aus_bus.2", "Aus_cus.1")
#' as_curves(shapes, taxon = function(name) sub("[.].*", "", name))
#' @name as_curves-objects
NULL

# nolint start: object_name_linter. The generic is in another file.

#' @rdname as_curves-objects
#' @export
as_curves.array <- function(data, x = NULL, ..., taxon = NULL, na = NULL) {
  if (length(dim(data)) != 3L) {
    return(NextMethod())
  }
  check_dots_empty(...)
  if (dim(data)[[2L]] > 3L && is.null(colnames(data))) {
    abort(
      "curves",
      c(
        "An array must be landmarks by dimensions by specimens, but this one has
         {dim(data)[2]} dimensions.",
        i = "Reorder it with {.fn aperm}, or name the channels in its
             {.fn colnames}."
      )
    )
  }
  array_curves(data, x %||% seq_len(nrow(data)), taxon, na)
}

#' @rdname as_curves-objects
#' @export
as_curves.gpagen <- function(data, x = NULL, ...) {
  as_curves(object_part(data, "coords", is.array), x, ...)
}

#' @rdname as_curves-objects
#' @export
as_curves.geomorph.data.frame <- function(data, x = NULL, ..., taxon = NULL) {
  parts <- unclass(data)
  shapes <- Filter(function(part) length(dim(part)) == 3L, parts)
  coords <- if (length(shapes) == 1L) {
    shapes[[1L]]
  } else {
    object_part(data, "coords", is.array)
  }
  as_curves(coords, x, ..., taxon = metadata_taxa(taxon, parts))
}

#' @rdname as_curves-objects
#' @export
as_curves.rspec <- function(
  data,
  x = NULL,
  ...,
  taxon = NULL,
  drop = NULL,
  na = NULL
) {
  check_dots_empty(...)
  table <- without_columns(as_table(check_frame(data)), drop)
  key <- find_roles(table$headers, list(x = if (is.character(x)) x else "wl"))$x
  wavelengths <- column_numbers(table, key[[1L]])
  own <- value_columns(table, key)
  spectra <- stats::setNames(table$columns[own], table$headers[own])
  values <- array(
    as_values(unlist(spectra, use.names = FALSE)),
    c(nrow(data), 1L, length(spectra)),
    list(NULL, NULL, names(spectra))
  )
  x <- if (is.null(x) || is.character(x)) wavelengths else x
  array_curves(values, x, taxon, na)
}

#' @rdname as_curves-objects
#' @export
as_curves.spectra <- function(data, x = NULL, ..., taxon = NULL, na = NULL) {
  check_dots_empty(...)
  value <- object_part(data, "value", is.matrix)
  names <- object_part(data, "names", function(n) length(n) == nrow(value))
  array_curves(
    array(t(value), c(ncol(value), 1L, nrow(value)), list(NULL, NULL, names)),
    x %||% object_part(data, "bands", is.numeric),
    metadata_taxa(taxon, unclass(data)[["meta"]]),
    na
  )
}

#' @rdname as_curves-objects
#' @export
as_curves.Coo <- function(data, x = NULL, ..., taxon = NULL, na = NULL) {
  check_dots_empty(...)
  as_shape <- function(m) if (is.data.frame(m)) as.matrix(m) else m
  shapes <- object_part(data, "coo", function(coo) {
    is_shape <- function(m) is.numeric(m) && is.matrix(m)
    is.list(coo) &&
      length(unique(vapply(coo, NCOL, 0L))) == 1L &&
      all(vapply(lapply(coo, as_shape), is_shape, NA))
  })
  shapes <- lapply(shapes, as_shape)
  taxon <- metadata_taxa(taxon, unclass(data)[["fac"]])
  # Momocs closes an outline by repeating its first point.
  closed <- inherits(data, "Out")
  shapes <- lapply(shapes, function(m) {
    repeats <- closed && nrow(m) > 1L && identical(m[1L, ], m[nrow(m), ])
    if (repeats) m[-nrow(m), , drop = FALSE] else m
  })
  sizes <- vapply(shapes, nrow, 0L)
  at <- if (all(sizes == sizes[[1L]])) {
    at <- column_positions(NULL, sizes[[1L]], x %||% seq_len(sizes[[1L]]))
    rep(at, length(shapes))
  } else {
    check_uneven_shapes(sizes, inherits(data, "Ldk") || !is.null(x))
    unlist(lapply(shapes, length_shares, closed), use.names = FALSE)
  }
  values <- unname(do.call(rbind, shapes))
  specimen <- rep(seq_along(shapes), sizes)
  specimen_curves(values, at, specimen, names(shapes), taxon, na)
}

check_uneven_shapes <- function(sizes, must_agree) {
  if (must_agree) {
    abort(
      "curves",
      "The shapes have from {min(sizes)} to {max(sizes)} points, which landmarks
       and a given {.arg x} do not allow."
    )
  }
  inform(
    "layout",
    c(
      i = "The outlines have from {min(sizes)} to {max(sizes)} points, so x is
           the share of each one's length, from 0 to 1."
    )
  )
}

length_shares <- function(shape, closed) {
  path <- if (closed) rbind(shape, shape[1L, ]) else shape
  along <- cumsum(c(0, sqrt(rowSums(diff(path)^2))))
  (along / max(along))[seq_len(nrow(shape))]
}

#' @rdname as_curves-objects
#' @export
as_curves.fd <- function(data, x = NULL, ..., taxon = NULL, na = NULL) {
  check_dots_empty(...)
  coefs <- object_part(data, "coefs", is.numeric)
  basis <- fd_basis(unclass(object_part(data, "basis", is.list)), x)
  shape <- c(NROW(coefs), NCOL(coefs))
  shape[[3L]] <- length(coefs) / prod(shape)
  if (!identical(ncol(basis$values), NROW(coefs))) {
    abort("curves", "The {.cls fd} must have a coefficient for each function.")
  }
  values <- basis$values %*% matrix(coefs, shape[[1L]])
  names <- lapply(2:3, function(k) {
    held <- list(unclass(data)[["fdnames"]][k][[1L]], dimnames(coefs)[k][[1L]])
    fd_names(held, shape[[k]], needed = k == 2L && is.null(taxon))
  })
  values <- array(values, c(length(basis$x), shape[-1L]), c(list(NULL), names))
  array_curves(aperm(values, c(1L, 3L, 2L)), basis$x, taxon, na)
}

#' @rdname as_curves-objects
#' @export
as_curves.fdSmooth <- function(data, x = NULL, ...) {
  as_curves(object_part(data, "fd", function(fd) inherits(fd, "fd")), x, ...)
}

# nolint end

# One part of another package's object, which must pass `test`.
object_part <- function(data, name, test) {
  part <- if (is.list(data)) unclass(data)[[name]]
  if (is.null(part) || !test(part)) {
    abort(
      "curves",
      "This {.cls {class(data)[1]}} object has no sound {.field {name}}."
    )
  }
  part
}

# A string stands for that column of an object's `metadata`.
metadata_taxa <- function(taxon, metadata) {
  if (is.null(taxon) || is_taxon_map(taxon)) {
    return(taxon)
  }
  column <- find_roles(as.character(names(metadata)), list(taxon = taxon))$taxon
  factor(unname(as.character(metadata[[column]])))
}

as_values <- function(values) {
  if (length(values) == 0L) {
    abort_unmeasured()
  }
  if (!is.numeric(values)) {
    abort(
      "curves",
      "The curves must be numbers, not {.obj_type_friendly {c(values)}}."
    )
  }
  as.double(values)
}

# `values` is positions by channels by specimens.
array_curves <- function(values, x, taxon, na) {
  shape <- dim(values)
  specimen_curves(
    matrix(
      as_values(aperm(values, c(1L, 3L, 2L))),
      ncol = shape[[2L]],
      dimnames = list(NULL, colnames(values))
    ),
    rep(column_positions(NULL, shape[[1L]], x), shape[[3L]]),
    rep(seq_len(shape[[3L]]), each = shape[[1L]]),
    dimnames(values)[[3L]],
    taxon,
    na
  )
}

# `values` has a column for each channel, and a row for each of `at` and
# `specimen`, which indexes `names`.
specimen_curves <- function(values, at, specimen, names, taxon, na) {
  count <- max(specimen)
  if (is.null(taxon) && (is.null(names) || any(is_blank(names)))) {
    abort(
      "curves",
      "Not every specimen has a name. Give their taxa in {.arg taxon}."
    )
  }
  taxa <- if (is.null(taxon)) names else mapped_taxa(names, count, taxon)
  labels <- make.unique(as.character(names %||% seq_len(count)))
  owners <- specimen_owners(labels, count, taxa)
  axes <- if (ncol(values) > 3L) seq_len(ncol(values)) else c("x", "y", "z")
  channels <- colnames(values) %||% as.character(axes[seq_len(ncol(values))])
  table <- new_table(
    c(
      list(owners$taxon[specimen], at, owners$individual[specimen]),
      lapply(seq_along(channels), function(k) values[, k])
    ),
    c("taxon", "position", "individual", channels),
    format = with_codes(number_format(), na)
  )
  roles <- list(taxon = 1L, x = 2L, y = 3L + seq_along(channels))
  roles$individual <- if (!is.null(owners$individual)) 3L
  long_curves(table, roles)
}
