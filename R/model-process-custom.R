#' Processes from your own covariance in time
#'
#' Use these if none of the built-in [processes] is the model of evolution that
#' you want. You give the covariance \eqn{k(s, t)} of one lineage's values at
#' two times, where time is the distance from the root. That fixes the
#' covariance \eqn{k_T} over the whole tree, under two assumptions (Moriarty
#' 2012): every lineage follows \eqn{k}, and two lineages are independent given
#' the past that they share. The result goes into [pgp_model()] or
#' [pgp_covariance()]. Branch lengths cannot be estimated under it.
#'
#' `process_markov()` is for a Markov process, whose future depends only on its
#' present value. For nodes whose common ancestor lived at time \eqn{u},
#' \eqn{k_T = k(s, u) k(t, u) / k(u, u)}. A fit is then as quick as with a
#' built-in process. A covariance that is not Markov is refused.
#'
#' `process_general()` is for any other process, and is approximate. It
#' conditions on the shared past at the times of all nodes, at 200 evenly spaced
#' times, and just before each split, to within 1e-5 of a standard deviation.
#' Time starts at the root, so the root's children share only its value. For a
#' Matern 3/2 covariance in time, the correlations are right to about 0.001.
#' Smoother processes fare worse, since more of their future depends on the fine
#' detail of their past. The squared exponential, whose past fixes all of its
#' future, is refused on a branching tree. The tree may have up to 2,000 nodes,
#' and a fit up to 6,000 readings.
#'
#' @param covariance A function of two vectors of times `s` and `t`, and perhaps
#'   of a time scale as its third argument, that returns the covariance of each
#'   pair. The kernel's `sigma` scales it.
#' @param mu A positive number, that time scale in the units of branch length,
#'   or `NULL` to estimate it.
#' @return A process, of class `pgp_process`.
#' @inherit pgp_components references
#' @examples
#' # The covariance of process_eb(), written out.
#' burst <- function(s, t, mu) -mu * expm1(-pmin(s, t) / mu)
#' set.seed(1)
#' tree <- ape::rtree(40)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_markov(burst, mu = 2),
#'                    noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' pgp_fit(curves, tree, pgp_model(process = process_markov(burst)))
#'
#' smooth <- function(s, t) (1 + abs(s - t)) * exp(-abs(s - t))
#' pgp_covariance(tree, process_general(smooth), nodes = 1:3)
#' @export
process_markov <- function(covariance, mu = NULL) {
  custom_process("markov", "a Markov covariance in time", covariance, mu)
}

#' @rdname process_markov
#' @export
process_general <- function(covariance, mu = NULL) {
  custom_process("general", "a general covariance in time", covariance, mu)
}

custom_process <- function(family, label, covariance, mu) {
  arguments <- if (is.function(covariance)) names(formals(covariance))
  if (!length(arguments) %in% 2:3 || "..." %in% arguments) {
    abort_argument(
      "covariance",
      "a function of s, t and perhaps mu",
      covariance
    )
  }
  scaled <- length(arguments) == 3L
  if (!scaled && !is.null(mu)) {
    abort(
      "argument",
      "{.arg mu} is given, but {.arg covariance} has no third argument to take
       it."
    )
  }
  values <- if (scaled) c(mu = given_or_na(mu, check_positive)) else double()
  process <- new_process(family, label, values, dense = family == "general")
  process$covariance <- self_contained(covariance)
  process
}

is_custom <- function(process) {
  !is.null(process[["covariance"]])
}

check_free_branches <- function(model) {
  check_no_regimes(model, "Branch lengths")
  if (isTRUE(process_family(model$process)$timed)) {
    abort(
      "model",
      c(
        "Branch lengths cannot be estimated under {model$process$label}.",
        i = "Keep the tree fixed, or use {.fn process_ou} or {.fn process_bm}."
      )
    )
  }
}

covariance_in_time <- function(process, s, t, mu) {
  values <- in_user_function(
    if (length(process$values) > 0L) {
      process$covariance(s, t, mu)
    } else {
      process$covariance(s, t)
    },
    "covariance"
  )
  if (!is.numeric(values) || length(values) != length(s)) {
    abort(
      "model",
      c(
        "{.arg covariance} must return a number for each pair of times, but for
         {length(s)} pair{?s} it gave {.obj_type_friendly {values}}.",
        i = "Use {.fn pmin} and {.fn ifelse} in place of {.fn min} and
             {.code if}."
      )
    )
  }
  as.double(values)
}

time_matrix <- function(process, times, mu) {
  outer(times, times, covariance_in_time, process = process, mu = mu)
}

# The `value` of f(mu), and its `slope` in log mu.
with_slope <- function(process, f, mu) {
  value <- f(mu)
  if (length(process$values) == 0L) {
    return(list(value = value, slope = 0 * value))
  }
  step <- if (process$dense) 1e-2 else 1e-4
  list(
    value = value,
    slope = (f(mu * exp(step)) - f(mu * exp(-step))) / (2 * step)
  )
}

# What accrued_variance() gives: here the mean variance up to the `height`.
custom_variance <- function(process, mu, height) {
  times <- height * 1:4 / 4
  variance <- with_slope(
    process,
    function(mu) {
      mean(covariance_in_time(process, times, times, mu))
    },
    mu
  )
  c(variance$value, variance$slope / variance$value)
}

# The decay and the variance gained from each time `from` to the later `to`.
markov_steps <- function(process, from, to, mu) {
  before <- covariance_in_time(process, from, from, mu)
  across <- covariance_in_time(process, from, to, mu)
  decay <- ifelse(before > 0, across / before, 0)
  cbind(
    decay,
    pmax(covariance_in_time(process, to, to, mu) - decay * across, 0)
  )
}
