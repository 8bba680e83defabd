#' Mean curves of groups, and their differences
#'
#' Which groups differ, and at which x? Put the groups in the mean of the fit,
#' as in `pgp_model(mean = ~diet)`. `pgp_groups()` then gives each group's mean
#' curve and each pair's difference, with bands. Any other covariates are
#' averaged over the taxa that have curves, so the result does not depend on how
#' the mean was coded.
#'
#' Two groups differ clearly wherever the simultaneous band of their difference
#' leaves out zero. That happens somewhere exactly when the pair's p-value is at
#' most `1 - level`. Both the band and the p-value come from a test against 399
#' made-up groupings, as in [pgp_test_effects()], and both follow [set.seed()].
#'
#' Groups of the same taxa, such as the sexes, are compared within each taxon.
#'
#' Neither is corrected for the number of pairs. So first ask whether any groups
#' differ with [pgp_test_effects()], which is also better at finding a narrow
#' difference. To compare a feature between groups, such as the position of the
#' peak, give the result to [pgp_draws()].
#'
#' There may be up to 20 groups. A note names any that arose only once on the
#' tree, since its difference could have any cause. With
#' `parameter_uncertainty = FALSE`, and for components, there is no test, and
#' the bands take the model as true.
#'
#' Near Brownian motion, a group's curve is the one that the root would have had
#' in that group: see [pgp_effects()]. That does not affect the differences.
#' Optima that the data cannot place are refused: see [regimes].
#'
#' @inheritParams pgp_effects
#' @inheritParams predict.pgp_fit
#' @param fit A `pgp_fit`, or another [pgp_result].
#' @param by A character vector: the variables of the mean whose values, or
#'   combinations of values, are the groups. `NULL` takes all that are not
#'   numbers, or that the formula makes factors.
#' @param band A string: `"simultaneous"` or `"pointwise"`.
#' @return A list of class `pgp_groups`, with [plot()][plot.pgp_groups] and
#'   `as.data.frame()` methods. `mean`, `sd`, `lower` and `upper` are matrices
#'   with a column for each of `x`, and a row for each group and then for each
#'   pair. `difference` says which rows are pairs, and `p_value` has their
#'   tests. `taxa` counts each group's taxa, and `once` names the groups that
#'   arose once. `tidy()` gives the long table under broom's column names, with
#'   each pair's `p.value`.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' x <- seq(0, 1, by = 0.04)
#' data <- data.frame(taxon = tree$tip.label, habitat = c("forest", "open"))
#' peak <- ifelse(data$habitat == "open", 0.6, 0.45)
#' truth <- pgp_model(kernel_matern(0.2, 0.2), process_ou(1), noise = 0.05)
#' curves <- as.matrix(pgp_simulate(tree, x, truth)) +
#'   2 * exp(-outer(peak, x, "-")^2 / 0.05)
#'
#' fit <- pgp_fit(curves, tree, pgp_model(mean = ~habitat), data)
#' groups <- pgp_groups(fit, "habitat")
#' plot(groups)
#' summary(pgp_draws(groups))
#' @export
pgp_groups <- function(
  fit,
  by = NULL,
  x = NULL,
  level = 0.95,
  band = c("simultaneous", "pointwise"),
  parameter_uncertainty = TRUE,
  scale = c("response", "link")
) {
  fit <- opened(fit)
  scale <- check_scale(scale)
  if (needs_whole_curves(fit, x, scale)) {
    arguments <- as.list(environment())
    whole <- asked_again(pgp_groups, arguments, x = whole_positions(fit, x))
    return(at_positions(whole, list(x)))
  }
  groups <- if (is_mixture(fit)) {
    pool_means(fit, latent_groups, parameter_uncertainty, by, x, level, band)
  } else {
    latent_groups(fit, by, x, level, band, parameter_uncertainty)
  }
  groups <- with_tested_pairs(
    groups,
    members(fit)$reference,
    parameter_uncertainty
  )
  if (scale == "response") {
    groups <- shaped_groups(groups, result_shape(fit))
  }
  groups_on_scale(groups, result_family(fit), scale)
}

latent_groups <- function(fit, by, x, level, band, parameter_uncertainty) {
  check_level(level)
  band <- check_choice(band, c("simultaneous", "pointwise"))
  groups <- group_rows(member_problem(fit), by)
  pairs <- each_pair(rownames(groups$rows))
  rows <- rbind(groups$rows, pairs %*% groups$rows)
  whole <- seq_len(nrow(rows)) <= nrow(groups$rows)
  means <- mean_curves(fit, rows, whole, x, level, band, parameter_uncertainty)
  about <- c(
    groups[c("by", "taxa", "members")],
    list(difference = !whole, fit = fit)
  )
  structure(c(means, about), class = "pgp_groups")
}

