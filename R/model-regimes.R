#' Regimes: rates and optima that differ over the tree
#'
#' Do the curves evolve faster in one habitat, or towards a different optimum? A
#' regime is a state, such as a habitat, that each part of the tree was in. Two
#' arguments of [pgp_model()] let the regime change how the curves evolve, as
#' OUwie does for a single trait. You can use both together, and with covariates
#' in the `mean`.
#'
#' * `rate = ~habitat` gives each regime its own rate of evolution. Read the
#'   rates with [pgp_rates()].
#' * `optimum = ~habitat` gives each regime an optimum curve, towards which
#'   [process_ou()] pulls its lineages. Read the optima with [pgp_groups()] or
#'   [pgp_effects()].
#'
#' @section How to give the regimes:
#' The formula names one of these:
#'
#' * A column of `data` with the state of each tip. The states of the ancestors
#'   are then reconstructed from the taxa that have a value.
#' * `regime`, if the tree is a `simmap` from phytools. A `multiSimmap` is
#'   fitted as a [sample of trees][pgp_fits].
#' * A column with a state for every node, which holds on the branch above that
#'   node. The ancestors' states may be the tree's node labels, as OUwie keeps
#'   them. The name `regime` reads such labels alone, and puts each tip in its
#'   parent's regime.
#'
#' `NA`, a blank and `?` mean that the state is unknown. Any other text is a
#' regime. A warning names states that look like typing errors, such as `Forest`
#' beside `forest`. There may be 2 to 30 regimes.
#'
#' The first regime is the baseline with which the others are compared. It is a
#' factor's first level, or else the first in sorted order. Over a sample of
#' maps it is the first regime that every map has, and only the regimes that all
#' the maps have are pooled.
#'
#' When the ancestors' states are reconstructed, all changes of state are taken
#' to be equally likely, at the rate that fits the states best. The curves play
#' no part in this. Each half of a branch then counts as a mixture of the
#' regimes, by their probabilities at the nearer node. To carry the uncertainty
#' of the history into the intervals, fit a `multiSimmap`. If the branches that
#' leave the root of a map start in different regimes, the root is an equal
#' mixture of those.
#'
#' Do not reorder a tree after mapping it. Functions such as ape's `ladderize()`
#' and `rotate()`, and phytools' `rotateNodes()`, move the branches and leave
#' the map behind. The fit refuses such a tree if it can detect that, but it
#' cannot always do so. phytools' `reorderSimmap()` and `drop.tip.simmap()` are
#' safe.
#'
#' @section Rates:
#' The fit's `sigma` and heritable share are those of the first regime. A regime
#' named `b` evolves `ratio_b` times as fast, and [coef()] gives that ratio
#' unless you fixed it with `ratios`. All regimes share `mu` and `specific`.
#' [pgp_loglik()] and [pgp_simulate()] need you to give `ratios`, and
#' [pgp_simulate()] also needs a `simmap`.
#'
#' @section Optima:
#' This is the model of Hansen (1997). A lineage approaches the optimum of its
#' regime gradually. So a node's expected curve is a weighted mean of the optima
#' that its lineage has lived under, and the weights fade over the time `mu`.
#' The root is drawn from the stationary distribution about the optimum of its
#' own regime.
#'
#' The regime is the first term of the mean. [pgp_effects()] therefore gives the
#' first regime's optimum, and the others' differences from it. Giving a regime
#' in `newdata` puts a node at that optimum.
#'
#' An optimum is known only as well as `mu` is, so its band is averaged over the
#' values of `mu` that the data allow. The band of a difference between optima
#' allows for that to first order. If the data cannot rule out, at 5%, a
#' `mu` of ten times the tree's height, the curves may simply be drifting. An
#' optimum could then be any distance away, and asking for one is an error that
#' says so. The ancestors and [pgp_test_effects()] are not affected. In that
#' case fit `mean = ~habitat`, which gives the curves that the groups have
#' reached so far.
#'
#' So that REML compares values of `mu` fairly, the columns of the design are
#' made orthogonal, with a mean square of 1.
#'
#' @section Limits:
#' Regimes belong to one given tree, so its branches cannot be estimated,
#' searched or sampled. [pgp_mcmc()] needs any ratios to be fixed, and `mu` too
#' if there are optima. `rate` needs a Markov process, and cannot be used with
#' [kernel_warped()].
#'
#' @references Hansen, T. F. (1997) Stabilizing selection and the comparative
#'   analysis of adaptation. *Evolution* 51, 1341-1351.
#' @seealso [pgp_shifts()] to find regimes without being told.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' x <- seq(0, 1, by = 0.1)
#' data <- data.frame(
#'   taxon = tree$tip.label,
#'   habitat = rep(c("forest", "open"), each = 15)
#' )
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(0.2), noise = 0.1)
#' curves <- as.matrix(pgp_simulate(tree, x, truth)) +
#'   outer(data$habitat == "open", 3 * sin(pi * x))
#'
#' fit <- pgp_fit(curves, tree, pgp_model(optimum = ~habitat), data)
#' plot(pgp_effects(fit))
#' plot(pgp_ancestors(fit))
#' @name regimes
NULL

