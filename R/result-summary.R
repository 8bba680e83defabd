#' Summarise a fit
#'
#' Gives the estimates of a fit with their 95% intervals, and notes on anything
#' that the data leave open. For a paper, the most useful figures are the
#' half-life, the rate and the heritable share.
#'
#' @section The heading:
#' `Data` counts the taxa and the positions, and says how many **independent
#' traits** the curves are worth. Neighbouring positions repeat each other, so
#' that number is usually small. Curves that are worth three traits say as much
#' about the parameters as three unrelated traits of an ordinary analysis would,
#' and their intervals are as wide. See [learning].
#'
#' `Model` names the process, the covariates and the covariance along x. A
#' smoothness near 1/2 means jagged curves, and one of 3 or more means smooth
#' ones. `Scale` appears under a [family][families], whose parameters are on the
#' link scale. `Shape` appears if you gave one. `Route` names the algorithm,
#' which you need not report.
#'
#' @section The parameters:
#' * `sigma` is the standard deviation of the inherited part of a curve, in the
#'   units of y. Under Brownian motion its square is the rate instead.
#' * `mu` is the time over which a lineage forgets its past, in the units of the
#'   branch lengths. It is 1 / alpha of an Ornstein-Uhlenbeck process.
#' * `specific` is the standard deviation of the part of a species' curve that
#'   it does not share with its relatives.
#' * `within` is the standard deviation between the individuals of a species.
#' * `noise` is the standard deviation of the error in one reading.
#' * `lambda` is the distance along x over which a curve stays similar. It is
#'   not Pagel's lambda.
#'
#' Under the default model, `lambda` and `noise` are printed on the line
#' `Along x`, with no standard error or interval. They describe the finest
#' detail that was measured, and would change if the instrument took more
#' readings.
#'
#' @section The figures to report:
#' * The **half-life** is \eqn{\mu \log 2}. Two curves that are this far apart
#'   on the tree have heritable parts with a correlation of one half. If it is
#'   far below the tree's height, only close relatives are alike. If it is far
#'   above, the curves evolve as by Brownian motion. Only its lower limit is
#'   then printed, and `sigma` and `mu` are left out of the table.
#' * The **rate** is the variance that the heritable part gains per unit of
#'   branch length, over a short time and averaged over x. It is the
#'   \eqn{\sigma^2} of Brownian motion in other packages.
#' * The **heritable share** is the share of a reading's variance that built up
#'   along the tree, averaged over x. It plays the part of Pagel's lambda: 0
#'   means that relatives are no more alike than other species, and 1 that the
#'   tree accounts for everything. The **other shares** are those of `specific`,
#'   `within` and `noise`. The variance builds up over the tree's height, which
#'   is the distance from the root to the farthest measured node.
#'
#' Under the default model the **log-likelihood** is a composite one, and is
#' measured from that of unrelated species. Zero means that the tree adds
#' nothing. Use it and the AIC only to compare fits of the same curves: see
#' [anova()][anova.pgp_fit]. [troubleshooting] explains the notes.
#'
#' @section The intervals:
#' These are the profile-likelihood intervals of [confint()][confint.pgp_fit].
#' Where a standard error is under 5% of its estimate, a Wald interval on the
#' logarithmic scale is nearly the same, and is given instead. Wald intervals
#' are also given if the fit estimated over 12 ages or any free branch lengths.
#' A parameter at a boundary, such as zero, has no standard error.
#'
#' @param object A `pgp_fit`.
#' @param ... Unused.
#' @return A list of class `summary.pgp_fit`:
#' * `coefficients`: a data frame of `estimate`, `std_error`, `lower` and
#'   `upper`, with a row for each estimated parameter. `fixed` has the others,
#'   and `described` names any that have no interval for the reason above.
#' * `half_life`, `rate`, `heritable_share` and `height`: numbers.
#' * `intervals`: a matrix with the rows `half_life` and `heritable_share`, and
#'   the columns `lower` and `upper`. They are `NA` for what was not estimated.
#' * `shares`: the shares of all the terms, which add up to 1.
#' * `traits`: the effective number of traits, under the default model.
#' * `loglik`, `route`, and the character vector `notes`.
#' @examples
#' tree <- ape::rcoal(30)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' summary(pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree))
#' @export
summary.pgp_fit <- function(object, ...) {
  check_dots_empty(...)
  problem <- fit_to_problem(object)
  values <- object$values
  table <- profiled_table(object)
  unsure <- unsure_parameters(object)
  described <- described_parameters(object)
  bounded <- (table$lower > 0 & table$upper < Inf) %in% TRUE
  flat <- rownames(table)[is.na(table$std_error) & !bounded]
  flat <- setdiff(intersect(flat, object$estimated), described)
  structure(
    list(
      heading = fit_heading(object),
      coefficients = table,
      described = described,
      fixed = values[setdiff(names(values), object$estimated)],
      half_life = half_life(object),
      height = problem$height,
      rate = evolution_rate(object),
      regime = regime_levels(problem$model$regimes$rate)[1L],
      heritable_share = heritable_share(object),
      shares = variance_shares(object),
      terms = term_table(object),
      intervals = derived_intervals(object, table),
      traits = trait_count(problem),
      brownian = at_brownian_limit(object),
      loglik = stats::logLik(object),
      method = object$method,
      route = problem$route,
      route_label = describe_route(problem),
      notes = c(
        note_texts(object),
        note_flat(setdiff(flat, unsure)),
        note_bounds(object)
      ),
      unsure = union(unsure, flat),
      signal = is.null(object$notes$no_signal)
    ),
    class = "summary.pgp_fit"
  )
}

