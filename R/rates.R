#' Rates of evolution in each regime
#'
#' With `rate = ~habitat` in [pgp_model()], the heritable part of the curves
#' evolves at its own rate in each habitat. `pgp_rates()` gives those rates, and
#' compares each with the first regime's.
#'
#' A rate is the variance that the heritable part accrues in a unit of time,
#' averaged over x. That is `sigma`\eqn{^2} under Brownian motion, and
#' \eqn{2}`sigma`\eqn{^2/}`mu` under Ornstein-Uhlenbeck. Under other processes
#' it is the average over the tree's height.
#'
#' @section The test and the intervals:
#' The test asks whether the curves changed more on a regime's branches than on
#' the first regime's. It keeps the curves as they are, and compares the regime
#' with 399 surrogates that are simulated on the tree, as [pgp_test_effects()]
#' does. So skewed curves, a rate that drifts for other reasons and unequal
#' noise do not pass for a difference. It also allows for higher curves that
#' simply vary more. The results follow [set.seed()], and the smallest p-value
#' is 0.0025.
#'
#' A ratio's interval holds the estimate and every ratio that this test does not
#' reject, so it leaves out 1 just when the p-value is at most `1 - level`. A
#' rate's interval is normal in its logarithm, and is widened to reach the rates
#' at the limits of the ratios. Over a sample of trees or maps the logarithms
#' are pooled by Rubin's rules, and the p-values of every ratio are averaged.
#'
#' A regime that arose once is one observation, and a note names it. Other
#' clades then often differ by as much, so its interval may have no limit.
#'
#' @param fit A `pgp_fit`, a sample of trees or a posterior: see [pgp_result].
#' @param level A number between 0 and 1: the probability of the intervals.
#' @param x The result of `pgp_rates()`.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A data frame of class `pgp_rates`, with a row for each `regime`, or
#'   one row if the fit has none. It has the `rate` with its `lower` and `upper`
#'   limits, and against the first regime the `ratio`, `ratio_lower`,
#'   `ratio_upper` and `p_value`. The last three are `NA` for a ratio that was
#'   not estimated. Its attribute `once` names the regimes that arose once, and
#'   `by` their variable. `plot()` returns a ggplot object.
#' @seealso [regimes] for where regimes come from, and [pgp_shifts()] to find
#'   them.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_bm(), noise = 0.05)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.1), truth)
#' data <- data.frame(
#'   taxon = tree$tip.label,
#'   habitat = rep(c("forest", "open"), each = 15)
#' )
#' model <- pgp_model(process = process_bm(), rate = ~habitat)
#' rates <- pgp_rates(pgp_fit(curves, tree, model, data))
#' rates
#' plot(rates)
#' @export
pgp_rates <- function(fit, level = 0.95) {
  fit <- opened(fit)
  check_level(level)
  members <- members(if (is_mixture(fit)) fit else check_fit(fit))
  parts <- map_members(members, function(fit) {
    list(logs = log_rates(fit, !members$sampled), traces = ratio_traces(fit))
  })
  table <- rate_table(pooled_logs(lapply(parts, `[[`, "logs")), level)
  for (name in intersect(
    ratio_names(table$regime),
    names(parts[[1L]]$traces)
  )) {
    row <- match(name, ratio_names(table$regime))
    traces <- lapply(parts, function(part) part$traces[[name]])
    limits <- ratio_limits(traces, table$ratio[[row]], level)
    table[row, names(limits)] <- as.list(limits)
  }
  problem <- members$reference$problem
  history <- problem$model$regimes$rate
  structure(
    with_ratios_reach(table, history),
    level = level,
    by = history$name,
    once = if (!is.null(history)) {
      single_origins(node_regimes(history), problem$phylo)
    },
    class = c("pgp_rates", "data.frame")
  )
}

# Widens each rate's interval to hold the rates at either limit of any ratio,
# with the mean logarithm of the rate over the tree held.
with_ratios_reach <- function(table, history) {
  for (row in which(!is.na(table$p_value))) {
    time <- proportions(colSums(history$weights * node_lengths(history$phylo)))
    share <- clamp(time[[table$regime[[row]]]], 0.01, 0.99)
    moved <- (seq_len(nrow(table)) == row) - share
    limits <- c(table$ratio_lower[[row]], table$ratio_upper[[row]])
    ends <- table$rate * exp(outer(moved, log(limits / table$ratio[[row]])))
    for (own in c(1L, row)) {
      table[own, c("lower", "upper")] <-
        range(table$lower[[own]], table$upper[[own]], ends[own, ])
    }
  }
  table
}

