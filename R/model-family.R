#' Positive curves and counts
#'
#' A growth rate cannot be negative, and no more seeds germinate than were sown.
#' The `family` of [pgp_model()] says what kind of readings you have, as in a
#' generalised linear model. Leave the readings themselves untransformed.
#'
#' The curves then evolve on a transformed scale, the link scale. A reading
#' depends on its value \eqn{\eta} on that scale, which is the taxon's curve
#' plus the individual's own part and the noise. So for counts, `within` and
#' `noise` describe overdispersion.
#'
#' | `family` | `y` | Given \eqn{\eta} |
#' |---|---|---|
#' | `"gaussian"` | Any number | \eqn{y = \eta} |
#' | `"positive"` | Zero or more | \eqn{\eta = ((y / u + c)^p - 1) / p} |
#' | `"binomial"` | Successes out of `trials` | Probability `plogis(eta)` |
#' | `"poisson"` | A count | Mean `exp(eta)`, times any `trials`: the exposure |
#'
#' If you give no family, it is `"binomial"` for curves that have `trials`, and
#' `"gaussian"` for any others, unless they are running totals. If you choose
#' `"gaussian"` or `"positive"` for curves with `trials`, the proportion
#' `y / trials` is fitted.
#'
#' @section The transform of a positive curve:
#' This is a Box-Cox transform. Its power \eqn{p} lies between 0, which is a
#' logarithm, and 1, which leaves the curves as they are. The fit chooses the
#' power under which whole curves are best predicted, whatever the tree and the
#' model. It then takes that power as known, prints it, and keeps it in
#' `fit$family`. The unit \eqn{u} is the median positive reading, and the shift
#' \eqn{c} is zero unless some readings are zero. The default model also lets
#' each taxon's whole curve be multiplied by a height of its own.
#' `vignette("methods", "evocurve")` has the details.
#'
#' True zeros are allowed. A reading is zero wherever \eqn{\eta} falls below the
#' transform of zero. A small negative reading is taken as such a zero, with a
#' message. It is an error if its size is over a tenth of the greatest reading.
#' A known `se` is carried through the transform.
#'
#' @section Censored readings:
#' A reading such as `<0.01` or `>3` is used for just what it says: the value
#' lay on that side of the limit. This is a Tobit model. [as_curves()] says how
#' to enter such readings, and plots show them at their limits. A count of
#' `>300` means 301 or more, and one of `<5` means 4 or fewer. So write "5 or
#' more" as `>4`.
#'
#' @section Running totals:
#' If you recount one dish of seeds each day, the counts never fall. If you
#' follow one cohort, its survivors never rise. Such counts are not independent,
#' and treating them so would give bands that are too narrow.
#'
#' The fit recognises running totals, because they reverse direction far less
#' often than independent counts would, and it says so in a note. Each count is
#' then weighted by what it adds to its neighbours, and the curves get the
#' matching `shape`. Give each dish its own `individual`. To decide the matter
#' yourself, give `running = TRUE` or `FALSE` to [pgp_model()].
#'
#' Totals may also come with no `trials` and no family, as counts, shares or
#' percentages. They are fitted as Poisson totals, in your own unit, if they
#' climb from zero in whole steps and in the bursts that chance events make. A
#' smooth growth curve does not do that, even if it follows the weather. The fit
#' cannot tell if you counted only a few times or about ten events, or if
#' percentages come from dishes of unequal size. A message then suggests
#' `running = TRUE`. Counts with their `trials` give narrower bands, and
#' survivors always need their `trials`.
#'
#' @section Which scale are the results on?:
#' Curves are on the scale of the data, and are per trial if there are `trials`.
#' That holds for predictions, draws, [pgp_groups()], [pgp_loo()], `fitted()`,
#' `residuals()` and plots. Give `scale = "link"` for curves on the link scale.
#' Parameters, effects, shares, rates and tests are always on the link scale.
#' `simulate()` gives counts.
#'
#' An estimate and its band are found on the link scale and then transformed
#' back. So the estimate is a posterior median, though its column is named
#' `mean`, and the band is not symmetric. `sd` is the posterior standard
#' deviation on the scale of the data. A group's curve is that of a typical
#' taxon in the group.
#'
#' Under `"poisson"`, `type = "observation"` predicts a new count. Under
#' `"binomial"` it predicts the probability of success in a new batch, since
#' that batch's number of trials is not known. [pgp_loo()] and [pgp_compare()]
#' do use each reading's trials.
#'
#' The likelihoods of different families cannot be compared. Use
#' [pgp_compare()], which ranks them by how well they predict taxa that were
#' held out.
#'
#' @section Accuracy and limits:
#' Counts, zeros and censored readings are fitted by expectation propagation,
#' which replaces each one by a Gaussian value with a known error. We checked it
#' against brute-force integration on tiny cases, with zeros, 1 to 5 trials and
#' a standard deviation of up to 3 on the link scale. The log-likelihood was
#' within 0.03, and the posterior means were within 0.04 standard deviations.
#' Profiles, tests, posteriors and tree searches hold those Gaussian values
#' fixed.
#'
#' * If a positive curve has few readings and collapses just past its peak, the
#'   fit may put too high a peak between its last readings. Its band is wide
#'   there.
#' * Where the counts are all zeros or all successes, bands on the link scale
#'   can be too narrow.
#' * With one count at each point of a coarse grid, `noise` is hard to tell from
#'   a rough `specific` part. Mistaking one for the other widens the ancestors'
#'   bands.
#' * The kernel model takes counts and zeros only without channels, and needs
#'   `within = 0` if there are individuals. The default model has no such limit.
#' * [pgp_components()] and [pgp_objective()] take only Gaussian curves.
#'
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(16)
#' truth <- pgp_model(
#'   kernel_matern(1, 8), process_ou(1), noise = 0.2, family = "binomial"
#' )
#' latent <- function(x) 2 - ((x - 18) / 6)^2
#' seeds <- pgp_simulate(tree, seq(5, 30, 5), truth, mean = latent, trials = 25)
#'
#' fit <- pgp_fit(seeds, tree)
#' plot(predict(fit, nodes = 1:4))
#' predict(fit, nodes = 17, scale = "link")
#' @name families
NULL

family_names <- c("gaussian", "positive", "binomial", "poisson")

check_family <- function(family) {
  if (!is.null(family) && !rlang::is_string(family, family_names)) {
    rule <- paste("one of", toString(dQuote(family_names, FALSE)))
    abort_argument("family", rule, family)
  }
  family
}

family_name <- function(model, curves) {
  model[["family"]] %||% if (is.null(curves$trials)) "gaussian" else "binomial"
}

# The model of the latent curve.
without_family <- function(model) {
  model["family"] <- list(NULL)
  model$running <- NULL
  model
}

# These three take a family as new_family() makes it, or NULL.
has_link <- function(family) {
  !is.null(family) && family$name != "gaussian"
}

is_count <- function(family) {
  isTRUE(family$name %in% c("binomial", "poisson"))
}

describe_link <- function(family) {
  if (is_count(family)) {
    return(if (family$name == "binomial") "logit" else "log")
  }
  shift <- family$shift * family$unit
  paste0(
    if (family$power == 0) "log" else "power ",
    if (family$power > 0) format_number(family$power, 2L),
    if (shift > 0) paste(" of y +", format_number(shift, 2L))
  )
}
