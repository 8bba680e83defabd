# Tests of covariates that vary within taxa. Each taxon compares its own
# readings, and if the covariate has no effect its comparison is as likely to
# point one way as the other. So the reference flips each taxon's sign at random
# (Hemerik, Goeman and Finos 2020), whatever the curves are like.

# The terms of the mean that vary within taxa.
varying_terms <- function(model) {
  setdiff(labels(model$settings$fixed$terms), labels(model$covariates$terms))
}

# As test_columns(), for one of those terms.
test_varying_term <- function(fit, term, scope, n_draws) {
  problem <- fit_to_problem(fit)
  columns <- term_columns(problem$model$settings$fixed, term)
  tested <- setting_design(problem)[, columns$own, drop = FALSE]
  scores <- comparison_scores(fit, tested, columns$containing, scope)
  windows <- nested_windows(scores$x)
  count <- nrow(scores$values)
  axes <- lapply(seq_len(nrow(windows)), function(k) {
    columns <- scores$place %in% windows$first[[k]]:windows$last[[k]]
    window_axes(scores$values[, columns, drop = FALSE], scores$series[columns])
  })
  evidence <- window_evidence(windows, vapply(axes, nrow, 0L), count)
  axes <- do.call(rbind, axes) / sqrt(count)
  of_signs <- function(signs) evidence(engine_product(axes, signs), 1L)
  test_windows(
    windows,
    of_signs(matrix(scores$observed, count)),
    function(batch) of_signs(random_signs(count, batch)),
    scores$df,
    n_draws
  )
}

random_signs <- function(count, sets) {
  matrix(sample(c(-1, 1), count * sets, replace = TRUE), count)
}

# Orthonormal rows, one for every two clusters. The first are the sums of each
# `series` of the `values`, since sparse curves say little at any one knot. The
# rest are principal axes. No flip changes their order.
window_axes <- function(values, series) {
  sums <- t(rowsum(t(values), series))
  first <- column_basis(sums)
  rest <- values - first %*% crossprod(first, values)
  axes <- cbind(first, column_basis(rest, max(abs(values))))
  t(axes[, seq_len(min(ncol(axes), max(nrow(axes) %/% 2L, 1L))), drop = FALSE])
}

# The products of some `tested` columns, which have a row for each setting, with
# what the fit leaves of the readings without its `dropped` fixed columns.
# Only the settings that are `compared` count.
#   values    a row for each cluster that has a comparison, and a column for
#             each tested column and each knot in the scope
#   place     of each column among `x`, and `channel` its channel
#   series    of each column: one for each tested column in each channel
#   observed  as comparisons() has it
comparison_scores <- function(fit, tested, dropped, scope, compared = TRUE) {
  problem <- fit_to_problem(fit)
  own <- problem$settings
  sizes <- tabulate(own$of_point) * compared
  design <- comparisons(problem, tested, dropped, sizes)
  residuals <- problem$curves$y - null_points(fit, dropped, design$shared)
  points <- problem_points(problem)
  x <- problem$x[points$position]
  channel <- rep_len(as.integer(problem$curves$channel %||% 1L), length(x))
  used <- x >= scope$range[[1L]] &
    x <= scope$range[[2L]] &
    channel %in% scope$channels &
    sizes[own$of_point] > 0L
  used[problem$slips$point] <- FALSE
  knots <- held_positions(problem)
  knot <- nearest_index(x, knots)
  cells <- split(which(used), (knot + length(knots) * channel)[used])
  # Readings count by their precision, in their channel's unit.
  unit <- problem$learned$scale[channel]
  spread <- sum(problem$learned$within2, problem$learned$noise2) *
    (unit / problem$learned$unit)^2
  roots <- 1 / sqrt(spread + (problem$curves$se %||% 0)^2)
  values <- lapply(cells, function(at) {
    rows <- own$of_point[at]
    columns <- roots[at] * design$tested[rows, , drop = FALSE]
    base <- roots[at] * cbind(1, design$others[rows, , drop = FALSE])
    left <- qr.resid(qr(base), columns)
    left[abs(left) < 1e-8 * max(abs(columns))] <- 0
    sums <- rowsum(
      left * (roots * residuals)[at] / sqrt(length(at)),
      design$cluster[rows]
    )
    all <- matrix(0, max(design$cluster), ncol(sums))
    all[as.integer(rownames(sums)), ] <- sums
    all
  })
  first <- rep(vapply(cells, `[[`, 0L, 1L), each = ncol(design$tested))
  values <- do.call(cbind, values)
  seen <- colSums(values != 0) > 0L
  if (!any(seen)) {
    abort_no_comparison()
  }
  places <- sort(unique(knot[first[seen]]))
  list(
    values = values[rowSums(values != 0) > 0L, seen, drop = FALSE],
    x = knots[places],
    place = match(knot[first[seen]], places),
    channel = channel[first[seen]],
    series = paste(channel[first], seq_len(ncol(design$tested)))[seen],
    df = ncol(design$tested),
    observed = design$observed
  )
}

