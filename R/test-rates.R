# The test of a regime's ratio, and so its interval: see vignette("methods").
# A trace is the `p_value` at each of some `log_ratio`s.

# A trace for each of a fit's ratios that was estimated, by name.
ratio_traces <- function(fit) {
  history <- fit_to_problem(fit)$model$regimes$rate
  free <- which(names(history$ratios) %in% fit$estimated)
  if (length(free) == 0L) {
    return(list())
  }
  shares <- branch_shares(history)
  # The sizes are found only once, so their gaps can be drawn more often.
  curves <- tested_curves(single_rate_fit(fit), 16L)
  sizes <- engine_contrast_sizes(curves)
  exposures <- engine_exposures(curves, sizes, shares)
  # A surrogate's history is made from the same nodes, and in the same way, as
  # the one that it is compared with.
  nodes <- history[["known"]] %||% seq_len(nrow(shares))
  given <- if (is.null(history[["known"]])) shares else history$weights
  given <- given[nodes, , drop = FALSE]
  own <- engine_exposures(curves, sizes, given, nodes)
  tests <- lapply(free, function(k) {
    ratio_test(sizes, exposures, own[, k], history$ratios, k)
  })
  ranks <- engine_surrogates(fit$problem$phylo, nodes, given)
  sorted <- apply(given[, free, drop = FALSE], 2L, sort)
  probes <- lapply(tests, `[[`, "probes")
  size <- max(1e5 %/% nrow(shares), 24L)
  batches <- lengths(in_batches(seq_len(interval_draws), size))
  tick <- local_ticker("Testing", total = length(batches))
  reached <- sum_of_lists(lapply(batches, function(count) {
    on.exit(tick())
    drawn <- engine_probe_exposures(
      curves,
      sizes,
      sorted,
      nodes,
      ranks(count),
      probes
    )
    Map(function(test, own) test$reached(own), tests, drawn)
  }))
  traces <- Map(
    function(test, count) {
      list(log_ratio = test$grid, p_value = (count + 1) / (interval_draws + 1))
    },
    tests,
    reached
  )
  stats::setNames(traces, names(history$ratios)[free])
}

# The curves are read by a fit that knows nothing of the regimes, so that its
# gaps and its noise favour them no more than their surrogates.
single_rate_fit <- function(fit) {
  problem <- fit_to_problem(fit)
  model <- problem$model
  model$regimes$rate <- NULL
  model[c("rate", "ratios")] <- list(NULL)
  null_fit(fit, under_default(with_model(problem, model)))
}

# The test of regime `k` at a `grid` of log ratios, with the other `ratios`
# held. At each, `reached` counts the surrogates that go with the contrasts'
# `sizes` as closely as the regime's `own` exposure does. It takes what
# engine_probe_exposures() gives for the `probes`.
ratio_test <- function(sizes, exposures, own, ratios, k) {
  used <- sizes$shown > 0
  log_sizes <- ifelse(used, log(sizes$size), 0)
  others <- qr(cbind(
    used,
    sizes$shown,
    sizes$shown * sizes$height,
    rowSums(exposures),
    exposures[, -c(1L, k)]
  ))
  basis <- qr.Q(others)[, seq_len(others$rank), drop = FALSE]
  beside <- function(columns) {
    columns - engine_product(basis, engine_product(t(basis), columns))
  }
  residuals_at <- function(grid) {
    rates <- matrix(ratios / ratios[[1L]], length(ratios), length(grid))
    rates[k, ] <- exp(grid)
    average <- colSums(proportions(colSums(exposures) + 1e-300) * rates)
    change <- engine_product(exposures, t(t(rates) / average) - 1)
    beside(log_sizes - log(abs(1 + change) + 1e-9))
  }
  grid <- ratio_grid(beside(cbind(own)), residuals_at)
  probes <- cbind(residuals_at(grid), basis)
  closeness <- function(drawn) {
    along <- drawn$products[, -seq_along(grid), drop = FALSE]
    size <- sqrt(pmax(drawn$squares - rowSums(along^2), 1e-12))
    t(abs(drawn$products[, seq_along(grid), drop = FALSE]) / size)
  }
  # A surrogate that is the regime itself differs by rounding, and is a tie.
  bar <- drop(closeness(list(products = own %*% probes, squares = sum(own^2))))
  reached <- function(drawn) rowSums(closeness(drawn) >= bar - 1e-6)
  list(grid = grid, probes = probes, reached = reached)
}

# Close steps about the log ratio that leaves no trend in the sizes, and ever
# longer ones to the bounds of a fit.
ratio_grid <- function(own, residuals_at) {
  ends <- ratio_parameter$bounds()
  coarse <- seq(ends[[1L]], ends[[2L]], length.out = 19L)
  residuals <- residuals_at(coarse)
  trend <- drop(crossprod(own, residuals))
  last <- min(max(which(trend > 0), 1L), 18L)
  share <- trend[[last]] / (trend[[last]] - trend[[last + 1L]] + 1e-300)
  centre <- coarse[[last]] + clamp(share, 0, 1) * diff(coarse)[[1L]]
  error <- sqrt(mean(residuals[, last]^2) / (sum(own^2) + 1e-12))
  steps <- centre + min(error, 1) * sinh(-14:14 / 4)
  sort(unique(c(0, ends, clamp(steps, ends[[1L]], ends[[2L]]))))
}

# The `p_value` of a ratio of 1 and the limits of the interval, from the mean of
# the `traces`. The interval is the least that holds the `estimate` and every
# ratio that is not rejected, so it leaves out 1 just if the test does.
ratio_limits <- function(traces, estimate, level) {
  centre <- log(estimate)
  grid <- sort(unique(c(centre, unlist(lapply(traces, `[[`, "log_ratio")))))
  deviate <- function(p) stats::qnorm(p / 2)
  p <- rowMeans(vapply(traces, FUN.VALUE = grid, function(trace) {
    at <- stats::approx(trace$log_ratio, deviate(trace$p_value), grid, rule = 2)
    2 * stats::pnorm(at$y)
  }))
  p <- replace(signif(p, 10L), grid == centre, 1)
  p <- ifelse(grid < centre, cummax(p), rev(cummax(rev(p))))
  end <- function(outwards, beyond) {
    out <- match(TRUE, p[outwards] <= signif(1 - level, 10L))
    if (is.na(out)) {
      return(beyond)
    }
    two <- outwards[out - 1:0]
    share <- (deviate(1 - level) - deviate(p[two[1L]])) / diff(deviate(p[two]))
    exp(grid[[two[1L]]] + min(share, 0.999) * diff(grid[two]))
  }
  c(
    ratio_lower = end(rev(which(grid <= centre)), 0),
    ratio_upper = end(which(grid >= centre), Inf),
    p_value = p[[match(0, grid)]]
  )
}

# The limits of the coefficient `name`, which is relative to sigma and not to
# the first regime's rate.
tested_ratio <- function(fit, traces, name, level) {
  first <- fit$problem$model$regimes$rate$ratios[[1L]]
  limits <- ratio_limits(traces[name], fit$values[[name]] / first, level)
  first * unname(limits[1:2])
}
