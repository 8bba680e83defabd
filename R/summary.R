#' Summarise a fit
#'
#' Gives the estimates with their standard errors, two quantities that are
#' easier to read than the parameters, and notes on what the data leave open.
#'
#' * The **half-life**, \eqn{\mu \log 2}, is the length of path over which the
#'   correlation of two heritable curves halves. Far below the tree's height,
#'   little is inherited. Far above it, the curves evolve as Brownian motion.
#' * The **heritable share** is the variance that the heritable part builds up
#'   from the root to the deepest measured node, as a share of that plus the
#'   variances of `specific` and `noise`, averaged over x.
#'
#' The tree's height is the depth of that node. Intervals are 95% Wald intervals
#' on the logarithmic scale, and that of an age stops at the ages that are
#' fixed. A parameter that a note calls into question has none.
#'
#' @param object A `pgp_fit`.
#' @param ... Unused.
#' @return A list of class `summary.pgp_fit`, with `coefficients` (a data frame
#'   of `estimate`, `std_error`, `lower` and `upper`, a row for each estimated
#'   parameter), `fixed` (the other parameters), `half_life`, `height`,
#'   `heritable_share`, `loglik`, `route` and `notes` (a character vector).
#' @examples
#' tree <- ape::rcoal(30)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' summary(pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree))
#' @export
summary.pgp_fit <- function(object, ...) {
  check_dots_empty(...)
  problem <- fit_to_problem(object)
  values <- object$values
  table <- coefficient_table(object)
  unsure <- unsure_parameters(object)
  flat <- intersect(rownames(table)[is.na(table$std_error)], object$estimated)
  structure(
    list(
      heading = fit_heading(object),
      coefficients = table,
      fixed = values[setdiff(names(values), object$estimated)],
      half_life = half_life(object),
      height = problem$height,
      heritable_share = heritable_share(object),
      loglik = stats::logLik(object),
      method = object$method,
      route = problem$route,
      route_label = describe_route(problem),
      notes = c(note_texts(object), note_flat(setdiff(flat, unsure))),
      unsure = union(unsure, flat),
      signal = is.null(object$notes$no_signal)
    ),
    class = "summary.pgp_fit"
  )
}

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

heritable_share <- function(fit) {
  problem <- fit$problem
  if (is.null(problem$tree)) {
    return(NA_real_)
  }
  values <- as.list(engine_values(fit$values))
  power <- amplitude_power(problem$model, problem$x)
  heritable <- values$sigma^2 *
    accrued_variance(problem$model$process, values$mu, problem$height)[1L]
  heritable / (heritable + values$specific^2 + values$noise^2 / power)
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
      ". confint() gives their profile intervals."
    )
  }
}

fit_heading <- function(fit) {
  problem <- fit$problem
  model <- problem$model
  c(
    sprintf("Phylogenetic Gaussian process, fitted by %s", fit$method),
    sprintf(
      "Data:  %s at %s",
      count_of(length(problem$measured), "taxon", "taxa"),
      count_of(length(problem$x), "position")
    ),
    sprintf(
      "Model: %s kernel, %s, mean %s, amplitude %s",
      model$kernel$label,
      model$process$label,
      deparse1(model$mean),
      if (is.null(fit$model$amplitude)) "estimated" else "given"
    ),
    if (!is.null(problem$timing)) {
      c(
        clock = "Tree:  node ages estimated",
        free = "Tree:  branch lengths estimated"
      )[[problem$timing$type]]
    }
  )
}

#' @export
print.pgp_fit <- function(x, ...) {
  writeLines(c(fit_heading(x), ""))
  ages <- stats::coef(x)[names(dated_nodes(x$problem$timing))]
  values <- c(reported_values(x), utils::head(ages, 12L))
  print(
    noquote(stats::setNames(format_number(values), names(values))),
    right = TRUE
  )
  if (length(ages) > 12L) {
    writeLines(sprintf("and %d more ages: see coef().", length(ages) - 12L))
  }
  write_notes(note_texts(x))
  invisible(x)
}

#' @export
print.summary.pgp_fit <- function(x, ...) {
  writeLines(c(x$heading, sprintf("Route: %s", x$route_label), ""))
  if (nrow(x$coefficients) > 0L) {
    table <- as.matrix(x$coefficients)
    colnames(table) <- c("Estimate", "Std. error", "2.5%", "97.5%")
    print_numbers(table)
    writeLines("")
  }
  writeLines(c(
    if (length(x$fixed) > 0L) {
      sub("^; ", "Held fixed: ", describe_values(x$fixed))
    },
    describe_heritability(x),
    sprintf(
      "Log-likelihood: %.2f on %s degrees of freedom; AIC %.2f",
      x$loglik,
      format_number(attr(x$loglik, "df"), 4L),
      stats::AIC(x$loglik)
    )
  ))
  write_notes(x$notes)
  invisible(x)
}

describe_heritability <- function(x) {
  if (is.na(x$heritable_share)) {
    return(NULL)
  }
  half_life <- if ("mu" %in% x$unsure) {
    "not determined (see the note)"
  } else if (is.infinite(x$half_life)) {
    "infinite, under Brownian motion"
  } else {
    sprintf(
      "%s, or %s times the tree's height",
      format_number(x$half_life),
      format_number(x$half_life / x$height, 2L)
    )
  }
  c(
    paste("Phylogenetic half-life:", half_life),
    paste(
      "Heritable share of the variance:",
      if (x$signal) {
        sprintf("%.1f%%", 100 * x$heritable_share)
      } else {
        "not determined"
      }
    )
  )
}
