#' The heritable share and the rate along x
#'
#' Which part of the curve is inherited, and which part evolves fast? A fit has
#' one heritable share and one rate. `pgp_signal()` estimates both afresh at
#' each x.
#'
#' The **share** is the part of one reading's variance, about its mean curve,
#' that the process built up between the root and the tips. The rest is the
#' taxon's own, the individual's and the noise. The **rate** is the variance
#' that the heritable part gains in a short unit of time, in the units of y
#' squared. Both are those of [summary.pgp_fit()], for one x. With [regimes]
#' of rate they are the first regime's, and under other [families] they are on
#' the latent scale.
#'
#' Each x has its own heritable and specific variance, and all share the fit's
#' process and its `mu`. Bands are pointwise profile-likelihood intervals, and
#' include the uncertainty of `mu`. A band that reaches 0 is no sign that
#' nothing is inherited: see [pgp_test_signal()].
#'
#' The curves are read as the default model reads them, even if the fit was of a
#' kernel model. Estimates are made at its knots and are linear between them. A
#' sample of trees or a posterior averages up to 20 of its members, and its
#' bands add the spread between those.
#'
#' @inheritParams pgp_effects
#' @param x For `pgp_signal()`, a numeric vector of positions, or `NULL` for
#'   those of the data. For `plot()`, its result.
#' @return A data frame of class `pgp_signal`, with the columns `x`, `share`,
#'   `share_lower`, `share_upper`, `rate`, `rate_lower` and `rate_upper`, and
#'   `channel` if the curves have channels. `plot()` returns a ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(50)
#' x <- seq(0, 1, by = 0.05)
#' rates <- data.frame(sigma = c(2, 0), mu = c(3, NA), specific = c(0.1, 1))
#' curves <- pgp_simulate_components(tree, x, rbind(1 - x, x), rates)
#' plot(pgp_signal(pgp_fit(curves, tree)))
#' @export
pgp_signal <- function(fit, x = NULL, level = 0.95) {
  check_level(level)
  fit <- opened(fit)
  if (is_mixture(fit)) {
    return(pooled_signal(members(fit, 20L), x, level))
  }
  problem <- fit_to_problem(fit)
  check_has_tree(problem, "heritable part")
  if (length(problem$x) == 1L) {
    abort(
      "argument",
      "The curves have one position. Its share and rate are in {.fn summary}."
    )
  }
  x <- if (is.null(x)) default_positions(problem) else check_numbers(x)
  if (!is_learned(problem)) {
    fit <- null_fit(fit, default_problem(with_tree(problem)))
  }
  knots <- fit$problem$learned$knots
  columns <- apply(knot_signal(fit, level), 2L, simplify = FALSE, function(v) {
    c(t(interpolate_rows(t(matrix(v, length(knots))), knots, x)))
  })
  structure(
    list2DF(c(result_columns(problem, x), columns)),
    level = level,
    class = c("pgp_signal", "data.frame")
  )
}

signal_columns <- paste0(
  rep(c("share", "rate"), each = 3L),
  c("", "_lower", "_upper")
)

# The logits of the heritable part of a taxon's variance at which likelihoods
# are computed, and those to which they are interpolated. The ends of the second
# stand for 0 and 1.
signal_logits <- seq(-7, 7, by = 1)
fine_logits <- seq(-7, 7, by = 0.025)

# The signal_columns, with a row for each knot of each channel. An interval is
# the range of a quantity over the parameters that the likelihood allows.
knot_signal <- function(fit, level) {
  problem <- fit_to_problem(fit)
  learned <- problem$learned
  table <- engine_plain_table(problem)
  variance <- rowSums(learned_root(learned)^2)
  error <- (rowSums(learned$within_root^2) + learned$reading_noise2) / variance
  # Error that all taxa have is left to each column's own specific variance,
  # since the noise may not be the same at every x.
  common <- pmin(apply(table$errors, 2L, min), error)
  table$errors <- table$errors - rep(common, each = nrow(table$errors))
  error <- error - common
  slices <- time_scale_slices(fit, table, normal_reach(level)^2)
  spline <- apply(diag(length(signal_logits)), 2L, function(unit) {
    stats::spline(signal_logits, unit, xout = fine_logits)$y
  })
  contrasts <- nrow(table$values) - ncol(problem$design)
  limits <- lapply(slices, slice_limits, spline, error, contrasts)
  result <- limits[[1L]]
  for (other in limits[-1L]) {
    result[, c(2L, 5L)] <- pmin(result[, c(2L, 5L)], other[, c(2L, 5L)])
    result[, c(3L, 6L)] <- pmax(result[, c(3L, 6L)], other[, c(3L, 6L)])
  }
  scale <- rep(learned$scale, each = length(learned$knots))
  result[, 4:6] <- result[, 4:6] * variance * scale^2
  result[table$weights == 0, ] <- NA
  result
}

