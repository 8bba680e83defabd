#' Draw plausible curves, to get an interval for any feature
#'
#' Where was the ancestor's peak? A band cannot say, since it describes each x
#' separately. `pgp_draws()` samples whole curves that the nodes might have had,
#' given the data. `summary()` then measures the feature on each of those
#' curves, and gives its median and interval.
#'
#' The nodes are drawn together, so `summary()` can also compare them: did the
#' peak move between two ancestors, and by how much? Give it `compare = TRUE`.
#' The results of [pgp_groups()] and [pgp_effects()] can be drawn in the same
#' way. To analyse a feature over all the species, as a trait, use
#' [pgp_features()].
#'
#' At each x the draws have the mean and the standard deviation that
#' [predict()][predict.pgp_fit] reports. The default summary places a peak
#' between the positions that were drawn, by a parabola through the highest and
#' its two neighbours. A function of your own sees only those positions, so give
#' a finer `x` if those of the data are coarse.
#'
#' @inheritParams predict.pgp_fit
#' @param nodes The nodes, as in [predict.pgp_fit()], or `NULL` for the root.
#' @param n_draws A whole number: how many draws.
#' @param fit A `pgp_fit` or another [pgp_result], or the result of
#'   [pgp_groups()] or [pgp_effects()].
#' @param object A `pgp_draws`.
#' @param statistic A function of `x` and one curve `y`, with x increasing, that
#'   returns a named numeric vector. `NULL` gives the position and the height of
#'   the highest point, and the area under the curve by the trapezoid rule. With
#'   channels, `y` is a matrix with a column for each.
#' @param level A number between 0 and 1: the probability of the intervals.
#' @param compare `TRUE` or `FALSE`: whether to add the difference between each
#'   pair of curves. `NULL` is `TRUE` for groups only.
#' @param ... Unused.
#' @return `pgp_draws()` returns a list of class `pgp_draws`, with `draws`, an
#'   array of draw by node by position, and `node`, `label` and `x` as in a
#'   prediction.
#'
#'   `summary()` returns a data frame with a row for each node and statistic,
#'   and the columns `node`, `label`, `statistic`, `median`, `lower` and
#'   `upper`. A group, an effect and a difference have a `label` and no `node`.
#' @examples
#' tree <- ape::rcoal(20)
#' x <- seq(0, 1, by = 0.04)
#' truth <- pgp_model(kernel_matern(0.3, 0.3), process_ou(1), noise = 0.05)
#' fit <- pgp_fit(pgp_simulate(tree, x, truth, mean = 2 * sin(pi * x)), tree)
#'
#' draws <- pgp_draws(fit, nodes = list(c("t1", "t2")))
#' summary(draws)
#' summary(draws, function(x, y) c(width = diff(range(x[y > max(y) / 2]))))
#' @export
pgp_draws <- function(fit, ...) {
  UseMethod("pgp_draws")
}

#' @export
pgp_draws.default <- function(fit, ...) {
  abort_argument("fit", "made by pgp_fit()", fit)
}

#' @rdname pgp_draws
#' @rawNamespace S3method(pgp_draws,pgp_components,pgp_draws.pgp_fit)
#' @export
pgp_draws.pgp_fit <- function(
  fit,
  nodes = NULL,
  x = NULL,
  type = c("curve", "heritable", "observation"),
  n_draws = 1000,
  parameter_uncertainty = TRUE,
  newdata = NULL,
  scale = c("response", "link"),
  derivative = 0,
  ...
) {
  check_dots_empty(...)
  scale <- check_scale(scale)
  if (needs_whole_curves(fit, x, scale, derivative)) {
    return(draw_from_whole(as.list(environment())))
  }
  n_draws <- check_count(n_draws)
  if (asks_typical(fit, nodes, newdata)) {
    return(draw_typical(
      fit,
      newdata,
      n_draws,
      parameter_uncertainty,
      NULL,
      x = x,
      type = type,
      scale = scale
    ))
  }
  nodes <- nodes %||% root_node(member_problem(fit)$phylo)
  request <- local_request(fit, nodes, x, type, parameter_uncertainty, newdata)
  named_drawer(request, fit, scale)(n_draws)
}

