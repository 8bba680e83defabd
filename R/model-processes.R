#' Processes: how curves change along the tree
#'
#' A process is a model of evolution, as in PGLS. It gives the phylogenetic
#' covariance \eqn{k_T(i, j)} between the heritable parts of two nodes' curves.
#'
#' * `process_ou()` is the Ornstein-Uhlenbeck process, and is the default.
#'   Curves are pulled back towards the mean curve, so a lineage gradually
#'   forgets its past. For a path of length \eqn{d} between two nodes,
#'   \eqn{k_T = \exp(-d / \mu)}. Other packages write the strength of the pull
#'   as alpha, which is 1 / `mu`. The phylogenetic half-life is
#'   \eqn{\mu \log 2}. The root is drawn from the stationary distribution, and
#'   the tree need not be ultrametric.
#' * `process_bm()` is Brownian motion, in which \eqn{k_T} is the distance from
#'   the root to the common ancestor. The root's heritable curve is the mean
#'   curve. A root edge is not used.
#' * `process_eb()` is an early burst. It is Brownian motion whose rate is
#'   \eqn{\sigma^2} at the root, and falls by a factor of e over each time
#'   \eqn{\mu}. For a common ancestor at a distance \eqn{u} from the root,
#'   \eqn{k_T = \mu (1 - \exp(-u / \mu))}. The estimate of \eqn{\mu} is at least
#'   1/50 of the tree's height. Branch lengths cannot be estimated under it.
#' * `process_se()` changes smoothly in time, with
#'   \eqn{k_T = \exp(-d^2 / (2 \mu^2))}. It is for a single [lineage()] only,
#'   since on a branching tree that formula is not a valid covariance. It takes
#'   up to 6,000 readings.
#'
#' @param mu A positive number, the time scale in the units of branch length,
#'   or `NULL` to estimate it.
#' @return A process, of class `pgp_process`, for [pgp_model()].
#' @seealso [process_markov()] for a covariance in time of your own.
#' @examples
#' process_ou()
#' pgp_model(process = process_bm())
#' @name processes
NULL

#' @rdname processes
#' @export
process_ou <- function(mu = NULL) {
  new_process(
    "ou",
    "Ornstein-Uhlenbeck",
    c(mu = given_or_na(mu, check_positive))
  )
}

#' @rdname processes
#' @export
process_bm <- function() {
  new_process("bm", "Brownian motion")
}

#' @rdname processes
#' @export
process_eb <- function(mu = NULL) {
  new_process("eb", "an early burst", c(mu = given_or_na(mu, check_positive)))
}

#' @rdname processes
#' @export
process_se <- function(mu = NULL) {
  new_process(
    "se",
    "squared exponential in time",
    c(mu = given_or_na(mu, check_positive)),
    dense = TRUE
  )
}

# What stands in for the process when there is no tree.
process_none <- function() {
  new_process("none", "independent curves")
}

# `family` selects the process in src/bind_types.cpp. A `dense` process is not
# Markov, so the tree cannot be pruned.
new_process <- function(family, label, values = double(), dense = FALSE) {
  structure(
    list(family = family, label = label, values = values, dense = dense),
    class = "pgp_process"
  )
}

# The time scale's row of the parameter table: see model-parameters.R. Its
# coordinate is zero for Brownian motion.
time_scale <- list(
  transform = "rate",
  unit = "height",
  bounds = function(scales) {
    c(1e-5, log1p(20 * scales$height / scales$shortest))
  },
  start = function(scales, guess) scales$height,
  starts = c(0, Inf),
  skew = 1.5,
  along = "tree",
  no_signal = TRUE,
  reach = 1.5,
  linear = 0.05,
  prior = function(scales) list("lognormal", scales$height, 1.5)
)

custom_family <- list(
  parameters = list(mu = time_scale),
  accrued = function(process, mu, height) custom_variance(process, mu, height),
  timed = TRUE
)

# What the rest of the package knows of each family:
#   parameters  its rows of the parameter table
#   accrued     gives accrued_variance(), if the C++ cannot
#   stationary  TRUE if its variance is sigma^2 at all times, whatever mu is
#   from_zero   TRUE if it has no variance at the root
#   half_life   what mu log 2 is called, if not just that
#   timed       TRUE if it depends on the time since the root, so that the
#               branches cannot be estimated
process_families <- list(
  ou = list(parameters = list(mu = time_scale), stationary = TRUE),
  bm = list(from_zero = TRUE),
  eb = list(
    # A short mu leaves relatives more alike, not less.
    parameters = list(
      mu = utils::modifyList(
        time_scale,
        list(bounds = function(scales) c(1e-5, log1p(50)), no_signal = FALSE)
      )
    ),
    from_zero = TRUE,
    half_life = "half-life of the rate",
    timed = TRUE
  ),
  se = list(parameters = list(mu = time_scale), stationary = TRUE),
  none = list(),
  markov = custom_family,
  general = custom_family
)

process_family <- function(process) {
  process_families[[process$family]]
}

#' @export
print.pgp_process <- function(x, ...) {
  writeLines(paste0("Process: ", x$label, describe_values(x$values)))
  invisible(x)
}
