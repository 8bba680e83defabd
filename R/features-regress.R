#' Regress a feature of the curves on covariates or on other features
#'
#' Does the optimum follow the climate? This is PGLS in which the response is a
#' feature of the curves. A feature is known only with some error, which differs
#' between species, and the regression allows for that. Features may also be
#' predictors. Two features of one curve have linked errors, and it allows for
#' those too.
#'
#' Read the table as that of any regression. Pagel's lambda is the phylogenetic
#' signal in the residuals, from 0 for none to 1 for Brownian motion. In a
#' paper, call the method a phylogenetic regression with Pagel's lambda that
#' allows for measurement error. If the curves are known exactly, it is the same
#' as `phylolm::phylolm(model = "lambda")`.
#'
#' The regression uses every measured taxon, whichever `nodes` you gave to
#' [pgp_features()], and estimates their features as [summary.pgp_features()]
#' does. A taxon is left out and named if it lacks a covariate, or if its own
#' readings say next to nothing about a feature. On a sample of trees, the
#' regressions on up to 20 trees are pooled by Rubin's rules.
#'
#' @param features A `pgp_features`: see [pgp_features()].
#' @param formula A formula, such as `peak_position ~ latitude` or
#'   `log(peak_height) ~ peak_position + log(mass)`. Its variables are features,
#'   or else columns of `data`.
#' @param data A data frame of covariates with a row for each taxon, as for
#'   [pgp_fit()]. `NULL` takes the one that the fit was given, if any.
#' @param object,x A `pgp_regression`.
#' @param parm The coefficients, by name or number. The default is all.
#' @param level,conf.level A number between 0 and 1: the probability of the
#'   intervals.
#' @param term A string: the variable to put on the x axis. `NULL` is the first.
#'   The line holds the other terms at their means.
#' @param xlab,ylab Strings: the axes' titles, or `NULL`.
#' @param row.names,optional,... Unused.
#' @return A list of class `pgp_regression`, with Pagel's `lambda` of the
#'   residuals, the `taxa` that were used and those `left_out`. `coef()`,
#'   `vcov()`, `confint()` and `nobs()` return what they do for [lm()].
#'
#'   `tidy()`, `summary()` and `as.data.frame()` return a data frame with the
#'   columns `term`, `estimate`, `std.error`, `statistic`, `p.value`, `conf.low`
#'   and `conf.high`. `glance()` returns `lambda`, `df.residual` and `nobs`.
#'
#'   `plot()` returns a ggplot of the taxa, each with its interval from a fit in
#'   which they are unrelated, and of the line with its band.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' climate <- data.frame(warmth = ape::rTraitCont(tree, sigma = 1))
#' optimum <- 25 + 2 * climate$warmth + ape::rTraitCont(tree, sigma = 1)
#' x <- seq(10, 40, by = 3)
#' y <- exp(-(outer(optimum, x, "-") / 8)^2) + rnorm(330, sd = 0.05)
#' features <- pgp_features(pgp_fit(as_curves(y, x), tree))
#'
#' regression <- pgp_regress(features, peak_position ~ warmth, climate)
#' regression
#' plot(regression)
#' @export
pgp_regress <- function(features, formula, data = NULL) {
  trees <- feature_trees(features)
  if (missing(formula) || !rlang::is_formula(formula, lhs = TRUE)) {
    abort("argument", "{.arg formula} must be such as {.code area ~ mass}.")
  }
  own <- features$own
  taxa <- colnames(own)
  covariates <- taxon_covariates(features, formula, data)
  names <- intersect(statistic_names(features), all.vars(formula))
  table_of <- function(values) {
    columns <- lapply(stats::setNames(nm = names), values)
    list2DF(c(columns, covariates), length(taxa))
  }
  means <- colMeans(own, na.rm = TRUE)
  table <- table_of(function(name) unname(means[, name]))
  coding <- formula_coding(formula, table)
  rows <- coded_table(coding, lapply(seq_len(nrow(own)), function(draw) {
    table_of(function(name) unname(own[draw, , name]))
  }))
  draws <- aperm(array(rows, c(dim(own)[2:1], ncol(rows))), c(2L, 1L, 3L))
  dimnames(draws) <- list(NULL, taxa, coding$names)
  traits <- engine_own_traits(draws)
  colnames(traits$values) <- coding$names
  used <- stats::complete.cases(traits$values)
  check_regression(traits$values[used, , drop = FALSE])
  fit <- regress_on_trees(traits, used, trees)
  terms <- coding$names[-1L]
  lacking <- !used & !stats::complete.cases(list2DF(c(list(taxa), covariates)))
  structure(
    list(
      coefficients = stats::setNames(fit$coefficients, terms),
      covariance = `dimnames<-`(fit$covariance, list(terms, terms)),
      lambda = if (!is.null(features$fit[["tree"]])) fit$lambda,
      df = sum(used) - length(terms),
      formula = formula,
      taxa = taxa[used],
      left_out = taxa[!used],
      notes = c(
        note_left_out(taxa[lacking], "a covariate is missing"),
        note_left_out(
          taxa[!used & !lacking],
          "their own readings say next to nothing about a feature"
        ),
        range_notes(features, names, used)
      ),
      draws = draws[, used, , drop = FALSE],
      table = table[used, , drop = FALSE],
      coding = coding
    ),
    class = "pgp_regression"
  )
}

