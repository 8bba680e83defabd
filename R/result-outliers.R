#' Readings that a fit has set aside
#'
#' One gross error, such as a code of -999 or a curve in the wrong unit, can
#' spoil a whole fit. So the default model sets such readings aside and treats
#' them as missing. The fit names them in a note, and `pgp_outliers()` lists
#' them. Correct them in your data if you can, and say in your paper how many
#' there were. To keep every reading, use `pgp_model(robust = FALSE)`.
#'
#' @section The rule:
#' At each x, we measure how far every reading lies from the median curve. A
#' reading is set aside if it lies over four times as far as any ordinary
#' reading does. It is kept if another curve has a similar value there, or if
#' its own curve climbs to it gradually, by steps of under fourfold.
#'
#' A reading is ordinary if it lies within four times the median distance. So is
#' any reading within four times the distance of an ordinary one. A long tail of
#' large values is therefore ordinary, and only a wide gap ends it.
#'
#' Equal values count once, and do not vouch for each other. So a code for
#' missing data is found even if it fills a tenth of the cells. Where errors are
#' common, some will be similar by chance. A reading is then kept only if the
#' curves that resemble it are over four times as many as the average x has
#' errors. Under a family, the rule is applied to the square roots of the
#' readings.
#'
#' A whole curve is set aside if most of it lies that far from every other
#' curve. The rule does not use the tree. So it also sets aside a lone taxon
#' that truly is so unlike the rest, unless its covariates single it out. A peak
#' or a jump that a clade shares is kept.
#'
#' Smaller errors are kept too, such as a misplaced decimal point in a low
#' reading. They pass for variation that is not inherited, and so lower the
#' heritable share. Look for them in a plot of [pgp_loo()].
#'
#' @param fit A fit from [pgp_fit()], or another [pgp_result].
#' @param x A result of `pgp_outliers()`.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A data frame of class `pgp_outliers`, with a row for each reading or
#'   curve that was set aside: `taxon`, `individual`, `channel` if there are
#'   channels, `x` and `y` (`NA` for a whole curve), and the `weight` that it
#'   keeps, which is 0. `plot()` returns a ggplot object, which draws what is
#'   out of range at the edge.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.05)
#' y <- as.matrix(pgp_simulate(tree, seq(0, 1, by = 0.05), truth))
#' y["t3", 8] <- -999
#' y["t7", ] <- 100 * y["t7", ]
#' found <- pgp_outliers(pgp_fit(as_curves(y), tree))
#' found
#' plot(found)
#' @export
pgp_outliers <- function(fit) {
  check_class(fit, "pgp_result", "pgp_fit()")
  slips <- member_problem(members(opened(fit))$reference)$slips
  curves <- per_trial(result_curves(fit))
  if (is.null(slips)) {
    abort(
      "model",
      c(
        "This fit keeps every reading, so it has not looked for outliers.",
        i = "Fit {.code pgp_model()} with {.arg robust} and {.arg amplitude}
             left {.code NULL}."
      )
    )
  }
  structure(
    outlier_table(slips, curves),
    curves = curves,
    class = c("pgp_outliers", "data.frame")
  )
}
