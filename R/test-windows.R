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
window_scan <- function(fit, scope, tested) {
  problem <- fit_to_problem(fit)
  table <- knot_table(fit)
  nuggets <- table_nuggets(table, fit$values)
  noise <- taxon_noise(table, by_width(table$values, table), problem)
  table <- scoped_table(table, scope, tested, problem$design)
  contrasts_of <- function(columns) {
    engine_contrasts(problem, fit$values, columns, nuggets)
  }
  contrasts <- contrasts_of(table$values)
  free <- nrow(contrasts) - ncol(problem$design)
  windows <- nested_windows(table$x)
  noise <- sum(contrasts_of(white_noise(noise))^2) / table$widths
  modes <- lapply(seq_len(nrow(windows)), function(k) {
    columns <- which(table$place %in% windows$first[[k]]:windows$last[[k]])
    map <- whitened_modes(contrasts, table$root, columns, max(free %/% 2L, 1L))
    clear_modes(map, noise)
  })
  maps <- do.call(rbind, modes)
  in_windows <- window_evidence(windows, vapply(modes, nrow, 0L), free)
  evidence <- function(columns, count) {
    columns <- orthonormal_sets(contrasts_of(columns), count)
    along <- engine_product(maps, engine_product(t(contrasts), columns))
    in_windows(along, count)
  }
  list(windows = windows, evidence = evidence)
}

# A function of sets of `count` unit vectors in `free` dimensions, given by
# their parts `along` each window's modes. The windows have these `sizes` of
# modes. It gives the evidence in each window (rows) of each set.
window_evidence <- function(windows, sizes, free) {
  window <- rep(seq_along(sizes), sizes)
  rank <- sequence(sizes)
  tried <- which(log2(rank) %% 1 == 0 | !duplicated(window, fromLast = TRUE))
  sums <- outer(window[tried], window, "==") * outer(rank[tried], rank, ">=")
  window <- window[tried]
  rank <- rank[tried]
  # Each width has an equal share of the error rate, as has each k within it.
  width <- (windows$last - windows$first)[window]
  penalty <- log(stats::ave(width, width, FUN = length))
  function(along, count) {
    set <- (seq_len(ncol(along)) - 1L) %/% count
    trace <- engine_product(sums, t(rowsum(t(along^2), set)))
    scores <- pillai_surprise(trace, rank, count, free) - penalty
    best <- matrix(-Inf, nrow(windows), ncol(scores))
    for (k in unique(rank)) {
      rows <- window[rank == k]
      best[rows, ] <- pmax(best[rows, ], scores[rank == k, ])
    }
    best
  }
}

# Columns of noise whose squares add up to about these variances, and which are
# the same at every call.
white_noise <- function(variances, count = 128L) {
  withr::local_seed(
    1L,
    .rng_kind = "Mersenne-Twister",
    .rng_normal_kind = "Inversion"
  )
  sds <- sqrt(variances / count)
  matrix(stats::rnorm(count * length(variances)), ncol = count) * sds
}

# Noise is not inherited, and some taxa have more. So a mode that is largely
# noise varies more along some covariates than along their surrogates.
most_mode_noise <- 0.25

# The first row of `map`, and any others with no more than that share of noise.
# `noise` is its sum of squares in the contrasts of each column.
clear_modes <- function(map, noise) {
  shares <- drop(map^2 %*% noise)
  map[shares <= most_mode_noise | seq_along(shares) == 1L, , drop = FALSE]
}

# The columns of a knot_table() that are in the scope, and where the taxa that
# were measured can show the `tested` columns of the design. Each has its
# `place` among `x`.
scoped_table <- function(table, scope, tested, base) {
  knots <- table$x
  inside <- which(knots >= scope$range[[1L]] & knots <= scope$range[[2L]])
  if (length(inside) == 0L) {
    inside <- which.min(abs(knots - mean(scope$range)))
  }
  columns <- c(outer(inside, length(knots) * (scope$channels - 1L), "+"))
  columns <- columns[overlaps(
    table$known[, columns, drop = FALSE],
    tested,
    base
  )]
  if (length(columns) == 0L) {
    abort(
      "design",
      c(
        "An effect cannot be tested, since it decides where curves were
         measured.",
        i = "A test needs some x at which taxa of every group have readings."
      )
    )
  }
  knot <- (columns - 1L) %% length(knots) + 1L
  list(
    values = table$values[, columns, drop = FALSE],
    x = knots[sort(unique(knot))],
    place = match(knot, sort(unique(knot))),
    widths = table$widths[columns],
    root = table$root[columns, , drop = FALSE]
  )
}

# For each column of `known`, whether its taxa have a quarter of the spread in
# the `tested` columns, beside the `base`, that as many taxa have on average.
overlaps <- function(known, tested, base) {
  apply(known, 2L, function(rows) {
    if (all(rows) || !any(rows)) {
      return(any(rows))
    }
    left <- qr.resid(qr(base[rows, , drop = FALSE]), tested[rows, ])
    sum(left^2) >= 0.25 * mean(rows) * sum(tested^2)
  })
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
