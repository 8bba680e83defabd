# Tables that hold several channels without a column to say so.

# The `channel` and the `position` of columns named as landmarks (1.X, 1.Y or
# x1, y1) or as as.matrix() names them (length:1); otherwise NULL.
channel_headers <- function(headers) {
  if (!any(grepl("[Yy:]", headers, useBytes = TRUE))) {
    return(NULL)
  }
  forms <- list(
    c("^\\D*(\\d+)[._ ]?([XYZxyz])$", "\\2", "\\1"),
    c("^([XYZxyz])[._ ]?(\\d+)$", "\\1", "\\2"),
    c("^(\\D.*):([-+.e0-9]+)$", "\\1", "\\2")
  )
  for (form in forms) {
    if (all(grepl(form[[1L]], headers, useBytes = TRUE))) {
      channel <- in_order(sub(form[[1L]], form[[2L]], headers))
      if (nlevels(channel) > 1L) {
        position <- sub(form[[1L]], form[[3L]], headers)
        return(list(channel = channel, position = position))
      }
    }
  }
  NULL
}

# matrix_to_curves() for columns whose `headers` give their positions, unless
# `x` does, and perhaps their channels.
columns_to_curves <- function(y, headers, x, format = number_format(), ...) {
  split <- if (is.null(list(...)[["channel"]])) channel_headers(headers)
  if (is.null(split)) {
    x <- column_positions(headers, ncol(y), x, format)
    return(check_measured(matrix_to_curves(y, x, ...)))
  }
  distinct <- unique(split$position)
  x <- if (length(x) == ncol(y)) {
    column_positions(headers, ncol(y), x)
  } else {
    at <- column_positions(distinct, length(distinct), x)
    at[match(split$position, distinct)]
  }
  curves <- check_measured(matrix_to_curves(y, x, ...))
  curves$channel <- split$channel[curves$column, drop = TRUE]
  curves$x <- unique(x)
  curves$column <- match(x, curves$x)[curves$column]
  curves
}

# In a table of outlines x and y are both coordinates, and another column
# numbers the points. What tells it from a table of curves is that x turns back.
with_outline_roles <- function(table, roles, named) {
  point <- point_column(table$headers, roles, named)
  axes <- lapply(c("x", "y", "z"), matching_columns, headers = table$headers)
  if (is.na(point) || any(lengths(axes[1:2]) != 1L)) {
    return(roles)
  }
  chosen <- identical(roles[["x"]], point)
  if (!chosen && !turns_back(table, roles, point)) {
    inform(
      "layout",
      c(
        i = "Read y against x, and left out {.val {table$headers[point]}}. If
             both are coordinates, give
             {.code x = {deparse(table$headers[point])}}."
      )
    )
    return(roles)
  }
  roles[c("x", "y")] <- list(point, unlist(axes))
  inform(
    "layout",
    c(
      i = "Read {.val {table$headers[roles$y]}} as channels along
           {.val {table$headers[point]}}. For one curve of y against x, give
           {.code x = \"x\", y = \"y\"}."
    )
  )
  roles
}

# NA if there is none, or if the user's arguments rule an outline out.
point_column <- function(headers, roles, named) {
  point <- grep(
    "^(point|pt|(semi)?landmark|lm|vertex)s?([ _.]?(id|no|number|index))?$",
    trimws(lower_case(headers))
  )
  point <- setdiff(point, unlist(roles[names(roles) != "x"]))
  if (!is.null(named[["x"]])) {
    point <- intersect(point, roles[["x"]])
  }
  if (is.null(c(named[["y"]], roles[["channel"]]))) point[1L] else NA
}

# Whether x both rises and falls from point to point in most of the curves.
turns_back <- function(table, roles, point) {
  keys <- table$columns[c(roles[["taxon"]], roles[["individual"]])]
  number <- peek_x(table, point)
  rows <- order(number, na.last = NA)
  curve <- if (length(keys) > 0L) do.call(paste, keys)[rows] else 1L
  turns <- vapply(
    split(peek_x(table, roles[["x"]])[rows], curve),
    function(x) is.unsorted(x, TRUE) && is.unsorted(-x, TRUE),
    NA
  )
  isTRUE(mean(turns) > 0.5)
}
