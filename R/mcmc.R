#' Sample the posterior of the parameters, the ages and the tree
#'
#' With few species, one best estimate of `mu` or of the tree says too much.
#' This samples their Bayesian posterior by Markov chain Monte Carlo.
#' Predictions from the result average over that uncertainty.
#'
#' It samples the parameters that `fit` estimated, and the node ages if the fit
#' has `branches = "clock"`. With `sample_tree = TRUE` it samples the topology
#' too. Whatever the fit held fixed stays fixed, and so does the covariance
#' along x that it learned. The mean curve is integrated out under a flat prior,
#' so the likelihood is that of REML whatever the fit's `method` was.
#'
#' @section Has it converged?:
#' The printed table gives each variable's posterior median, standard deviation
#' and 95% credible interval. R-hat compares the chains, and should be below
#' 1.01. The effective sample sizes (ESS) say how many independent draws the
#' chains are worth, for the centre of the posterior and for its tails.
#'
#' You get a warning if any R-hat is 1.01 or more, if any bulk ESS is below 400,
#' or if the clades' frequencies differ between chains by a standard deviation
#' of over 0.05 on average. Then raise `thin` or `draws`, and `warmup`.
#'
#' @section The sampler:
#' Parameters are proposed by random walks, and from a t distribution that is
#' fitted to the posterior during warm-up. A tree is changed by runs of local
#' moves: a new age, an interchange of neighbours, or a subtree that is pruned
#' and grafted nearby. The moves are scored by a quick approximation, and each
#' run is then accepted or refused by the exact likelihood.
#'
#' The chains run in parallel under a [future::plan()]. They follow
#' [set.seed()], and give the same draws under any plan.
#'
#' @section Sampled trees:
#' Trees are rooted, dated and binary, with the prior that [pgp_priors()]
#' describes. Only tips may be measured, only tips and the root may have given
#' ages, and the mean may have no covariates. A fit with fixed branches is first
#' fitted again with `branches = "clock"`, which fixes the quantities that such
#' a fit cannot identify. Curves with gaps, and trees of more than a hundred
#' tips, may need a higher `thin`.
#'
#' @section Checkpoints:
#' If you give a `checkpoint` file, the run is saved after each round of draws,
#' which lasts from two seconds to a minute. Each save goes to a temporary file
#' that is then renamed, so an interruption cannot damage it.
#'
#' If the file already exists, the same call resumes from it, and gives the same
#' draws as a run that was never stopped. A higher `draws` extends a finished
#' run. If the file is damaged, or belongs to other data or arguments, you get
#' an error and the file is left untouched.
#'
#' @param fit A `pgp_fit`, with fixed or clock branches. The warping of a
#'   [kernel_warped()] must be given, not estimated.
#' @param sample_tree `TRUE` or `FALSE`: whether to sample the topology.
#' @param priors The result of [pgp_priors()], or a named list of the priors
#'   that replace the defaults.
#' @param chains,draws Whole numbers: how many chains, and draws from each.
#' @param warmup A whole number, 20 or more: how many draws each chain makes
#'   first, to tune the sampler. They are not kept.
#' @param thin A whole number: how many iterations make one draw.
#' @param prior_only `TRUE` or `FALSE`: whether to switch the likelihood off.
#' @param checkpoint The path of a file, or `NULL`.
#' @return A list of class `pgp_mcmc`, which survives [saveRDS()]. See
#'   [mcmc-methods], [pgp_result] and [pgp_bayes_factor()].
#'
#'   * `draws`: an array of draw, chain and variable. The variables are the
#'     parameters, the ages as [coef()] names them, `heritable_share` as in
#'     [summary.pgp_fit()], and `loglik`. With sampled trees,
#'     `tree_length` and an estimated `root_age` stand for the ages.
#'   * `converged`: `TRUE` or `FALSE`.
#'   * `priors` and `fit`: those that were used.
#'   * `tree`: the fit's tree, with the posterior mean of any estimated ages.
#'     With sampled trees it is the summary tree: the sampled topology whose
#'     clades have the greatest product of probabilities. Its node labels are
#'     those probabilities, and each age is the posterior mean age of the most
#'     recent common ancestor of the node's tips.
#'   * `trees`: with sampled trees, a `multiPhylo` of every draw, one chain
#'     after another.
#'   * `clades`: with sampled trees, a data frame of the clades that have a
#'     probability of 1% or more or are in the summary tree, likeliest first. It
#'     has their `tips` (a list), `probability`, its `sd` between chains, and
#'     their `node` in the summary tree or `NA`.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(10)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, truth), tree)
#'
#' posterior <- pgp_mcmc(fit)
#' posterior
#' @export
pgp_mcmc <- function(
  fit,
  sample_tree = FALSE,
  priors = list(),
  chains = 4,
  draws = 1000,
  warmup = 400,
  thin = 1,
  prior_only = FALSE,
  checkpoint = NULL
) {
  fit <- opened(fit)
  settings <- list(
    sample_tree = check_flag(sample_tree),
    chains = check_count(chains),
    warmup = check_count(warmup),
    thin = check_count(thin),
    prior_only = check_flag(prior_only)
  )
  draws <- check_count(draws)
  if (warmup < 20) {
    abort_argument("warmup", "20 or more", warmup)
  }
  if (!is.list(priors) || inherits(priors, "pgp_prior")) {
    abort_argument("priors", "made by pgp_priors(), or a named list", priors)
  }
  if (!is.null(checkpoint)) {
    check_checkpoint(checkpoint)
  }
  if (sample_tree) {
    fit <- with_clock(fit)
  }
  priors <- do.call(pgp_priors, c(list(fit), priors))
  dating <- new_dating(fit, sample_tree)
  check_result_size(
    as.double(max(draws, warmup)) * chains * (16 + 4 * length(dating$role))
  )

  # Drawn even when a run resumes, so that later random numbers are the same.
  seed <- draw_seed()
  job <- if (!is.null(checkpoint)) checkpoint_job(fit, priors, dating, settings)
  run <- if (!is.null(job)) read_checkpoint(checkpoint, job)
  run <- run %||%
    new_run(fit, new_target(fit, priors, dating, 1 - prior_only), chains, seed)
  run <- finish_run(run, fit, settings, draws, function(run) {
    if (!is.null(job)) write_checkpoint(checkpoint, job, run)
  })
  result <- new_posterior(run, fit, priors, settings, draws)
  result$call <- match.call()
  if (!result$converged) {
    warn("convergence", "{convergence_faults(result)}")
  }
  result
}