# A row of the design for each group, which is the mean of the taxa's rows if
# all were in it. With the variables that they are `by`, their counts of `taxa`,
# and their `members`. Those have a column for each group: the `settings` that
# are in it, and the `taxa` that could be. `group` tells the latter apart.
group_rows <- function(problem, by) {
  model <- problem$model
  nodes <- measured_nodes(problem)
  covariates <- model$covariates
  data <- covariates$data[match(nodes, covariates$node), , drop = FALSE]
  units <- data
  taxon <- seq_along(nodes)
  if (has_settings(model)) {
    units <- setting_frame(problem)[model$settings$fixed$variables]
    taxon <- setting_taxa(problem)
  }
  by <- check_grouping(by, units, mean_coding(model)$levels)
  group <- crossed(units[by])
  if (nlevels(group) > most_compared) {
    abort(
      "argument",
      c(
        "{.field {by}} {?makes/make} {nlevels(group)} groups, and the limit is
         {most_compared}.",
        i = "For the curve at chosen values of a number, give {.fn predict}
             {.arg newdata}."
      )
    )
  }
  first <- match(levels(group), group)
  of_taxa <- intersect(by, names(data))
  covariates$node <- nodes
  rows <- do.call(
    rbind,
    lapply(taxon[first], function(own) {
      if (length(of_taxa) == 0L) {
        return(colMeans(problem$design))
      }
      covariates$data <- data
      covariates$data[of_taxa] <- data[
        rep(own, length(nodes)),
        of_taxa,
        drop = FALSE
      ]
      colMeans(coded_rows(covariates, nodes, problem$phylo))
    })
  )
  if (has_settings(model)) {
    rows <- fixed_rows(model$settings, rows, units[first, by, drop = FALSE])
    rows <- rows %*% model$settings$fixed$map
  }
  among <- if (length(of_taxa) > 0L) crossed(data[of_taxa])
  code <- as.integer(among %||% integer(length(nodes)))
  list(
    rows = `rownames<-`(rows, levels(group)),
    by = by,
    taxa = c(table(group[!duplicated(cbind(group, taxon))])),
    members = list(
      group = among,
      taxa = outer(code, code[taxon[first]], "=="),
      settings = indicators(group)
    )
  )
}

crossed <- function(variables) {
  interaction(variables, drop = TRUE, sep = ", ", lex.order = TRUE)
}

# `levels` are those of the formula's factors, such as factor(code).
check_grouping <- function(by, data, levels) {
  written <- setdiff(names(levels), names(data))
  coded <- lapply(stats::setNames(nm = written), function(term) {
    intersect(all.vars(str2lang(term)), names(data))
  })
  by <- by %||% c(names(Filter(Negate(is.numeric), data)), written)
  if (is.character(by)) {
    by <- c(setdiff(by, written), unlist(coded[intersect(by, written)]))
  }
  if (length(data) == 0L || length(by) == 0L) {
    abort(
      "argument",
      c(
        "Groups need a factor in the fit's mean.",
        i = "For example {.code pgp_model(mean = ~habitat)}."
      )
    )
  }
  unique(as.character(check_among(by, names(data))))
}

#' @export
as.data.frame.pgp_groups <- function(
  x,
  row.names = NULL, # nolint: object_name_linter.
  optional = FALSE,
  ...
) {
  long_bands(x, list(group = rownames(x$mean), difference = x$difference))
}

#' @export
tidy.pgp_groups <- function(x, ...) {
  table <- as.data.frame(x)
  names <- c(
    mean = "estimate",
    sd = "std.error",
    lower = "conf.low",
    upper = "conf.high"
  )
  names(table)[match(names(names), names(table))] <- names
  table$p.value <- unname(c(double(), x$p_value)[table$group])
  table
}

#' @export
print.pgp_groups <- function(x, ...) {
  sizes <- paste0(names(x$taxa), " (", x$taxa, ")")
  writeLines(strwrap(sprintf(
    "Mean curves by %s, at %s: %s. Their differences, with %s%% %s bands:",
    toString(x$by),
    count_positions(x),
    toString(sizes),
    format(100 * x$level),
    x$band
  )))
  print_means(x, x$difference, x$p_value)
  write_notes(describe_single_origins(x$once, x$by))
  invisible(x)
}
