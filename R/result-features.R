# The features of curves that were drawn or predicted.

# An array of draw, node and statistic. `curves` is as a pgp_draws. For each
# channel, `ranges` has each node's least and greatest x. The `reader` may have
#   statistic   the user's, in place of the `standard` ones
#   reach       for each channel, over which a rise is taken
#   splines, x  which take the curves to other positions, with their errors if
#               the curves were `drawn`
curve_features <- function(
  curves,
  reader,
  ranges = list(NULL),
  drawn = TRUE,
  standard = TRUE
) {
  draws <- curves$draws
  columns <- ordered_columns(curves)
  x <- reader[["x"]] %||% curves$x[columns[[1L]]]
  plans <- if (is.null(reader$splines)) {
    lapply(columns, reading_plan, draws = draws)
  } else {
    stats::setNames(spline_plans(draws, reader$splines, drawn), names(columns))
  }
  spans <- lapply(ranges, function(own) {
    if (is.null(own)) {
      return(matrix(c(1L, length(x)), ncol(draws), 2L, byrow = TRUE))
    }
    matrix(nearest_index(own, x), ncol = 2L)
  })
  if (!is.null(reader$statistic)) {
    span <- cbind(do.call(pmin, spans)[, 1L], do.call(pmax, spans)[, 2L])
    return(user_features(draws, reader$statistic, plans, x, span))
  }
  parts <- Map(plans, spans, reader$reach %||% 0, f = \(plan, span, reach) {
    engine_curve_features(draws, plan, x, span, reach)[, , standard]
  })
  names <- feature_names[standard]
  if (!is.null(curves$channel)) {
    names <- paste(rep(names(columns), each = length(names)), names, sep = ".")
  }
  feature_array(unlist(parts, use.names = FALSE), draws, names)
}

feature_array <- function(values, draws, names) {
  array(values, c(dim(draws)[1:2], length(names)), list(NULL, NULL, names))
}

user_features <- function(draws, statistic, plans, x, span) {
  if (!is.function(statistic)) {
    abort_argument("statistic", "a function of x and y", statistic)
  }
  tables <- lapply(plans, engine_node_curves, draws = draws)
  tick <- local_ticker("Measuring", total = ncol(draws))
  of_node <- function(node) {
    on.exit(tick())
    used <- span[[node, 1L]]:span[[node, 2L]]
    rows <- (node - 1L) * nrow(draws) + seq_len(nrow(draws))
    own <- lapply(tables, function(table) table[rows, used, drop = FALSE])
    own <- t(do.call(cbind, own))
    lapply(seq_len(ncol(own)), function(draw) {
      y <- own[, draw]
      if (!is.null(names(plans))) {
        y <- matrix(y, length(used), dimnames = list(NULL, names(plans)))
      }
      statistic(x[used], y)
    })
  }
  values <- lapply(seq_len(ncol(draws)), function(node) {
    withCallingHandlers(of_node(node), error = function(error) {
      abort(
        "argument",
        c(
          "{.arg statistic} failed on the curve of
           {.val {colnames(draws)[node] %||% node}}.",
          x = "{conditionMessage(error)}",
          i = "It is given {.arg x} and {.arg y}, and may return {.code NA}."
        )
      )
    })
  })
  values <- unlist(values, recursive = FALSE)
  table <- unlist(values, use.names = FALSE)
  if (!is.numeric(table) && !is.logical(table) || length(table) == 0L) {
    abort("argument", "{.arg statistic} must return numbers.")
  }
  names <- unique(lapply(values, rlang::names2))
  if (length(names) > 1L) {
    abort("argument", "{.arg statistic} must always return the same names.")
  }
  names <- names[[1L]]
  names[names == ""] <- paste0("value_", which(names == ""))
  names <- make.unique(names)
  feature_array(t(matrix(as.double(table), length(names))), draws, names)
}

# A prediction's means, as one draw.
as_one_draw <- function(prediction) {
  draws <- array(prediction$mean, c(1L, dim(prediction$mean)))
  list(draws = draws, x = prediction$x, channel = prediction$channel)
}