# The points as fitted again without the `dropped` fixed columns. An estimate of
# those would lend one taxon's chance to all the others. The points lack the
# taxa's slopes of them, and the groupings' columns that are `shared`.
null_points <- function(fit, dropped, shared) {
  problem <- fit_to_problem(fit)
  settings <- problem$model$settings
  whole <- setting_design(problem)
  own <- whole - setting_design(problem, usual = TRUE)
  kept <- !dropped & colSums(abs(own)) > 1e-9 * colSums(abs(whole))
  problem <- with_covariate_columns(problem, own[, kept, drop = FALSE])
  engine <- local_engine(problem)
  places <- setting_places(problem$model$settings)
  rows <- problem$settings$rows
  slopes <- is_tested_slope(settings$slopes, settings$fixed, dropped)[-1L]
  rows[, c(places$slopes[slopes], places$weights[shared])] <- 0
  engine_curve_at_points(engine, fit$values, rows)$mean
}

# As surrogate_ratios() gives them, for the difference between two groups of the
# same taxa. `pair` is 1 for the settings of one and -1 for those of the other.
# `shown` says at which of the `groups`' columns they were compared, and `own`
# is the largest ratio that the data give there.
flipped_ratios <- function(fit, pair, groups, count) {
  problem <- fit_to_problem(fit)
  coding <- problem$model$settings$fixed
  varying <- intersect(groups$by, setting_variables(problem$model$settings))
  holds <- uses_any(labels(coding$terms), varying)
  scope <- test_scope(problem, NULL, NULL)
  dropped <- coding$assign %in% which(holds)
  scores <- comparison_scores(fit, pair, dropped, scope, c(pair) != 0)
  knots <- held_positions(problem)
  column <- function(x, channel) {
    nearest_index(x, knots) + length(knots) * as.integer(channel)
  }
  asked <- column(groups$x, groups[["channel"]] %||% 1L)
  compared <- column(scores$x[scores$place], scores$channel)
  sums <- window_sums(scores, compared %in% asked)
  taxa <- ncol(sums)
  signs <- cbind(scores$observed, random_signs(taxa, count))
  squares <- engine_product(sums / sqrt(taxa * rowSums(sums^2)), signs)^2
  squares <- pmin(squares, 1 - 1e-9)
  ratios <- sqrt(max(taxa - 1L, 1L) * squares / (1 - squares))
  list(
    ratios = ratios[, -1L, drop = FALSE],
    own = max(0, ratios[, 1L]),
    shown = asked %in% compared
  )
}

# The sums of the `used` columns of the `scores` over each window of each
# channel, as rows. Sparse curves say little at any one knot.
window_sums <- function(scores, used) {
  sums <- lapply(split(which(used), scores$channel[used]), function(columns) {
    windows <- nested_windows(columns)
    inside <- outer(windows$from, columns, "<=") &
      outer(windows$to, columns, ">=")
    tcrossprod(inside, scores$values[, columns, drop = FALSE])
  })
  do.call(rbind, c(list(matrix(0, 0L, nrow(scores$values))), sums))
}