# The columns' profiles at the fit's mu, and then at steps to each side of it as
# far as the columns together allow. Each has the `slack` in deviance that is
# left of `most`, and the `rate` of a heritable variance of 1.
time_scale_slices <- function(fit, table, most) {
  problem <- fit_to_problem(fit)
  root <- learned_root(problem$learned)
  root <- root * sqrt(table$weights / pmax(rowSums(root^2), 1e-300))
  traits <- 1 / sum(engine_product(root, t(root))^2)
  table$weights <- table$weights * min(traits, problem$learned$traits)
  stride <- 2 / sqrt(sum(table$weights) * nrow(table$values))
  tick <- local_ticker("Profiling")
  slices <- list(signal_slice(problem, fit$values, table))
  least <- slices[[1L]]$deviance
  for (side in if ("mu" %in% fit$estimated) c(-1, 1)) {
    places <- log1p(problem$height / fit$values[["mu"]]) + side * stride * 1:15
    for (place in unique(pmax(places, 1e-3))) {
      values <- replace(fit$values, "mu", problem$height / expm1(place))
      slice <- signal_slice(problem, values, table)
      slices <- c(slices, list(slice))
      least <- min(least, slice$deviance)
      tick()
      if (slice$deviance - least > most) break
    }
  }
  for (k in seq_along(slices)) {
    slices[[k]]$slack <- most - (k > 1L) * (slices[[k]]$deviance - least)
  }
  Filter(function(slice) slice$slack >= 0, slices)
}

signal_slice <- function(problem, values, table) {
  share <- stats::plogis(signal_logits)
  values <- replace(values, "sigma", 1)
  accrued <- variance_terms(problem, values)[["heritable"]]
  slice <- engine_column_profiles(
    problem,
    values,
    table,
    share / accrued,
    1 - share
  )
  peaks <- apply(slice$loglik, 2L, spline_peak)
  slice$deviance <- -2 * sum(table$weights * peaks)
  slice$rate <- unit_rate(problem$model$process, values) / accrued
  slice
}

spline_peak <- function(loglik) {
  max(stats::spline(signal_logits, loglik, xout = fine_logits)$y)
}

# The signal_columns at one mu, with the rate in the table's units. `error` is
# the variance that a reading adds to each column.
slice_limits <- function(slice, spline, error, contrasts) {
  share <- c(0, stats::plogis(utils::head(fine_logits, -1L)[-1L]), 1)
  loglik <- engine_product(spline, slice$loglik)
  scale <- exp(engine_product(spline, log(slice$scale)))
  total <- exp(engine_product(spline, log(slice$total)))
  limits <- vapply(
    seq_along(error),
    function(column) {
      slack <- slice$slack - 2 * (max(loglik[, column]) - loglik[, column])
      allowed <- which(slack >= 0)
      # The roots of m (a + exp(-a) - 1) = slack, by their series.
      reach <- outer(sqrt(2 * slack[allowed] / contrasts), c(0, -1, 1))
      shift <- expm1(reach + reach^2 / 6 + reach^3 / 36)
      scales <- pmax(scale[allowed, column] + total[allowed, column] * shift, 0)
      heritable <- share[allowed] * scales
      best <- which.max(slack[allowed])
      shares <- heritable / (scales + error[[column]])
      c(
        c(shares[[best]], range(shares)),
        slice$rate * c(heritable[[best]], range(heritable))
      )
    },
    double(6L)
  )
  `colnames<-`(t(limits), signal_columns)
}

# The mean of the members' estimates. Each side of a band adds the variance
# between them to its own.
pooled_signal <- function(members, x, level) {
  each <- map_members(members, function(fit) pgp_signal(fit, x, level))
  average <- function(of) {
    drop(do.call(cbind, lapply(each, of)) %*% members$weight)
  }
  pooled <- each[[1L]]
  for (name in c("share", "rate")) {
    centre <- pooled[[name]] <- average(function(own) own[[name]])
    between <- average(function(own) (own[[name]] - centre)^2)
    for (side in c(-1, 1)) {
      end <- paste0(name, if (side < 0) "_lower" else "_upper")
      within <- average(function(own) (own[[end]] - own[[name]])^2)
      reach <- sqrt(within + normal_reach(level)^2 * between)
      most <- if (name == "share") 1 else Inf
      pooled[[end]] <- clamp(centre + side * reach, 0, most)
    }
  }
  pooled
}