note_left_out <- function(taxa, reason) {
  if (length(taxa) > 0L) {
    sprintf("Left out, since %s: %s.", reason, some_of(taxa, 3L))
  }
}

# The formula's variables that are not features, with a row for each taxon.
taxon_covariates <- function(features, formula, data) {
  names <- statistic_names(features)
  taxa <- colnames(features$own)
  if (!any(all.vars(formula) %in% names)) {
    abort(
      "argument",
      c(
        "{.arg formula} has none of the features.",
        i = "They are {.field {names}}."
      )
    )
  }
  data <- data %||% given_data(features$fit)
  check_regression_terms(formula, intersect(names, names(data)))
  is_constant <- function(name) {
    !name %in% names(data) && is_number(get0(name, environment(formula)))
  }
  wanted <- Filter(Negate(is_constant), setdiff(all.vars(formula), names))
  if (length(wanted) == 0L) {
    return(list2DF(nrow = length(taxa)))
  }
  absent <- setdiff(wanted, names(data))
  if (length(absent) > 0L) {
    abort(
      "covariates",
      c(
        "{.field {absent}} {?is neither a feature nor a column/are neither
         features nor columns} of {.arg data}.",
        i = "The features are {.field {names}}."
      )
    )
  }
  tree <- result_phylo(features$fit)
  only <- rlang::new_formula(NULL, rlang::call2("list", !!!rlang::syms(wanted)))
  found <- match_covariates(data, only, tree)
  found$data[match(match_taxa(taxa, tree), found$node), , drop = FALSE]
}

# The names in `shared` are both features and columns of the user's data.
check_regression_terms <- function(formula, shared) {
  shared <- intersect(shared, all.vars(formula))
  fault <- if (length(shared) > 0L) {
    "{.field {shared[1]}} is both a feature and a column of {.arg data}. Rename
     the column."
  } else if ("|" %in% all.names(formula)) {
    "{.arg formula} cannot have a random effect: the tree is the only one."
  } else if (deparse1(formula[[2L]]) %in% all.vars(formula[[3L]])) {
    "{.arg formula} has its response on both sides."
  }
  if (!is.null(fault)) {
    abort("argument", fault)
  }
}

