#' Methods for a posterior
#'
#' The result of [pgp_mcmc()] prints its summary, and works with the posterior
#' package: [posterior::as_draws()], [posterior::as_draws_df()] and the other
#' formats, and so [posterior::summarise_draws()].
#'
#' @param object,x A `pgp_mcmc`.
#' @param parm Names of variables, or numbers among those in `coef()`.
#' @inheritParams tidiers
#' @param level A number between 0 and 1: the probability of each interval.
#' @param ... Unused.
#' @return
#' * `summary()`: a data frame with a row for each variable: its `mean`, `sd`,
#'   `median`, 95% limits `lower` and `upper`, `rhat`, and the effective sizes
#'   `ess_bulk` and `ess_tail`.
#' * `coef()` and `vcov()`: the posterior medians and covariance matrix of the
#'   parameters and ages. `tidy()` gives them in broom's form.
#' * `glance()`: one row, with `chains`, `draws`, the worst `rhat` and
#'   `ess_bulk`, `nobs` and `converged`.
#' * `confint()`: a matrix of credible intervals with equal tails.
#' * `as_draws()`: a `draws_array`.
#' * `as.phylo()`: the posterior's `tree`.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(10)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, truth), tree)
#' posterior <- pgp_mcmc(fit)
#'
#' coef(posterior)
#' posterior::as_draws_df(posterior)
#' @name mcmc-methods
NULL

#' @rdname mcmc-methods
#' @export
summary.pgp_mcmc <- function(object, ...) {
  object$summary
}

#' @rdname mcmc-methods
#' @export
coef.pgp_mcmc <- function(object, ...) {
  apply(parameter_draws(object), 2L, stats::median)
}

#' @rdname mcmc-methods
#' @export
vcov.pgp_mcmc <- function(object, ...) {
  stats::cov(parameter_draws(object))
}

#' @rdname mcmc-methods
#' @export
confint.pgp_mcmc <- function(object, parm = TRUE, level = 0.95, ...) {
  check_dots_empty(...)
  tails <- interval_tails(level)
  draws <- parameter_draws(object, derived = is.character(parm))
  chosen <- stats::setNames(nm = colnames(draws))[parm]
  if (length(chosen) == 0L || anyNA(chosen)) {
    abort_argument("parm", paste("among", toString(colnames(draws), 60L)), parm)
  }
  t(apply(draws[, chosen, drop = FALSE], 2L, stats::quantile, tails))
}

#' @rdname mcmc-methods
#' @method as_draws pgp_mcmc
#' @rawNamespace S3method(posterior::as_draws, pgp_mcmc)
as_draws.pgp_mcmc <- # nolint: object_name_linter.
  function(x, ...) {
    posterior::as_draws_array(x$draws)
  }

#' @rdname mcmc-methods
#' @method as.phylo pgp_mcmc
#' @rawNamespace S3method(ape::as.phylo, pgp_mcmc)
as.phylo.pgp_mcmc <- # nolint: object_name_linter.
  function(x, ...) {
    x$tree %||% as.phylo.pgp_fit(x$fit)
  }

# nolint start: object_name_linter. The argument names are broom's.
#' @rdname mcmc-methods
#' @export
tidy.pgp_mcmc <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  # nolint end
  estimate <- stats::coef(x)
  table <- data.frame(
    term = names(estimate),
    estimate,
    std.error = sqrt(diag(stats::vcov(x))),
    row.names = NULL
  )
  if (check_flag(conf.int)) {
    table[c("conf.low", "conf.high")] <- stats::confint(x, level = conf.level)
  }
  table
}

#' @rdname mcmc-methods
#' @export
glance.pgp_mcmc <- function(x, ...) {
  table <- varying_summary(x)
  data.frame(
    chains = ncol(x$draws),
    draws = nrow(x$draws),
    rhat = max(table$rhat),
    ess_bulk = min(table$ess_bulk),
    nobs = nobs(x$fit),
    converged = x$converged
  )
}

# A model may hold the heritable share constant, which says nothing of mixing.
varying_summary <- function(posterior) {
  table <- posterior$summary
  table[!(rownames(table) == "heritable_share" & table$sd %in% 0), ]
}