# A function of a count, which gives so many more of the request's draws as a
# pgp_draws. Those that are `quick` are only to be summarised: half of them are
# mirror images of the rest.
named_drawer <- function(request, fit, scale, quick = FALSE) {
  draw <- request_drawer(request, quick)
  names <- band_names(request$problem, request$distinct, request$x)
  shaped <- scale == "response" && request$type != "observation"
  shape <- if (shaped) result_shape(fit)
  sd <- if (!is.null(shape)) {
    request_bands(request, 0.5)$sd[request$rows %||% TRUE, , drop = FALSE]
  }
  function(count) {
    draws <- draw(count)
    dimnames(draws) <- c(list(NULL), names)
    result <- shaped_draws(new_draws(draws, request), shape, sd)
    draws_on_scale(result, family_of(fit), scale, request$type)
  }
}

# `draws` has a column for each distinct node of the request.
new_draws <- function(draws, request) {
  if (!is.null(request$rows)) {
    draws <- draws[, request$rows, , drop = FALSE]
  }
  structure(
    c(
      list(
        draws = draws,
        node = request$nodes,
        label = node_labels(request$problem$phylo)[request$nodes],
        period = request$problem$model$kernel$period
      ),
      result_columns(request$problem, request$x)
    ),
    class = "pgp_draws"
  )
}

# A function of a count, which gives joint draws: an array of draw, distinct
# node and position.
request_drawer <- function(request, quick) {
  UseMethod("request_drawer")
}

# They are drawn at the estimates. Scaling them to the bands' sd gives the draws
# whatever the bands include.
#' @export
request_drawer.fit_request <- function(request, quick) {
  bands <- request_bands(request, level = 0.5)
  draw <- error_drawer(request, request$distinct, TRUE, quick)
  function(count) {
    own <- draw(if (quick) ceiling(count / 2) else count)
    engine_moved_draws(own$errors, per_sd(own$sd) * bands$sd, bands$mean, count)
  }
}

# Draws for some `nodes`, as errors in their standard deviations. If not
# `joint`, each node's are right alone.
standard_draws <- function(request, nodes, count, joint = FALSE) {
  UseMethod("standard_draws")
}

#' @export
standard_draws.fit_request <- function(request, nodes, count, joint = FALSE) {
  own <- error_drawer(request, nodes, joint)(count)
  in_sds(own$errors, own$sd)
}

# A function of a count, which gives `errors` at the estimates, and their `sd`.
error_drawer <- function(request, nodes, joint, quick = FALSE) {
  engine <- request$engine
  at <- exactly(request$values)
  sd <- engine_predict(engine, at, nodes, request$x, request$type)$sd
  function(count) {
    errors <- engine_draw_errors(
      engine,
      request$values,
      nodes,
      request$x,
      request$type,
      count,
      joint,
      quick
    )
    widen_errors(errors, sd, request, nodes, joint)
  }
}

# A point that is known exactly has only rounding for its error, which shows
# against the largest sd.
per_sd <- function(sd) {
  (sd > 1e-6 * max(sd)) / (sd + 1e-300)
}

in_sds <- function(errors, sd) {
  engine_moved_draws(errors, per_sd(sd), 0 * sd)
}

# The pointwise `bands` of a request, as the kind of `band` that was asked for.
with_band <- function(bands, band, request, level, draw = standard_draws) {
  if (band == "pointwise") {
    return(bands)
  }
  new_bands(bands$mean, bands$sd, simultaneous_quantiles(draw, request, level))
}

# For each distinct node, the number of standard deviations that holds its whole
# curve with probability `level`. It lies between the pointwise number and
# Bonferroni's. `draw` is as standard_draws().
simultaneous_quantiles <- function(draw, request, level, count = 1000L) {
  request <- coarse_request(request)
  nodes <- request$distinct
  columns <- length(request$x) * channel_count(request$problem)
  cells <- count * drawn_positions(request$problem, request$x)
  # A dense draw costs the cube of the batch. Otherwise each batch costs a pass
  # over the tree, so it grows with the tree.
  room <- if (identical(request$problem$route, "dense")) {
    5e5
  } else {
    clamp(4 * node_count(request$problem$phylo) * (cells / count), 2e6, 5e7)
  }
  batches <- in_batches(nodes, room %/% cells)
  tick <- local_ticker("Drawing", total = length(batches))
  quantiles <- lapply(batches, function(batch) {
    errors <- abs(draw(request, batch, count))
    dim(errors) <- c(count * length(batch), columns)
    worst <- errors[cbind(seq_len(nrow(errors)), max.col(errors, "first"))]
    tick()
    apply(
      matrix(worst, count),
      2L,
      stats::quantile,
      level,
      names = FALSE,
      type = 6L
    )
  })
  limits <- stats::qnorm((1 - level) / 2 / c(1, columns), lower.tail = FALSE)
  if (count * (1 - level) < 1) {
    return(limits[2L])
  }
  clamp(unlist(quantiles, use.names = FALSE), limits[1L], limits[2L])
}

