#' Confidence intervals for a fit's parameters
#'
#' There are three methods, and the default is usually the best.
#'
#' * `"profile"` gives the values whose [profile][profile.pgp_fit]
#'   log-likelihood is within `qchisq(level, 1) / 2` of the maximum. It respects
#'   every constraint. An end at 0 or `Inf` means that the data set no limit on
#'   that side. A regime's ratio of rates gets the interval of [pgp_rates()]
#'   instead.
#' * `"wald"` gives the estimate plus and minus a multiple of its standard
#'   error, as in Kerr (2012). It can reach below zero, and is `NA` for an
#'   estimate at a boundary.
#' * `"bootstrap"` gives the quantiles of `pgp_bootstrap()`. That simulates data
#'   sets from the fit and fits each one again, including its covariance and any
#'   branches. It follows [set.seed()], and runs in parallel under a
#'   [future::plan()].
#'
#' Under the default model, all three allow for the number of independent traits
#' that the curves are worth, and `lambda` and `noise` get no interval: see
#' [summary()][summary.pgp_fit]. Under the kernel model they assume that the
#' curves follow the kernel.
#'
#' @param object,fit A `pgp_fit`.
#' @param parm Names or positions in `coef(object)`. `NULL` takes them all, but
#'   leaves out the ages if there are over 12 to profile. You may also name
#'   `"heritable_share"`, if the fit estimated `sigma` and not the branches.
#' @param level A number between 0 and 1.
#' @param method A string: `"profile"`, `"wald"` or `"bootstrap"`.
#' @param nsim A whole number: how many data sets the bootstrap simulates.
#' @param ... Unused.
#' @return `confint()`: a matrix with a row for each parameter and a column for
#'   each end. `pgp_bootstrap()`: a matrix of estimates, with a row for each
#'   data set. A row is `NA`, with a warning, if its likelihood was singular.
#'   Where [coef()] is `NA`, only the profile gives an interval.
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):2,C:3);")
#' curves <- pgp_simulate(tree, 0:30, kerr_model(2, 1.5, 6))
#' fit <- pgp_fit(curves, tree, kerr_model(), branches = "clock")
#'
#' confint(fit)
#' confint(fit, method = "wald")
#' pgp_bootstrap(fit, nsim = 3)
#' @importFrom stats confint
#' @export
confint.pgp_fit <- function(
  object,
  parm = NULL,
  level = 0.95,
  method = c("profile", "wald", "bootstrap"),
  nsim = 200,
  ...
) {
  check_dots_empty(...)
  method <- check_choice(method, c("profile", "wald", "bootstrap"))
  tails <- interval_tails(level)
  share <- method == "profile" && has_share_profile(object)
  parm <- check_parm(
    parm,
    object,
    if (method == "profile") 12L else Inf,
    if (share) "heritable_share"
  )
  z <- stats::qnorm(tails)
  ends <- switch(
    method,
    profile = profile_intervals(object, parm, z[2L]),
    wald = stats::coef(object)[parm] +
      outer(sqrt(diag(stats::vcov(object)))[parm], z),
    bootstrap = t(apply(
      pgp_bootstrap(object, nsim)[, parm, drop = FALSE],
      2L,
      stats::quantile,
      tails,
      na.rm = TRUE,
      type = 6L
    ))
  )
  ends[parm %in% described_parameters(object), ] <- NA
  dimnames(ends) <- list(
    parm,
    percent_names(tails)
  )
  ends
}

# `errors` are the standard errors, which set the first steps.
profile_intervals <- function(
  fit,
  parm,
  z,
  errors = if (any(parm %in% names(stats::coef(fit)))) {
    sqrt(diag(stats::vcov(fit)))
  }
) {
  engine <- local_engine(fit_to_problem(fit))
  delayedAssign("traces", ratio_traces(fit))
  tick <- local_ticker("Profiling", total = length(parm))
  t(vapply(
    parm,
    function(name) {
      on.exit(tick())
      if (name %in% described_parameters(fit)) {
        return(c(NA_real_, NA_real_))
      }
      if (is_ratio(name)) {
        return(tested_ratio(fit, traces, name, 2 * stats::pnorm(z) - 1))
      }
      path <- if (name == "heritable_share") {
        share_path(fit, engine)
      } else {
        new_path(fit, engine, name, "profile")
      }
      step <- min(z * errors[name], path$size / 2, na.rm = TRUE)
      step <- max(step, 1e-6 * path$size)
      c(interval_end(path, -step, z), interval_end(path, step, z))
    },
    double(2L)
  ))
}

# Where the root of the deviance reaches `z`, in the direction of `step`. That
# root is nearly linear, so a few values find it.
interval_end <- function(path, step, z) {
  excess <- function(value) {
    min(sqrt(2 * max(path$peak - path$loglik(value), 0)), 5 * z) - z
  }
  limit <- path$limits[1L + (step > 0)]
  inside <- c(path$estimate, -z)
  # Each step is at least 1.2 times the last, so these pass either guard below.
  for (attempt in seq_len(150L)) {
    value <- clamp(
      path$estimate + step,
      max(path$limits[1L], path$open * inside[1L] / 4),
      path$limits[2L]
    )
    if (
      any(
        inside[1L] == limit,
        step > 1e4 * path$size,
        path$open & value < 1e-10 * path$size
      )
    ) {
      break
    }
    trial <- c(value, excess(value))
    if (trial[2L] > 0) {
      ends <- if (step > 0) cbind(inside, trial) else cbind(trial, inside)
      root <- stats::uniroot(
        excess,
        ends[1L, ],
        f.lower = ends[2L, 1L],
        f.upper = ends[2L, 2L],
        tol = 2e-4 * abs(value - inside[1L])
      )$root
      return(if (all(step > 0, path$cornered(root))) limit else root)
    }
    inside <- trial
    step <- step * min(1.2 * z / (trial[2L] + z), 4)
  }
  limit
}

#' @rdname confint.pgp_fit
#' @export
pgp_bootstrap <- function(fit, nsim = 200) {
  fit <- check_fit(fit)
  check_parm(NULL, fit)
  estimates <- do.call(
    rbind,
    map_repeats(seq_len(check_count(nsim)), bootstrap_once, fit)
  )
  failed <- sum(rowSums(!is.na(estimates)) == 0L)
  if (failed > 0L) {
    warn(
      "bootstrap",
      "{failed} of {nsim} simulated data sets had a singular likelihood, and
       gave no estimate."
    )
  }
  estimates[, is.na(stats::coef(fit))] <- NA
  estimates
}

# A data set near a ridge gives the extreme estimates. Leaving them out, as
# coef() would, would narrow the intervals.
bootstrap_once <- function(index, fit) {
  tryCatch(
    optimum_values(refit(fit, stats::simulate(fit)[[1L]])),
    evocurve_error_singular = function(error) NA * stats::coef(fit)
  )
}