# A row for each draw, one chain after another.
parameter_draws <- function(posterior, derived = FALSE) {
  names <- dimnames(posterior$draws)$variable
  draws <- matrix(
    posterior$draws,
    ncol = length(names),
    dimnames = list(NULL, names)
  )
  draws[, derived | !names %in% c("heritable_share", "loglik"), drop = FALSE]
}

# posterior takes a range below 2e-16 for a constant, so the diagnostics, which
# have no units, get draws that have none.
summarise_chains <- function(draws) {
  rows <- apply(draws, 3L, function(values) {
    limits <- stats::quantile(values, c(0.5, 0.025, 0.975), names = FALSE)
    scaled <- values / 2^floor(log2(max(abs(values))))
    c(
      mean = mean(values),
      sd = stats::sd(values),
      median = limits[[1L]],
      lower = limits[[2L]],
      upper = limits[[3L]],
      rhat = posterior::rhat(scaled),
      # It warns when it caps the size of antithetic draws.
      suppressWarnings(c(
        ess_bulk = posterior::ess_bulk(scaled),
        ess_tail = posterior::ess_tail(scaled)
      ))
    )
  })
  as.data.frame(t(rows))
}

# Why the chains have not converged, in words, or NULL.
convergence_faults <- function(posterior) {
  table <- varying_summary(posterior)
  fault <- function(text, passed) {
    failed <- rownames(table)[!passed %in% TRUE]
    if (length(failed) > 0L) paste0(text, " for ", toString(failed, 60L), ".")
  }
  faults <- c(
    fault("R-hat is not below 1.01", table$rhat < 1.01),
    fault("The bulk effective size is below 400", table$ess_bulk >= 400),
    if (isTRUE(clade_disagreement(posterior) > 0.05)) {
      "The chains disagree on the clades."
    }
  )
  if (length(faults) > 0L) {
    paste(
      c(
        "The chains have not converged.",
        faults,
        "Raise `thin` or `draws`, and `warmup`."
      ),
      collapse = " "
    )
  }
}

# The mean over the clades in doubt, so that the sure ones do not dilute it.
clade_disagreement <- function(posterior) {
  clades <- posterior$clades
  open <- abs(clades$probability - 0.5) < 0.4
  sum(clades$sd[open]) / max(sum(open), 1L)
}

#' @export
print.pgp_mcmc <- function(x, ...) {
  size <- dim(x$draws)
  writeLines(c(
    sprintf(
      "%s: %s of %s, after %s of warm-up",
      if (x$settings$prior_only) "Prior" else "Posterior",
      count_of(size[[2L]], "chain"),
      count_of(size[[1L]], "draw"),
      format_number(x$settings$warmup, 15L)
    ),
    ""
  ))
  print_chains(x$summary)
  if (x$settings$sample_tree) {
    print_clades(x)
  }
  write_notes(convergence_faults(x))
  invisible(x)
}

print_chains <- function(summary) {
  shown <- utils::head(summary, 16L)
  table <- cbind(
    matrix(
      format_number(unlist(shown[c("median", "sd", "lower", "upper")])),
      nrow(shown)
    ),
    sprintf("%.3f", shown$rhat),
    sprintf("%.0f", shown$ess_bulk),
    sprintf("%.0f", shown$ess_tail)
  )
  dimnames(table) <- list(
    rownames(shown),
    c("Median", "SD", "2.5%", "97.5%", "R-hat", "Bulk ESS", "Tail ESS")
  )
  print(noquote(table), right = TRUE)
  if (nrow(summary) > nrow(shown)) {
    writeLines(sprintf("summary() has %d more.", nrow(summary) - nrow(shown)))
  }
}

print_clades <- function(posterior) {
  clades <- posterior$clades
  own <- clades$probability[!is.na(clades$node)]
  shown <- utils::head(clades, 8L)
  writeLines(c(
    "",
    sprintf(
      "Clades of the summary tree with a probability of 0.95 or more: %d of %d",
      sum(own >= 0.95),
      length(own)
    ),
    if (posterior$settings$chains > 1L) {
      sprintf(
        "Mean SD between chains of the doubtful clades' frequencies: %.3f",
        clade_disagreement(posterior)
      )
    },
    "The likeliest clades:",
    sprintf(
      "  %.3f  %s",
      shown$probability,
      vapply(shown$tips, toString, "", 66L)
    )
  ))
}
