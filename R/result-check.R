#' Check a fit against curves simulated from it
#'
#' If the model is right, curves that are simulated from it should be as smooth
#' as the measured ones. `pgp_check()` makes the two checks of Kerr (2012),
#' section 2.3. `plot(check, "curves")` sets simulated curves beside measured
#' ones, for you to judge by eye. `plot(check)` compares their autocovariance.
#'
#' The autocovariance at a lag says how alike two points of one curve are when
#' they lie that many places apart. It is the mean of their product, after the
#' average curve is subtracted (unless the model's mean is zero). The fitted
#' value is its average over the simulations, and the envelope holds 95% of them
#' at each lag.
#'
#' The printed result counts the lags at which the data leave the envelope.
#' Neighbouring lags tend to leave it together, so rely on the p-value instead.
#' That is the share of the simulated data sets that stray as far as the data
#' do, each at its worst lag. A small p-value means that the model misses
#' something: see [troubleshooting]. The test is conservative, since the model
#' was fitted to the same data.
#'
#' The default model thins curves of 200 points or more to about 100. Readings
#' that the fit set aside are left out.
#'
#' @param fit A `pgp_fit`, or another [pgp_result].
#' @param nsim A whole number: how many data sets to simulate.
#' @param level A number between 0 and 1: the envelope's probability.
#' @param x A `pgp_check`.
#' @param type A string: `"autocovariance"`, or `"curves"` for up to six taxa,
#'   measured beside simulated.
#' @param ... Unused.
#' @return `pgp_check()`: a list of class `pgp_check`, with the `observed`
#'   curves, one `simulated` set, the `p_value`, and `autocovariance`, a data
#'   frame of `distance`, `observed`, `fitted`, `lower` and `upper`. `plot()`: a
#'   ggplot.
#' @examples
#' tree <- lineage(1:4)
#' rough <- pgp_model(kernel_matern(1, 8), process_ou(3))
#' curves <- pgp_simulate(tree, 1:40, rough, nodes = "all")
#' check <- pgp_check(pgp_fit(curves, tree, kerr_model()))
#' check
#' plot(check)
#' @export
pgp_check <- function(fit, nsim = 200, level = 0.95) {
  fit <- with_fewer_points(opened(fit))
  reference <- if (is_mixture(fit)) members(fit)$reference else fit
  problem <- member_problem(reference)
  nsim <- check_count(nsim)
  tails <- interval_tails(level)
  centre <- mean_at_points(reference)
  if (has_link(reference[["family"]])) {
    centre <- inverse_link(reference$family, centre)
  }
  curves <- per_trial(reference$curves)
  discounted <- problem$slips$point
  lagged <- autocovariance(curves, centre, discounted, ncol(problem$design) > 0)
  batches <- lengths(in_batches(seq_len(nsim), 5e6 %/% nobs(fit)))
  tick <- local_ticker("Simulating", total = length(batches))
  simulated <- NULL
  for (count in batches) {
    sets <- lapply(stats::simulate(fit, count), per_trial)
    simulated <- cbind(simulated, vapply(sets, lagged$of, lagged$distance))
    tick()
  }
  envelope <- apply(
    simulated,
    1L,
    stats::quantile,
    tails,
    names = FALSE,
    type = 6L
  )
  observed <- lagged$of(curves)
  structure(
    list(
      p_value = straying_share(cbind(observed, simulated)),
      observed = curves,
      simulated = sets[[1L]],
      level = level,
      autocovariance = data.frame(
        distance = lagged$distance,
        observed = observed,
        fitted = rowMeans(simulated),
        lower = envelope[1L, ],
        upper = envelope[2L, ]
      )
    ),
    class = "pgp_check"
  )
}

# The share of the columns that stray as far as the first does, each at its
# worst row, in that row's standard deviations.
straying_share <- function(values) {
  away <- abs(scale(t(values)))
  worst <- apply(replace(away, is.na(away), 0), 1L, max)
  mean(worst >= worst[[1L]])
}

# The mean `distance` at up to 25 lags, and a function that gives the
# autocovariance `of` curves laid out as these are. The `discounted` points
# count as no departure. `averaged` takes departures about their average.
autocovariance <- function(curves, centre, discounted, averaged) {
  x <- curves$x[curves$column]
  curve <- channel_curves(curves)
  sorted <- order(curve, x)
  longest <- max(tabulate(curve))
  if (longest < 2L) {
    abort("design", "An autocovariance needs curves of two or more points.")
  }
  pairs <- lapply(evenly(ceiling(longest / 3) + 1L, 25L) - 1L, function(lag) {
    first <- seq_len(length(x) - lag)
    first <- first[curve[sorted[first]] == curve[sorted[first + lag]]]
    list(from = sorted[first], to = sorted[first + lag])
  })
  # Where few curves share a position, their average is taken over a bin of x.
  grid <- measured_positions(curves)
  shared <- length(x) >= 2L * length(grid)
  bin <- if (shared) match(x, grid) else as.integer(factor(cut(x, 20L)))
  list(
    distance = vapply(
      pairs,
      function(pair) mean(x[pair$to] - x[pair$from]),
      0
    ),
    of = function(curves) {
      y <- replace(curves$y - centre, discounted, 0)
      if (averaged) {
        y <- y - (rowsum(y, bin) / tabulate(bin))[bin]
      }
      vapply(
        pairs,
        function(pair) crossprod(y[pair$from], y[pair$to]) / length(pair$to),
        0
      )
    }
  )
}

#' @export
print.pgp_check <- function(x, ...) {
  table <- x$autocovariance
  writeLines(sprintf(
    "The autocovariance is outside its %g%% envelope at %d of %d lags.",
    100 * x$level,
    sum(table$observed < table$lower | table$observed > table$upper),
    nrow(table)
  ))
  writeLines(sprintf(
    "Over all lags p = %s: %s.",
    format_number(x$p_value, 2L),
    if (x$p_value < 1 - x$level) {
      "the model misses something. See ?troubleshooting"
    } else {
      "no clear sign of misfit"
    }
  ))
  invisible(x)
}