check_sampled <- function(fit) {
  timing <- fit_to_problem(fit)$timing
  if (identical(timing$type, "free")) {
    abort(
      "argument",
      c(
        "There is no prior for the lengths of {.code branches = \"free\"}.",
        i = "Fit with {.code branches = \"clock\"}, or hold the lengths by
             fitting on the tree {.code ape::as.phylo(fit)}."
      )
    )
  }
  check_regimes_held(fit$problem$model)
  table <- parameter_table(fit$problem$model$process)[fit$estimated]
  unsampled <- names(Filter(function(row) is.null(row$prior), table))
  if (length(unsampled) > 0L) {
    abort(
      "argument",
      c(
        "{.field {unsampled}} cannot be sampled.",
        i = "Hold the warping at given values in {.fn kernel_warped}, or use
             {.fn confint} on the fit."
      )
    )
  }
  if (length(fit$estimated) + length(timing$free) == 0L) {
    abort(
      "argument",
      c(
        "The fit estimated nothing, so there is nothing to sample.",
        i = "Leave a parameter {.code NULL}, or use
             {.code branches = \"clock\"}."
      )
    )
  }
}

# The fit with its ages estimated, as sampling trees needs.
with_clock <- function(fit) {
  problem <- fit_to_problem(fit)
  if (length(fit$tree$tip.label) < 3L) {
    abort(
      "tree",
      "{.code sample_tree = TRUE} needs a tree of three tips or more."
    )
  }
  if (!is.null(mean_coding(problem$model))) {
    abort(
      "covariates",
      c(
        "Trees cannot be sampled when the mean has covariates.",
        i = "Use {.code mean = ~1}, or fit on a {.cls multiPhylo} of given
             trees."
      )
    )
  }
  if (!is.null(problem$timing)) {
    return(fit)
  }
  check_free_branches(fit$model)
  inform(
    "refit",
    "Refitting with {.code branches = \"clock\"}, to sample dated trees."
  )
  dated <- fit_problem(
    with_timing(unfitted(problem), "clock"),
    fit$method,
    NULL,
    fit$control
  )
  dated <- with_family(dated, family_of(fit))
  dated$call <- fit$call
  dated$call$branches <- "clock"
  dated
}

# `history` holds the form of every draw, and `tuning` has its proposal fitted
# to all of them.
new_posterior <- function(run, fit, priors, settings, draws) {
  target <- run$target
  trace <- joined_trace(run, draws)
  rows <- stats::setNames(
    match(fit$estimated, names(engine_defaults)),
    fit$estimated
  )
  variables <- c(
    lapply(rows, function(row) trace$values[row, ]),
    if (!is.null(target$dating)) {
      age_variables(target$dating, trace$age, trace$parent)
    },
    if (!is.null(fit$tree)) {
      list(heritable_share = share_draws(fit, rows, trace, target$dating))
    },
    if (!settings$prior_only) list(loglik = drop(trace$loglik))
  )
  result <- list(
    format = fit_format,
    fit = fit,
    priors = priors,
    settings = settings,
    draws = array(
      unlist(variables, use.names = FALSE),
      c(draws, settings$chains, length(variables)),
      list(iteration = NULL, chain = NULL, variable = names(variables))
    ),
    target = target,
    tuning = fitted_proposal(run$tuning, trace$point),
    history = trace[c("parent", "age")],
    tree = fit$tree
  )
  if (settings$sample_tree) {
    summary <- summarise_trees(
      result$history,
      fit$tree$tip.label,
      settings$chains
    )
    result[names(summary)] <- summary
  } else if (!is.null(target$dating)) {
    result$tree <- with_times(
      fit_to_problem(fit),
      rowMeans(trace$age)[target$dating$place]
    )$tree
  }
  result$summary <- summarise_chains(result$draws)
  result$converged <- is.null(convergence_faults(result))
  structure(result, class = c("pgp_mcmc", "pgp_result"))
}

# The heritable share at each draw. `rows` are the parameters' in the trace.
share_draws <- function(fit, rows, trace, dating) {
  measured <- which(dating$taxon %in% fit$problem$measured)
  share <- function(draw) {
    fit$values[names(rows)] <- trace$values[rows, draw]
    height <- fit$problem$height
    if (!is.null(dating)) {
      height <- max(trace$age[, draw]) - min(trace$age[measured, draw])
    }
    proportions(variance_terms(fit$problem, fit$values, height))[["heritable"]]
  }
  vapply(seq_len(ncol(trace$values)), share, 0)
}
