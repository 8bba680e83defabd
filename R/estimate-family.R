# A fit under a family is the Gaussian fit of its working curves.

# How far the sites may stay from their aims, in standard deviations. The kernel
# model's likelihood is otherwise exact, so it asks for more.
site_tolerance <- function(problem) {
  if (is_learned(problem)) 0.01 else 0.001
}

# The sites and the estimates are improved in turn. Where the sites have
# settled, their likelihood has the gradient of the readings' own.
fit_family <- function(problem, family, method, start, control) {
  if (length(site_points(family)) == 0L) {
    return(with_family(fit_problem(problem, method, start, control), family))
  }
  check_site_route(problem)
  if (is_learned(problem)) {
    sites <- learn_with_sites(problem, family, method)
    fit <- fit_problem(sites$problem, method, start, control)
  } else {
    for (round in seq_len(30L)) {
      fit <- fit_problem(problem, method, start, control)
      sites <- settle_sites(fit_to_problem(fit), fit$values, family)
      if (sites$first_gap < site_tolerance(problem)) {
        break
      }
      problem <- with_readings(problem, sites$y, sites$se)
      start <- as_start(fit)
    }
  }
  with_family(fit, family, sites)
}

check_site_route <- function(problem) {
  within <- !isTRUE(engine_values(problem$model$values)[["within"]] == 0)
  if (!is_learned(problem) && within) {
    abort(
      "family",
      c(
        "The kernel model cannot fit counts, zeros or limits with a term for
         individuals.",
        i = "Leave {.arg amplitude} {.code NULL}, or give {.code within = 0}."
      )
    )
  }
}

# The sites follow the tree's side as the learning leaves it. So models that
# differ only there share their working curves, and can be compared.
learn_with_sites <- function(problem, family, method) {
  plain <- problem$model
  plain$regimes <- NULL
  if (!is.null(problem$tree)) {
    plain$process <- process_ou()
  }
  before <- Inf
  for (round in seq_len(6L)) {
    start <- as.double(problem$learned$point)
    problem <- unfitted(problem)
    problem <- with_learning(problem, method, start)
    reference <- with_model(problem, plain)
    values <- c(learned_start(reference), settled_values(problem))
    sites <- settle_sites(reference, values, family)
    problem <- with_readings(problem, sites$y, sites$se)
    parts <- c("heritable", "specific2", "within2", "noise2")
    variances <- unlist(problem$learned[parts])
    moved <- max(abs(variances - before)) / sum(variances)
    if (sites$first_gap < 0.05 || moved < 0.03) {
      break
    }
    before <- variances
  }
  problem <- with_learned(problem, engine_retabulate(problem))
  sites$problem <- with_table_effects(problem)
  sites
}

# Expectation propagation at these `values`. All sites move at once, and less
# far whenever that overshoots. Gives the new working curves' `y`, `se` and
# `log_factor`, and the sites' root mean square `gap` and `first_gap`.
settle_sites <- function(problem, values, family) {
  tick <- local_ticker("Fitting the readings")
  points <- setdiff(site_points(family), problem$slips$point)
  readings <- site_outcomes(family)
  known <- link_errors(family)^2
  if (length(known) == 0L) {
    known <- double(nrow(readings))
  }
  limits <- count_limits(family)
  readings[limits$point, ] <- cbind(limits$mean, limits$side)
  known <- replace(known, limits$point, limits$variance)[points]
  limited <- points %in% limits$point
  share <- 1
  gaps <- double()
  for (sweep in seq_len(100L)) {
    curves <- problem$curves
    cavities <- engine_point_cavities(problem, values)
    table <- cbind(readings, cavities, curves$y, curves$se^2)
    table <- table[points, , drop = FALSE]
    # A limit's known error belongs to its latent value.
    table[, 4L] <- table[, 4L] + known
    table[, 6L] <- pmax(table[, 6L] - known, 1e-300)
    step <- engine_step_sites(family, table, share, limited)
    gaps[[sweep]] <- sqrt(mean(step$gap^2))
    if (gaps[[sweep]] < site_tolerance(problem)) {
      break
    }
    if (sweep > 1L && gaps[[sweep]] > 0.9 * gaps[[sweep - 1L]]) {
      share <- max(share / 2, 0.2)
      step <- engine_step_sites(family, table, share, limited)
    }
    problem <- with_readings(
      problem,
      replace(curves$y, points, step$y),
      replace(curves$se, points, sqrt(step$variance + known))
    )
    tick()
  }
  list(
    y = problem$curves$y,
    se = problem$curves$se,
    log_factor = step$log_factor,
    first_gap = gaps[[1L]],
    gap = gaps[[sweep]]
  )
}

# The log of the readings' likelihood over that of their working curves.
log_factor <- function(family, sites = NULL) {
  y <- per_trial(family$curves)$y
  sum(
    sites$log_factor,
    if (family$name == "positive") {
      link_log_slope(family, y[limit_sides(family) == 0L])
    }
  )
}

# Makes the fit of a family's working curves one of its readings.
with_family <- function(fit, family, sites = NULL) {
  if (is.null(family)) {
    return(fit)
  }
  family$log_factor <- family$log_factor %||% log_factor(family, sites)
  if (isTRUE(sites$gap > 0.05)) {
    fit$notes <- c(fit$notes, note_unsettled(sites$gap))
  }
  fit$notes <- c(fit$notes, note_running(family))
  with_stored_family(fit, family)
}

note_unsettled <- function(gap) {
  new_note(
    "unsettled",
    c(
      "The approximation to the counts or zeros did not settle: predictions at",
      "those points may be off by about",
      format_number(gap, 1L),
      "standard deviations."
    )
  )
}