# What turns a table into the response and the design. It is fixed by the taxa's
# own `table`, so that terms such as poly() and scale() mean one thing.
formula_coding <- function(formula, table) {
  known <- table[stats::complete.cases(table), , drop = FALSE]
  frame <- in_regression(
    stats::model.frame(formula, known, drop.unused.levels = TRUE)
  )
  terms <- attr(frame, "terms")
  response <- stats::model.response(frame)
  if (!is.numeric(response) || is.matrix(response)) {
    abort("argument", "The response of {.arg formula} must be one number.")
  }
  if (!is.null(attr(terms, "offset"))) {
    abort("argument", "Take the offset from the response, with {.fn I}.")
  }
  design <- in_regression(stats::model.matrix(terms, frame))
  list(
    terms = terms,
    variables = names(frame),
    levels = stats::.getXlevels(terms, frame),
    contrasts = attr(design, "contrasts"),
    names = c(names(frame)[[1L]], colnames(design))
  )
}

# A feature's logarithm may be missing for some curves, which R warns of.
in_regression <- function(code) {
  tryCatch(suppressWarnings(code), error = function(error) {
    abort(
      "argument",
      c("{.arg formula} cannot be evaluated.", x = "{conditionMessage(error)}")
    )
  })
}

# The rows of each of the `tables` in turn. A term such as rank(z) sees one
# table at a time.
coded_table <- function(coding, tables) {
  variables <- attr(coding$terms, "predvars")
  parts <- in_regression(
    lapply(tables, eval, expr = variables, enclos = environment(coding$terms))
  )
  stack <- function(...) {
    if (is.matrix(..1)) rbind(...) else unlist(list(...), use.names = FALSE)
  }
  frame <- structure(
    do.call(Map, c(stack, parts)),
    names = coding$variables,
    row.names = .set_row_names(sum(vapply(tables, nrow, 0L))),
    class = "data.frame",
    terms = coding$terms
  )
  for (name in names(coding$levels)) {
    frame[[name]] <- factor(frame[[name]], coding$levels[[name]])
  }
  cbind(
    frame[[1L]],
    stats::model.matrix(coding$terms, frame, contrasts.arg = coding$contrasts)
  )
}

check_regression <- function(values) {
  design <- values[, -1L, drop = FALSE]
  if (ncol(design) == 0L || nrow(design) < ncol(design) + 2L) {
    abort(
      "design",
      "A regression needs a coefficient, and two more taxa than coefficients.
       This one has {ncol(design)} and {nrow(design)}."
    )
  }
  parts <- qr(design)
  if (parts$rank < ncol(design)) {
    abort(
      "design",
      "{.field {colnames(design)[parts$pivot[-seq_len(parts$rank)]]}} cannot be
       told from the other terms."
    )
  }
  if (!has_variation(values[, 1L])) {
    abort("design", "{.field {colnames(values)[1]}} is the same in all taxa.")
  }
}

# The regression of the first of the `traits` on the rest, in the rows `used`.
# Several trees are pooled by Rubin's rules.
regress_on_trees <- function(traits, used, trees) {
  values <- traits$values[used, , drop = FALSE]
  unit <- sqrt(colMeans(values^2))
  errors <- traits$errors[used, , drop = FALSE]
  fits <- lapply(taxa_among(trees, used), function(on) {
    engine_regress_traits(
      on,
      values / rep(unit, each = nrow(values)),
      errors / rep(tcrossprod(unit), each = nrow(values))
    )
  })
  mean_of <- function(name) Reduce(`+`, lapply(fits, `[[`, name)) / length(fits)
  covariance <- mean_of("covariance")
  if (length(fits) > 1L) {
    each <- do.call(rbind, lapply(fits, `[[`, "coefficients"))
    covariance <- covariance + (1 + 1 / length(fits)) * stats::cov(each)
  }
  scale <- unname(unit[[1L]] / unit[-1L])
  list(
    coefficients = scale * mean_of("coefficients"),
    covariance = tcrossprod(scale) * (covariance + t(covariance)) / 2,
    lambda = mean_of("lambda")
  )
}
