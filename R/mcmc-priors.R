#' Priors for Bayesian inference
#'
#' `pgp_priors()` gives the priors that [pgp_mcmc()] would use for a fit. There
#' is one for each estimated parameter, and they are independent. You can print
#' them, replace some by name, and [simulate()] from them to see what values
#' they allow.
#'
#' The defaults are proper and weakly informative. They are scaled to the data,
#' so the results do not depend on your units. In the table, \eqn{s} is the
#' standard deviation of the curves about their mean, and \eqn{H} is the tree's
#' height.
#'
#' | Parameter | Default prior |
#' |---|---|
#' | `sigma` | log-normal, `sdlog` 1.5; median \eqn{s} |
#' | `lambda` | log-normal, `sdlog` 1.25; median a fifth of the range of x |
#' | `mu` | log-normal, `sdlog` 1.5; median \eqn{H} |
#' | `specific`, `within`, `noise` | exponential; mean \eqn{s / 2} |
#' | `root` | log-normal, `sdlog` 1; median \eqn{H} |
#'
#' Under Brownian motion the median of `sigma` is \eqn{s / \sqrt H}. The mean
#' curve has a flat prior, and a learned covariance is held fixed. For \eqn{n}
#' positions, the prior of `noise` is cut off below about
#' \eqn{10^{-6} s \sqrt n}, which is also the lowest value that a fit tries.
#'
#' @section Ages and trees:
#' There is a prior named `root` only if the fit estimated the root's age. It is
#' for the root's height above the oldest given age. When ages are estimated,
#' \eqn{H} does not depend on their estimates. It is the range of the given
#' ages, or else the unit of time that `mu` or `sigma` sets.
#'
#' If the tips are all of one age, the other ages have the prior of a Yule (pure
#' birth) process, given the root. Its rate is the one that would be expected to
#' give so many tips. So most splits are recent, and every ranked history, which
#' is a topology with the order of its splits, is equally likely.
#'
#' With fossils or calibrations, the topologies keep those probabilities. Time
#' is first rescaled so that the ages of a Yule process would be uniform. A node
#' then lies a Beta(\eqn{n}, 1) share of the way from the oldest given age below
#' it to its parent. Here \eqn{n} counts the node itself, and the estimated
#' nodes that can be reached downwards from it without passing a given age.
#'
#' @param fit A `pgp_fit`.
#' @param ... For `pgp_priors()`, priors that replace the defaults, named by
#'   parameter. Otherwise unused.
#' @param median,mean Positive numbers, in the parameter's units.
#' @param sdlog A positive number: the standard deviation of the logarithm.
#' @param shape A positive number. A shape of 1 is the exponential distribution.
#' @param object A `pgp_priors`.
#' @param nsim A whole number: how many draws.
#' @param seed A whole number for [set.seed()], or `NULL`.
#' @return
#' * `prior_lognormal()` and `prior_gamma()`: a `pgp_prior`.
#' * `pgp_priors()`: a named list of those, of class `pgp_priors`.
#' * `simulate()`: a data frame with a row for each draw and a column for each
#'   parameter and estimated age.
#' @examples
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, truth), tree)
#'
#' priors <- pgp_priors(fit, noise = prior_gamma(mean = 0.1, shape = 4))
#' priors
#' simulate(priors, 3)
#' @export
pgp_priors <- function(fit, ...) {
  fit <- opened(fit)
  check_sampled(fit)
  dating <- new_dating(fit, rearrange = FALSE)
  priors <- default_priors(fit, dating)
  changes <- check_priors(list(...), names(priors))
  priors[names(changes)] <- changes
  structure(priors, dating = dating, class = "pgp_priors")
}

#' @rdname pgp_priors
#' @export
prior_lognormal <- function(median, sdlog = 1) {
  new_prior("lognormal", check_positive(median), check_positive(sdlog))
}

#' @rdname pgp_priors
#' @export
prior_gamma <- function(mean, shape = 1) {
  new_prior("gamma", check_positive(mean), check_positive(shape))
}

new_prior <- function(family, scale, shape) {
  structure(
    list(family = family, scale = as.double(scale), shape = as.double(shape)),
    class = "pgp_prior"
  )
}

default_priors <- function(fit, dating) {
  scales <- fit$coordinates
  height <- scales$height <- prior_height(fit)
  stationary <- isTRUE(process_family(scales$process)$stationary)
  scales$accrued <- if (stationary) {
    1
  } else {
    accrued_variance(scales$process, height, height)[[1L]]
  }
  priors <- lapply(free_parameters(scales), function(row) {
    do.call(new_prior, row$prior(scales))
  })
  if (has_free_root(dating)) {
    priors$root <- new_prior("lognormal", height, 1)
  }
  priors
}

# Fits to the same curves on different topologies get the same height, and so
# the same priors.
prior_height <- function(fit) {
  timing <- fit$problem$timing
  if (length(timing$free) == 0L) {
    return(fit$problem$height)
  }
  heights <- c(
    diff(range(timing$times[-timing$free])),
    fit$values["mu"],
    fit$coordinates$smooth / fit$values[["sigma"]]^2
  )
  heights[[which(heights > 0)[[1L]]]]
}

check_priors <- function(priors, known) {
  if (length(priors) > 0L && !rlang::is_dictionaryish(priors)) {
    abort("argument", "Each prior must be named by its parameter, once.")
  }
  unknown <- setdiff(names(priors), known)
  if (length(unknown) > 0L) {
    abort(
      "argument",
      c(
        "There is a prior for {.val {unknown}}, which {?is/are} not estimated.",
        i = "This fit takes priors for {.val {known}}."
      )
    )
  }
  maker <- "prior_lognormal() or prior_gamma()"
  Map(check_class, priors, "pgp_prior", maker, names(priors))
}

prior_quantile <- function(prior, p) {
  if (prior$family == "gamma") {
    stats::qgamma(p, prior$shape, prior$shape / prior$scale)
  } else {
    stats::qlnorm(p, log(prior$scale), prior$shape)
  }
}

prior_draws <- function(prior, count) {
  prior_quantile(prior, stats::runif(count))
}

#' @rdname pgp_priors
#' @export
simulate.pgp_priors <- function(object, nsim = 1, seed = NULL, ...) {
  check_dots_empty(...)
  nsim <- check_count(nsim)
  seed <- local_given_seed(seed)
  columns <- lapply(object[names(object) != "root"], prior_draws, nsim)
  dating <- attr(object, "dating")
  if (!is.null(dating)) {
    ages <- replicate(nsim, prior_form(dating, object$root)$age)
    columns <- c(columns, age_variables(dating, ages))
  }
  structure(list2DF(columns), seed = seed)
}

#' @export
format.pgp_prior <- function(x, ...) {
  form <- c(
    gamma = "gamma, mean %s, shape %s",
    lognormal = "log-normal, median %s, sdlog %s"
  )
  shown <- format_number(c(
    x$scale,
    x$shape,
    prior_quantile(x, c(0.025, 0.975))
  ))
  sprintf(
    paste(form[[x$family]], "(95%% from %s to %s)"),
    shown[1L],
    shown[2L],
    shown[3L],
    shown[4L]
  )
}

#' @export
print.pgp_prior <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

#' @export
print.pgp_priors <- function(x, ...) {
  rows <- c(
    vapply(x, format, ""),
    ages = if (!is.null(attr(x, "dating"))) {
      "spread between the given ages and the root; see ?pgp_priors"
    }
  )
  writeLines(c("Priors", paste0("  ", format(names(rows)), "  ", rows)))
  invisible(x)
}