#' @rdname pgp_draws
#' @export
summary.pgp_draws <- function(
  object,
  statistic = NULL,
  level = 0.95,
  compare = NULL,
  ...
) {
  check_dots_empty(...)
  check_level(level)
  compare <- check_flag(compare %||% isTRUE(object[["compare"]]), "compare")
  features <- draw_features(object, statistic)
  node <- object$node
  label <- object$label
  if (compare) {
    pairs <- each_pair(ifelse(is.na(label), paste("node", node), label))
    features <- c(
      features,
      apply(pairs, 1L, simplify = FALSE, function(pair) {
        features[[match(1, pair)]] - features[[match(-1, pair)]]
      })
    )
    node <- c(node, rep(NA, nrow(pairs)))
    label <- c(label, rownames(pairs))
  }
  tables <- lapply(seq_along(features), function(row) {
    values <- features[[row]]
    data.frame(
      node = node[row],
      label = label[row],
      statistic = colnames(values),
      column_intervals(values, level),
      row.names = NULL
    )
  })
  do.call(rbind, tables)
}

# More would give hundreds of pairs.
most_compared <- 20L

# A row for each pair of the names, which takes the earlier from the later.
each_pair <- function(names) {
  if (!length(names) %in% 2:most_compared) {
    abort(
      "argument",
      "Comparing needs 2 to {most_compared} curves, not {length(names)}."
    )
  }
  unit <- diag(length(names))
  pairs <- utils::combn(length(names), 2L)
  structure(
    unit[pairs[2L, ], , drop = FALSE] - unit[pairs[1L, ], , drop = FALSE],
    dimnames = list(paste(names[pairs[2L, ]], "-", names[pairs[1L, ]]), NULL)
  )
}

# For each curve, the matrix of its statistics with a row for each draw.
draw_features <- function(object, statistic) {
  values <- curve_features(object, list(statistic = statistic), standard = 1:3)
  if (anyNA(values)) {
    abort("argument", "{.arg statistic} must return numbers, none of them NA.")
  }
  lapply(seq_along(object$node), function(row) {
    matrix(values[, row, ], nrow(values), dimnames = dimnames(values)[-2L])
  })
}

# `of_draws(draws)` for batches of joint draws, as a list. A single fit is asked
# once, and so can give batches that are small enough for the processor's cache.
map_draws <- function(fit, nodes, x, n_draws, of_draws, most = Inf) {
  cells <- as.double(length(nodes)) *
    length(x) *
    channel_count(list(curves = result_curves(fit)))
  size <- 1e7 %/% cells
  draw <- function(count) pgp_draws(fit, nodes, x, n_draws = count)
  if (inherits(fit, "pgp_fit") && !needs_whole_curves(fit, x, "response")) {
    request <- local_request(fit, nodes, x, "curve", TRUE)
    draw <- named_drawer(request, fit, "response", quick = TRUE)
    size <- min(size, 2 * max(1e6 %/% cells, 16))
  }
  counts <- lengths(in_batches(seq_len(n_draws), min(size, most)))
  tick <- local_ticker("Drawing", total = length(counts))
  lapply(counts, function(count) {
    on.exit(tick())
    of_draws(draw(count))
  })
}

#' @export
print.pgp_draws <- function(x, ...) {
  writeLines(sprintf(
    "%s of %s at %s. Use summary() for intervals, or $draws.",
    count_of(nrow(x$draws), "joint draw"),
    count_of(length(x$node), if (anyNA(x$node)) "curve" else "node"),
    count_positions(x)
  ))
  writeLines(sprintf("They are on the %s.", scale_label(x)))
  writeLines(describe_slopes(x))
  invisible(x)
}
