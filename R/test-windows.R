# The statistic of pgp_test_effects(). A window is a run of knots, and is tested
# on its own columns alone, so an effect elsewhere does not show in it. There
# the curves' contrasts are turned to the leading modes of the learned
# covariance, and whitened. A covariate's Pillai trace on the first k of them
# has a known distribution, which puts all windows and all k on one scale.

# The `range` of x and the `channels` that are tested, by number.
test_scope <- function(problem, x, channel) {
  range <- if (is.null(x)) c(-Inf, Inf) else x
  if (!is.numeric(range) || length(range) != 2L || anyNA(range)) {
    abort_argument("x", "two numbers, the ends of a range", x)
  }
  # An end that was meant to be a position may miss it by rounding.
  range <- sort(range) + c(-1e-10, 1e-10) * max(abs(problem$x))
  if (!any(problem$x >= range[[1L]] & problem$x <= range[[2L]])) {
    abort("argument", "No curve was measured in the range {.arg x}.")
  }
  list(range = range, channels = tested_channels(problem, channel))
}

tested_channels <- function(problem, channel) {
  held <- channel_names(problem)
  if (is.null(channel)) {
    return(seq_len(channel_count(problem)))
  }
  if (is.null(held)) {
    abort("argument", "{.arg channel} is given, but the curves have none.")
  }
  which(held %in% check_among(channel, held))
}

# The `windows` of a fit under the null hypothesis, and a function that gives
# the `evidence` in each (rows) of each set of `count` columns of a matrix.
window_scan <- function(fit, scope) {
  problem <- fit_to_problem(fit)
  table <- tested_table(problem, fit$values, scope)
  contrasts_of <- function(columns) {
    engine_contrasts(problem, fit$values, columns, table$nuggets)
  }
  contrasts <- contrasts_of(table$values)
  free <- nrow(contrasts) - ncol(problem$design)
  windows <- nested_windows(table$x)
  modes <- lapply(seq_len(nrow(windows)), function(k) {
    columns <- which(table$place %in% windows$first[[k]]:windows$last[[k]])
    whitened_modes(contrasts, table$root, columns, max(free %/% 2L, 1L))
  })
  maps <- do.call(rbind, modes)
  window <- rep(seq_along(modes), vapply(modes, nrow, 0L))
  rank <- sequence(tabulate(window, length(modes)))
  tried <- which(log2(rank) %% 1 == 0 | !duplicated(window, fromLast = TRUE))
  sums <- outer(window[tried], window, "==") * outer(rank[tried], rank, ">=")
  window <- window[tried]
  rank <- rank[tried]
  # Each width has an equal share of the error rate, as has each k within it.
  width <- (windows$last - windows$first)[window]
  penalty <- log(stats::ave(width, width, FUN = length))
  evidence <- function(columns, count) {
    columns <- orthonormal_sets(contrasts_of(columns), count)
    along <- engine_product(maps, engine_product(t(contrasts), columns))
    set <- (seq_len(ncol(columns)) - 1L) %/% count
    trace <- engine_product(sums, t(rowsum(t(along^2), set)))
    scores <- pillai_surprise(trace, rank, count, free) - penalty
    best <- matrix(-Inf, nrow(windows), ncol(scores))
    for (k in unique(rank)) {
      rows <- window[rank == k]
      best[rows, ] <- pmax(best[rows, ], scores[rank == k, ])
    }
    best
  }
  list(windows = windows, evidence = evidence)
}

# The completed curves in the scope, as `values` with a row for each taxon. Each
# column has its `place` among `x`, and a row in the `root` of their covariance.
# `nuggets` is the variance of each taxon that is not inherited.
tested_table <- function(problem, values, scope) {
  learned <- problem$learned
  values <- as.list(engine_values(values))
  if (is.null(learned)) {
    table <- single_position_table(problem)
    knots <- problem$x
    root <- diag(ncol(table))
    errors <- values$noise^2 + values$within^2
  } else {
    knots <- learned$knots
    table <- engine_completed_curves(problem, knots)
    table <- table / rep(learned$scale, each = nrow(table) * length(knots))
    root <- learned_root(learned)
    errors <- pmin(learned$errors, learned$unit^2) %*%
      proportions(learned$weights)
  }
  inside <- which(knots >= scope$range[[1L]] & knots <= scope$range[[2L]])
  if (length(inside) == 0L) {
    inside <- which.min(abs(knots - mean(scope$range)))
  }
  columns <- c(outer(inside, length(knots) * (scope$channels - 1L), "+"))
  list(
    values = table[, columns, drop = FALSE],
    x = knots[inside],
    place = rep_len(seq_along(inside), length(columns)),
    root = root[columns, , drop = FALSE],
    nuggets = rep_len(values$specific^2 + errors, nrow(table))
  )
}

# One position has no covariance along x, and no gaps.
single_position_table <- function(problem) {
  table <- curves_matrix(problem$curves)[problem$measured, , drop = FALSE]
  table[, colSums(is.na(table)) == 0L, drop = FALSE]
}

# All of `x`, its halves, their halves and so on to a 32nd, with as many again
# that straddle their joins. `first` and `last` are places in `x`.
nested_windows <- function(x) {
  count <- length(x)
  widths <- unique(ceiling(count / 2^(0:5)))
  first <- lapply(widths, function(width) {
    evenly(count - width + 1, ceiling(2 * count / width) - 1)
  })
  last <- unlist(first) + rep(widths, lengths(first)) - 1
  first <- unlist(first)
  data.frame(first, last, from = x[first], to = x[last])
}

# A row for each of at `most` so many modes of these `columns`, the largest
# first. The contrasts times its transpose are orthonormal.
whitened_modes <- function(contrasts, root, columns, most) {
  axes <- engine_principal_axes(
    t(root[columns, , drop = FALSE]),
    min(most, length(columns))
  )$axes
  factored <- qr(engine_product(contrasts[, columns, drop = FALSE], axes))
  kept <- seq_len(factored$rank)
  map <- matrix(0, length(kept), ncol(contrasts))
  if (length(kept) > 0L) {
    map[, columns] <- backsolve(
      qr.R(factored)[kept, kept, drop = FALSE],
      t(axes[, factored$pivot[kept], drop = FALSE]),
      transpose = TRUE
    )
  }
  map
}

# Gram-Schmidt within each run of `count` columns, in all runs at once. A column
# that adds nothing to those before it becomes zero.
orthonormal_sets <- function(columns, count) {
  starts <- seq(0L, ncol(columns) - 1L, by = count)
  scaled <- function(part, by) part * rep(by, each = nrow(part))
  least <- 1e-16 * mean(colSums(columns^2))
  for (k in seq_len(count)) {
    own <- columns[, starts + k, drop = FALSE]
    for (j in seq_len(k - 1L)) {
      before <- columns[, starts + j, drop = FALSE]
      own <- own - scaled(before, colSums(own * before))
    }
    squares <- colSums(own^2)
    squares[squares <= least] <- Inf
    columns[, starts + k] <- scaled(own, squares^-0.5)
  }
  columns
}

# Minus the log of the p-value of Pillai's trace, by its usual beta
# approximation, for `modes` responses, `count` predictors and `free` contrasts.
pillai_surprise <- function(trace, modes, count, free) {
  most <- pmin(modes, count)
  -stats::pbeta(
    pmin(trace / most, 1 - 1e-12),
    modes * count / 2,
    (most * free - modes * count) / 2,
    lower.tail = FALSE,
    log.p = TRUE
  )
}