# What pgp_model() takes of regimes. On a tree, `model$regimes` has the history
# (see data-tree-regimes.R) of the `rate`, of the `optimum` or of both: see
# problem-regimes.R.

# A formula with one variable, or NULL for none. Regimes are always a factor, so
# factor(code) is the same as code.
check_regime_formula <- function(formula, name) {
  if (is.null(formula)) {
    return(NULL)
  }
  if (rlang::is_formula(formula, lhs = FALSE)) {
    term <- formula[[2L]]
    if (rlang::is_call(term, c("factor", "as.factor"), n = 1L)) {
      formula[[2L]] <- term[[2L]]
    }
  }
  if (
    !rlang::is_formula(formula, lhs = FALSE) ||
      !(is.name(formula[[2L]]) || identical(formula[[2L]], 1))
  ) {
    rule <- "~1, or the name of one factor or column of text, like ~habitat"
    abort_argument(name, rule, formula)
  }
  environment(formula) <- baseenv()
  if (is.name(formula[[2L]])) formula
}

# Completes new_model().
with_checked_regimes <- function(model) {
  for (name in c("rate", "optimum")) {
    model[name] <- list(check_regime_formula(model[[name]], name))
  }
  if (!is.null(model$rate) && (is_warped(model) || model$process$dense)) {
    abort(
      "model",
      "{.arg rate} cannot differ between regimes under a warped kernel, or a
       process that is not Markov."
    )
  }
  if (!is.null(model$optimum) && model$process$family != "ou") {
    abort(
      "model",
      c(
        "{.arg optimum} needs {.fn process_ou}, not {model$process$label}.",
        i = "For groups that simply differ, use {.arg mean}."
      )
    )
  }
  shared <- intersect(all.vars(model$optimum), all.vars(model$mean))
  if (length(shared) > 0L) {
    abort(
      "model",
      "{.field {shared}} is in both {.arg optimum} and {.arg mean}. Keep one."
    )
  }
  check_ratios(model$ratios, model$rate)
  model
}

check_ratios <- function(ratios, rate) {
  if (is.null(ratios)) {
    return()
  }
  if (
    !is.numeric(ratios) ||
      !rlang::is_named(ratios) ||
      anyDuplicated(names(ratios)) ||
      !isTRUE(all(ratios >= 1e-12 & ratios <= 1e12))
  ) {
    abort_argument("ratios", "named numbers from 1e-12 to 1e12", ratios)
  }
  if (is.null(rate)) {
    abort("model", "{.arg ratios} needs regimes, as in {.code rate = ~diet}.")
  }
}

check_ratios_given <- function(model) {
  rate <- model$regimes$rate
  free <- names(rate$ratios) %in% names(which(is.na(c(double(), rate$values))))
  if (any(free)) {
    abort(
      "model",
      "{.arg ratios} must give {.val {regime_levels(rate)[free]}}, since nothing
       is estimated here."
    )
  }
}

# The mean, with the regime of any optimum as its first term.
mean_formula <- function(model) {
  formula <- taxon_formula(model)
  if (!is.null(model$optimum)) {
    formula[[2L]] <- call("+", model$optimum[[2L]], formula[[2L]])
  }
  formula
}

has_regimes <- function(model) {
  !is.null(model$rate) || !is.null(model$optimum)
}

# Whether the model has any use for `data`.
reads_data <- function(model) {
  has_covariates(model) || has_regimes(model)
}

# For a verb that changes the tree. `what` is the subject of a sentence.
check_no_regimes <- function(model, what) {
  if (has_regimes(model)) {
    abort(
      "regimes",
      c(
        "{what} cannot be inferred with regimes, which belong to the branches of
         one given tree.",
        i = "Infer the tree without {.arg rate} and {.arg optimum}, then fit
             them on it."
      )
    )
  }
}

describe_regimes <- function(model) {
  formulas <- Filter(length, unclass(model)[c("rate", "optimum")])
  paste0(
    ", ",
    names(formulas),
    " ",
    vapply(formulas, deparse1, ""),
    collapse = "",
    recycle0 = TRUE
  )
}

# A regime's rate is `sigma`^2 times its parameter, which has this name.
ratio_names <- function(levels) {
  paste0("ratio_", levels)
}

is_ratio <- function(names) {
  startsWith(as.character(names), "ratio_")
}

# Their row of the parameter table.
ratio_parameter <- list(
  transform = "log_scale",
  bounds = function(scales) log(c(1e-4, 1e4)),
  start = function(scales, guess) 1,
  reach = 1.5,
  linear = 1
)