# The `mean` and `covariance` of the logarithms of the regimes' rates.
log_rates <- function(fit, uncertain = TRUE) {
  problem <- fit_to_problem(fit)
  process <- problem$model$process
  if (is.null(problem$tree) || process$dense) {
    abort(
      "argument",
      "A rate needs a tree and a Markov process, not {process$label}."
    )
  }
  history <- problem$model$regimes$rate
  power <- amplitude_power(problem$model, problem$x)
  at <- function(values) {
    ratios <- problem_at(problem, values)$model$regimes$rate$ratios %||% 1
    speed <- unit_rate(process, engine_values(values))
    if (is.na(speed)) {
      speed <- mean_rate(process, engine_values(values)[["mu"]], problem$height)
    }
    log(pmax(power * values[["sigma"]]^2 * speed * ratios, 1e-300))
  }
  mean <- at(fit$values)
  names(mean) <- if (is.null(history)) "all" else regime_levels(history)
  point <- fit$optimum$point
  if (!uncertain || length(point) == 0L) {
    return(list(mean = mean, covariance = diag(0, length(mean))))
  }
  slope <- function(name) {
    step <- if (point[[name]] < fit$coordinates$upper[[name]]) 1e-7 else -1e-7
    moved <- replace(point, name, point[[name]] + step)
    (at(coordinates_to_values(fit$coordinates, moved)$values) - mean) / step
  }
  slopes <- matrix(vapply(names(point), slope, mean), length(mean))
  covariance <- coordinate_covariance(fit$optimum$information)
  list(mean = mean, covariance = slopes %*% covariance %*% t(slopes))
}

# For a process whose rate changes with time.
mean_rate <- function(process, mu, height) {
  if (is_custom(process)) {
    return(markov_steps(process, 0, height, mu)[[2L]] / height)
  }
  accrued_variance(process, mu, height)[[1L]] / height
}

# A row for each of `contrasts` of the logarithms: its exponential, and limits.
log_intervals <- function(logs, contrasts, level) {
  variance <- pmax(rowSums(contrasts %*% logs$covariance * contrasts), 0)
  reach <- outer(sqrt(variance), c(0, -1, 1) * normal_reach(level))
  exp(drop(contrasts %*% logs$mean) + reach)
}

rate_table <- function(logs, level) {
  each <- diag(length(logs$mean))
  ratios <- exp(logs$mean - logs$mean[[1L]])
  numbers <- cbind(log_intervals(logs, each, level), ratios, NA, NA, NA)
  colnames(numbers) <- c(
    c("rate", "lower", "upper"),
    c("ratio", "ratio_lower", "ratio_upper", "p_value")
  )
  data.frame(regime = names(logs$mean), numbers, row.names = NULL)
}

# By Rubin's rules, for the regimes that all the trees have.
pooled_logs <- function(logs) {
  count <- length(logs)
  shared <- Reduce(intersect, lapply(logs, function(own) names(own$mean)))
  logs <- lapply(logs, function(own) {
    kept <- match(shared, names(own$mean))
    list(
      mean = own$mean[kept],
      covariance = own$covariance[kept, kept, drop = FALSE]
    )
  })
  means <- lapply(logs, `[[`, "mean")
  pooled <- lapply(sum_of_lists(logs), `/`, count)
  if (count > 1L) {
    pooled$covariance <- pooled$covariance +
      (1 + 1 / count) * stats::cov(do.call(rbind, means))
  }
  pooled
}

#' @export
print.pgp_rates <- function(x, ...) {
  if (!is.null(attr(x, "level"))) {
    writeLines(sprintf(
      "Variance accrued in a unit of time, with %s%% intervals.",
      format(100 * attr(x, "level"))
    ))
  }
  print(as.data.frame(x), digits = 3L, row.names = FALSE)
  write_notes(describe_single_origins(attr(x, "once"), attr(x, "by")))
  invisible(x)
}
