# A first fit of the terms that vary within taxa, by least squares at each of a
# few positions.

# What the terms add to each reading, as `removed`. For each term with a bar,
# the leading `shapes` that its curves have `shown` at those `x`, and the
# `least` that its standard deviation may be there. confounding() defines its
# `odds`.
rough_terms <- function(problem) {
  table <- setting_table(problem)
  fits <- term_fits(problem)
  parts <- rep(list(0), length(fits))
  left <- table$values
  for (k in rep(seq_along(fits), 5L)) {
    left <- left + parts[[k]]
    parts[[k]] <- fits[[k]](left)
    left <- left - parts[[k]]
  }
  added <- sweep(table$values - left - parts[[1L]], 2L, table$unit, "*")
  own <- problem$settings
  at <- function(column) added[cbind(own$of_point, column)]
  lower <- floor(table$place)
  told <- confounding(problem, table$values - parts[[2L]])
  list(
    removed = at(lower) +
      (table$place - lower) * (at(ceiling(table$place)) - at(lower)),
    shown = list(
      x = table$x,
      shapes = Map(shown_shapes, parts[-1:-2], told$count, list(table$unit)),
      least = outer(table$unit, sqrt(told$least)),
      odds = told$odds
    )
  )
}

# One shape for every five of a term's `count` curves, and at most two. More
# would describe those curves, and not the next. Fewer curves show a constant.
shown_shapes <- function(part, count, unit) {
  axes <- eigen(crossprod(part) / nrow(part), symmetric = TRUE)
  sizes <- sqrt(abs(axes$values))
  kept <- seq_len(min(count %/% 5, 2L, ncol(part)))
  if (length(kept) == 0L) {
    return(matrix(unit * sqrt(mean(sizes^2))))
  }
  unit * sweep(axes$vectors[, kept, drop = FALSE], 2L, sizes[kept], "*")
}

# The settings' departures from the mean curve.
#   values  a row for each setting, and a column for each of `x` in each
#           channel, in that column's `unit`. Where a setting has no reading it
#           has its average.
#   place   of each point among the columns, between two of them
setting_table <- function(problem) {
  curves <- problem$curves
  setting <- problem$settings$of_point
  channels <- channel_count(problem)
  position <- problem_points(problem)$position
  bins <- function(count) {
    count <- min(count, length(problem$x))
    ceiling(count * position / length(problem$x))
  }
  bin <- bins(min(ceiling(2 * length(setting) / max(setting) / channels), 128))
  count <- max(bin)
  fine <- channel_columns(curves, bins(max(count, 32)), max(count, 32))
  y <- replace(curves$y, problem$slips$point, problem$slips$y)
  y <- y - group_means(y, fine)[fine]
  channel <- channel_columns(curves, rep(1L, length(y)), 1L)
  unit <- sqrt(group_means(y^2, channel)) + 1e-100
  in_cells <- function(column, width) {
    cells <- setting + max(setting) * (column - 1)
    matrix(
      group_means(y / unit[channel], cells, max(setting) * width),
      ncol = width
    )
  }
  values <- in_cells(channel_columns(curves, bin, count), count * channels)
  usual <- in_cells(channel, channels)[, rep(seq_len(channels), each = count)]
  values[is.na(values)] <- usual[is.na(values)]
  x <- group_means(problem$x[position], bin)
  place <- if (count > 1L) {
    stats::approx(x, seq_len(count), problem$x, rule = 2L)$y[position]
  } else {
    bin
  }
  list(
    values = replace(values, is.na(values), 0),
    x = x,
    unit = rep(unit, each = count),
    place = channel_columns(curves, place, count)
  )
}

# The mean in each of the groups 1 to `count`, or NaN.
group_means <- function(values, group, count = max(group)) {
  sizes <- tabulate(group, count)
  replace(double(count), sizes > 0L, rowsum(values, group)) / sizes
}

# Functions that fit a term to a matrix with a row for each setting: the taxa,
# the covariates, each slope and each grouping. A level is shrunk by one
# setting.
term_fits <- function(problem) {
  own <- problem$settings
  places <- setting_places(problem$model$settings)
  shrunk <- function(level, weights = rep(1, length(level))) {
    level_fit(level, weights, prior = 1)
  }
  covariates <- qr(own$rows[, places$covariates, drop = FALSE])
  taxon <- problem$curves$taxon[own$first]
  c(
    shrunk(taxon),
    function(left) left - qr.resid(covariates, left),
    lapply(places$slopes, function(k) shrunk(taxon, own$rows[, k])),
    Map(places$levels, places$weights, f = function(level, weight) {
      shrunk(own$rows[, level], own$rows[, weight])
    })
  )
}

# A function that regresses columns on the `weights`, within each `level`. A
# `prior` shrinks the slopes.
level_fit <- function(level, weights, prior = 1e-100) {
  level <- match(level, sort(unique(level)))
  squares <- c(rowsum(weights^2, level)) + prior
  function(left) {
    weights * (rowsum(weights * left, level) / squares)[level, , drop = FALSE]
  }
}
