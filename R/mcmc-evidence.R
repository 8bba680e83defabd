#' Marginal likelihoods and Bayes factors
#'
#' `pgp_bayes_factor()` says how strongly the curves favour one model over
#' another, such as one process, kernel or topology. A positive
#' `log_bayes_factor` favours that row's model over the first. It is a natural
#' logarithm, so 3 means odds of about 20 to 1. Its error comes from the random
#' sampling, and should be small beside it.
#'
#' The Bayes factor is a ratio of marginal likelihoods.
#' `pgp_marginal_likelihood()` computes one, by averaging the likelihood over
#' the priors of everything that the posterior sampled: the parameters, the ages
#' and the topology.
#'
#' @section What can be compared:
#' A Bayes factor depends on the priors however much data there are, so check
#' that your conclusion survives a change of them. The mean curve has a flat
#' prior, so the models must have the same mean.
#'
#' A learned covariance is taken as known, so default models can be compared
#' only if they learned the same one. To compare kernels, give every model
#' `covariance = "kernel"`. The default model cannot be compared with the kernel
#' model.
#'
#' @section The method:
#' The estimate is by annealed importance sampling. Each of `runs` independent
#' runs starts from a t distribution that was fitted to the parameters'
#' posterior, and from the prior of the tree. It then moves to the posterior in
#' `steps` steps. With fixed branches one step is enough, which is plain
#' importance sampling. The runs are made in parallel under a [future::plan()].
#'
#' The Monte Carlo error comes from the scatter of the runs' weights. It cannot
#' be trusted if a few runs hold all the weight, and a warning then says so.
#'
#' @param posterior The result of [pgp_mcmc()].
#' @param runs,steps Whole numbers, or `NULL`: 4,000 runs of one step with fixed
#'   branches, and otherwise 100 runs of 20 steps for each estimated age.
#' @param ... Two or more results of [pgp_mcmc()] or
#'   `pgp_marginal_likelihood()`, which may be named.
#' @return
#' * `pgp_marginal_likelihood()`: a list of class `pgp_marginal`, with the
#'   natural logarithm `log_marginal`, its Monte Carlo standard `error`, and the
#'   `effective` number of runs.
#' * `pgp_bayes_factor()`: a data frame with a row for each `model`, in the
#'   order given. It has `log_marginal` and its `error`; `log_bayes_factor`
#'   against the first model and its `factor_error`; and the model's posterior
#'   `probability` if all are equally likely beforehand.
#' @references Neal, R. M. (2001) Annealed importance sampling. *Statistics and
#'   Computing* 11, 125-139.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(10)
#' model <- function(kernel) {
#'   pgp_model(kernel, process_bm(), 0, noise = 0.1, covariance = "kernel")
#' }
#' curves <- pgp_simulate(tree, 0:10 / 10, model(kernel_se(1, 0.2)))
#' posterior <- function(kernel) {
#'   pgp_mcmc(pgp_fit(curves, tree, model(kernel)))
#' }
#'
#' pgp_bayes_factor(
#'   rough = posterior(kernel_matern(nu = 1 / 2)),
#'   smooth = posterior(kernel_se())
#' )
#' @export
pgp_marginal_likelihood <- function(posterior, runs = NULL, steps = NULL) {
  posterior <- opened(posterior)
  check_posterior(posterior)
  ages <- sum(posterior$target$dating$role == age_roles[["free"]])
  runs <- check_count(runs %||% if (ages > 0L) 100L else 4000L, "runs")
  steps <- check_count(steps %||% max(20L * ages, 1L), "steps")
  batches <- tabulate(seq_len(runs) %% min(runs, 8L) + 1L)
  tuning <- posterior$tuning
  # Many short steps do more than a few thorough ones.
  tuning$step[["tree_run"]] <- min(tuning$step[["tree_run"]], 10 * ages)
  tuning$rate <- pmin(tuning$rate, 1)
  # The weights change fastest near the prior, so the steps are shortest there.
  log_weights <- unlist(map_repeats(
    batches,
    anneal_runs,
    posterior$fit,
    posterior$target,
    tuning,
    (seq_len(steps) / steps)^3
  ))
  weights <- exp(log_weights - max(log_weights))
  effective <- sum(weights)^2 / sum(weights^2)
  if (!isTRUE(effective >= 20)) {
    warn(
      "convergence",
      c(
        "The marginal likelihood rests on about {format_number(effective, 2)}
         of its {runs} runs, so its error may be far too small.",
        i = "Raise {.arg steps} above {steps} in {.fn pgp_marginal_likelihood}."
      )
    )
  }
  structure(
    list(
      log_marginal = max(log_weights) + log(mean(weights)),
      error = stats::sd(weights) / mean(weights) / sqrt(runs),
      effective = effective,
      runs = runs,
      fit = posterior$fit
    ),
    class = "pgp_marginal"
  )
}

#' @rdname pgp_marginal_likelihood
#' @export
pgp_bayes_factor <- function(...) {
  names <- make.unique(names(rlang::enquos(..., .named = TRUE)))
  models <- lapply(list(...), opened)
  if (length(models) < 2L) {
    abort("argument", "A Bayes factor needs two posteriors or more.")
  }
  Map(
    check_class,
    models,
    list(c("pgp_mcmc", "pgp_marginal")),
    "pgp_mcmc()",
    names
  )
  check_same_evidence(lapply(models, `[[`, "fit"), names)
  marginals <- lapply(unname(models), function(model) {
    if (inherits(model, "pgp_mcmc")) pgp_marginal_likelihood(model) else model
  })
  value <- vapply(marginals, `[[`, 0, "log_marginal")
  error <- vapply(marginals, `[[`, 0, "error")
  data.frame(
    model = names,
    log_marginal = value,
    error = error,
    log_bayes_factor = value - value[[1L]],
    factor_error = c(0, sqrt(error[-1L]^2 + error[[1L]]^2)),
    probability = proportions(exp(value - max(value)))
  )
}

# The flat prior of the mean has an arbitrary height, which cancels only between
# models with the same mean.
check_same_evidence <- function(fits, names) {
  check_same_likelihood(fits)
  like_first <- function(fit) {
    same_points(list(fits[[1L]]$curves, fit$curves)) &&
      is_same(mean_form(fit), mean_form(fits[[1L]]))
  }
  other <- !vapply(fits, like_first, NA)
  if (any(other)) {
    abort(
      "comparison",
      c(
        "A Bayes factor needs the same curves and the same mean.",
        x = "{.val {names[other]}} differ{?s/} from {.val {names[[1L]]}} in one
             of them."
      )
    )
  }
}

#' @export
print.pgp_marginal <- function(x, ...) {
  writeLines(sprintf(
    "Log marginal likelihood: %.3f (Monte Carlo error %.3f, from %.0f runs)",
    x$log_marginal,
    x$error,
    x$runs
  ))
  invisible(x)
}
