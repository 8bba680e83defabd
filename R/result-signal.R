#' The heritable share and the rate along x
#'
#' Which part of the curve is inherited, and which part evolves fast? A fit has
#' one heritable share and one rate for the whole curve. `pgp_signal()`
#' estimates both separately at each x.
#'
#' The **share** is the part of a reading's variance that built up along the
#' tree, between the root and the tips. Read it as you would Pagel's lambda. The
#' rest of the variance belongs to the taxon alone, to the individual or to
#' noise. The **rate** is the variance that the heritable part gains per unit of
#' branch length, in the units of y squared. A position can have a high share
#' and a low rate, if it changes little but does so along the tree.
#'
#' With [regimes] of rate, both figures are those of the first regime. Under a
#' [family][families] they are on the link scale.
#'
#' Each x gets its own heritable and specific variances, and its own `mu` if the
#' fit estimated one. So one part of a curve may drift while another soon
#' forgets its past. The bands are pointwise profile-likelihood intervals,
#' widened where the curves' changes have longer tails than a normal
#' distribution.
#'
#' One x holds less information than a whole curve, so the bands are often wide.
#' A band that reaches 0 does not show that nothing is inherited: test that with
#' [pgp_test_signal()]. A short half-life also looks much like no inheritance.
#' If you have reason to think that the whole curve has one half-life, fix `mu`
#' in [process_ou()] for narrower bands.
#'
#' The curves are read as the default model reads them, even if the fit was of a
#' kernel model. Estimates are made at its knots, and joined by straight lines.
#' For a sample of trees or a posterior, up to 20 trees or draws are averaged,
#' and the bands include the spread between them.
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
  fit <- default_fit(fit)
  table <- knot_table(fit)
  knots <- table$x
  beyond <- x < min(problem$x) | x > max(problem$x)
  columns <- knot_signal(fit, table, level)
  columns <- apply(columns, 2L, simplify = FALSE, function(v) {
    v <- c(t(interpolate_rows(t(matrix(v, length(knots))), knots, x)))
    replace(v, beyond, NA)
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

# The signal_columns, with a row for each column of the fit's knot_table().
knot_signal <- function(fit, knots, level) {
  problem <- fit_to_problem(fit)
  table <- engine_plain_table(problem)
  variance <- rowSums(knots$root^2)
  # Error that all taxa have is left to each column's own specific variance,
  # since the noise may not be the same at every x.
  common <- pmin(apply(table$errors, 2L, min), knots$reading / variance)
  table$errors <- table$errors - rep(common, each = nrow(table$errors))
  table$reading <- knots$reading / variance - common
  model <- column_model(fit, knots$scale)
  model$reach <- normal_reach(level)
  local_ticker("Profiling")
  result <- engine_column_profiles(problem, fit$values, table, model)
  result[, 4:6] <- result[, 4:6] *
    variance *
    knots$unit^2 *
    unit_rate(problem$model$process, c(mu = 1))
  result[table$weights == 0, ] <- NA
  `colnames<-`(result, signal_columns)
}

# What each column estimates, starting from the fit's values in units of its
# `scale`: see src/learn/column_profile.h.
column_model <- function(fit, scale) {
  problem <- fit_to_problem(fit)
  names <- intersect(
    c("sigma", "specific", "mu"),
    c("specific", names(fit$values))
  )
  start <- engine_values(fit$values)[names]
  start[1:2] <- start[1:2] / scale
  free <- names %in% c("sigma", "specific", fit$estimated)
  coordinates <- new_coordinates(problem, replace(start, free, NA), 1)
  start <- values_to_coordinates(coordinates, start)
  # The likelihood is flat near the bounds.
  inner <- seq_along(start)
  list(
    map = coordinate_map(coordinates),
    lower = coordinates$lower,
    upper = coordinates$upper,
    start = clamp(start, c(-2, 0.02, 0.1)[inner], c(2, 0.8, 3)[inner]),
    power = as.double(problem$model$process$family == "ou")
  )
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