profiled_table <- function(fit, level = 0.95) {
  table <- coefficient_table(fit, level)
  timing <- fit$problem$timing
  if (identical(timing$type, "free") || length(timing$free) > 12L) {
    return(table)
  }
  sharp <- table$std_error < 0.05 * table$estimate
  rough <- rownames(table)[!sharp %in% TRUE | is_ratio(rownames(table))]
  if (length(rough) > 0L) {
    errors <- stats::setNames(table$std_error, rownames(table))
    table[rough, c("lower", "upper")] <-
      profile_intervals(fit, rough, normal_reach(level), errors)
  }
  table
}

derived_intervals <- function(fit, table) {
  ends <- matrix(
    NA_real_,
    2L,
    2L,
    dimnames = list(c("half_life", "heritable_share"), c("lower", "upper"))
  )
  if (fit$problem$model$process$family == "ou" && "mu" %in% fit$estimated) {
    ends["half_life", ] <- log(2) * unlist(table["mu", c("lower", "upper")])
  }
  if (has_share_profile(fit)) {
    ends["heritable_share", ] <-
      profile_intervals(fit, "heritable_share", normal_reach(0.95))
  }
  ends
}

# With Wald intervals.
coefficient_table <- function(fit, level = 0.95) {
  estimate <- stats::coef(fit)
  error <- sqrt(diag(stats::vcov(fit)))
  ratio <- exp(normal_reach(level) * error / estimate)
  # An estimate within two standard errors of zero says nothing of its
  # logarithm, and its variance is nearer to normal.
  near_zero <- which(error > estimate / 2)
  lower <- replace(estimate / ratio, near_zero, 0)
  upper <- replace(
    estimate * ratio,
    near_zero,
    (estimate * sqrt(1 + 2 * log(ratio)))[near_zero]
  )
  dated <- dated_nodes(fit$problem$timing)
  if (length(dated) > 0L) {
    limits <- age_limits(fit$problem$timing)
    lower[names(dated)] <- pmax(lower[names(dated)], limits$lower[dated])
    upper[names(dated)] <- pmin(upper[names(dated)], limits$upper[dated])
  }
  data.frame(estimate, std_error = error, lower, upper)
}

# Every parameter's value, or NA where coef() has one.
reported_values <- function(fit) {
  replace(fit$values, fit$estimated, coef.pgp_fit(fit)[fit$estimated])
}

half_life <- function(fit) {
  switch(
    fit$problem$model$process$family,
    ou = log(2) * reported_values(fit)[["mu"]],
    bm = Inf,
    NA_real_
  )
}

# The variance that the heritable part gains in a short unit of time.
evolution_rate <- function(fit) {
  values <- reported_values(fit)
  values[["sigma"]]^2 *
    amplitude_power(fit$problem$model, fit$problem$x) *
    unit_rate(fit$problem$model$process, values)
}

# The same at a sigma of 1.
unit_rate <- function(process, values) {
  switch(process$family, ou = 2 / values[["mu"]], bm = 1, NA_real_)
}

# Sigma and mu then stand at an arbitrary bound, and only the rate is known.
at_brownian_limit <- function(fit) {
  fit$problem$model$process$family == "ou" &&
    any(c("brownian", "no_signal") %in% names(fit$notes)) &&
    all(c("sigma", "mu") %in% fit$estimated) &&
    fit$values[["mu"]] > 100 * fit$problem$height
}

note_texts <- function(fit) {
  c(
    vapply(fit$notes, `[[`, "", "text", USE.NAMES = FALSE),
    if (!fit$converged) "The fit did not converge."
  )
}

note_flat <- function(names) {
  if (length(names) > 0L) {
    paste0(
      "The likelihood has no clear peak in these parameters, so the data do ",
      "not determine them: ",
      toString(names),
      "."
    )
  }
}
