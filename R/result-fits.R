#' Fits to a sample of trees
#'
#' If the tree is uncertain, give [pgp_fit()] a `multiPhylo`, such as trees from
#' a Bayesian posterior. It fits each tree and pools the results, so that the
#' intervals include the uncertainty of the tree. Every tree counts equally, and
#' all must have the same tips. The fits run in parallel under a
#' [future::plan()].
#'
#' The results are pooled by Rubin's rules. An estimate is the mean of the
#' trees' estimates. Its variance is the mean of their variances, plus the
#' variance between them. Parameters are pooled on the logarithmic scale, unless
#' one of the estimates is zero. If a parameter is `NA` on some trees, it is
#' pooled over the others.
#'
#' @section Ancestors:
#' The trees do not all have the same ancestors. So nodes are numbered and
#' labelled as in `$tree`, which is the maximum clade credibility tree of the
#' sample. A node's curve is pooled over the trees that have its clade, and the
#' prediction's `support` is the share of the trees that do. If you name an
#' ancestor by a list of tips, it is their most recent common ancestor in every
#' tree, whatever else descends from it.
#'
#' @section Other functions:
#' Predictions, draws, tests and the rest work as they do on one fit: see
#' [pgp_result].
#'
#' @param object,x A `pgp_fits`: a list with the `fits`, and `tree`.
#' @inheritParams tidiers
#' @param ... Unused.
#' @return
#' * `coef()` and `vcov()`: the pooled estimates and their covariance matrix.
#' * `summary()`: a data frame with a row for each parameter. It has the
#'   `estimate`, its `std_error`, and the 95% limits `lower` and `upper`.
#'   `between` is the share of its variance that comes from not knowing the
#'   tree. `determined` is the share of the trees on which it had a standard
#'   error, and it gets none here unless that is over a half.
#' * `tidy()`: the same in broom's form. `glance()`: a row for each tree.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.1), truth)
#' stretched <- ape::compute.brlen(tree)
#'
#' fit <- pgp_fit(curves, c(tree, stretched))
#' summary(fit)
#' pgp_ancestors(fit)$support
#' @name pgp_fits
NULL

# A row for each tree, and a column for each parameter of the model that every
# fit estimated.
tree_estimates <- function(fits) {
  estimates <- lapply(fits$fits, stats::coef)
  shared <- Reduce(
    intersect,
    lapply(estimates, names),
    names(model_values(fits$fits[[1L]]$model))
  )
  do.call(rbind, lapply(estimates, `[`, shared))
}

#' @rdname pgp_fits
#' @export
coef.pgp_fits <- function(object, ...) {
  estimates <- tree_estimates(object)
  geometric <- exp(colMeans(log(estimates), na.rm = TRUE))
  pooled <- ifelse(geometric > 0, geometric, colMeans(estimates, na.rm = TRUE))
  replace(pooled, is.na(pooled), NA_real_)
}

# The covariance `within` trees and `between` them, carried to the scale of the
# pooled estimates, and the share of trees that `determined` each parameter.
pooled_covariance <- function(fits) {
  estimates <- tree_estimates(fits)
  count <- nrow(estimates)
  names <- colnames(estimates)
  pooled <- stats::coef(fits)
  logged <- colSums(estimates == 0, na.rm = TRUE) == 0L
  scale <- t(pooled / t(estimates))
  scale[, !logged] <- 1
  each <- lapply(seq_len(count), function(index) {
    stats::vcov(fits$fits[[index]])[names, names] * tcrossprod(scale[index, ])
  })
  each <- array(as.double(unlist(each)), c(length(names), length(names), count))
  estimates[, logged] <- t(pooled * t(log(estimates)))[, logged]
  centred <- sweep(estimates, 2L, colMeans(estimates, na.rm = TRUE))
  pairs <- pmax(crossprod(!is.na(centred)), 1)
  between <- crossprod(replace(centred, is.na(centred), 0)) *
    (1 + 1 / pairs) /
    pmax(pairs - 1, 1)
  determined <- rowMeans(!is.na(each), dims = 2L)
  within <- rowMeans(each, na.rm = TRUE, dims = 2L)
  list(
    within = replace(within, determined <= 0.5, NA),
    between = between,
    determined = diag(determined)
  )
}

#' @rdname pgp_fits
#' @export
vcov.pgp_fits <- function(object, ...) {
  parts <- pooled_covariance(object)
  parts$between + parts$within
}

#' @rdname pgp_fits
#' @export
summary.pgp_fits <- function(object, ...) {
  check_dots_empty(...)
  parts <- pooled_covariance(object)
  table <- coefficient_table(object)
  table$between <- diag(parts$between) / table$std_error^2
  table$determined <- parts$determined
  table
}

# nolint start: object_name_linter. The argument names are broom's.
#' @rdname pgp_fits
#' @export
tidy.pgp_fits <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  # nolint end
  x$estimated <- names(stats::coef(x))
  tidy.pgp_fit(x, conf.int, conf.level)
}

#' @rdname pgp_fits
#' @export
glance.pgp_fits <- function(x, ...) {
  data.frame(tree = seq_along(x$fits), do.call(rbind, lapply(x$fits, glance)))
}

#' @export
print.pgp_fits <- function(x, ...) {
  heading <- fit_heading(x$fits[[1L]])
  heading[[1L]] <- paste(heading[[1L]], "to", count_of(length(x$fits), "tree"))
  writeLines(c(heading, ""))
  estimates <- tree_estimates(x)
  if (ncol(estimates) > 0L) {
    by_tree <- c(asplit(estimates, 1L), na.rm = TRUE)
    table <- rbind(
      pooled = stats::coef(x),
      lowest = do.call(pmin, by_tree),
      highest = do.call(pmax, by_tree)
    )
    print_numbers(table)
  }
  write_notes(pooled_notes(x$fits))
  invisible(x)
}

# Each kind of note once, in the words of the first fit that has it.
pooled_notes <- function(fits) {
  texts <- unlist(lapply(fits, note_texts), use.names = FALSE)
  kinds <- unlist(lapply(fits, function(fit) {
    c(names(fit$notes), if (!fit$converged) "converged")
  }))
  first <- !duplicated(kinds)
  counts <- tabulate(match(kinds, kinds[first]))[seq_len(sum(first))]
  sprintf("On %d of %d trees: %s", counts, length(fits), texts[first])
}

#' @export
plot.pgp_fits <- function(x, ...) {
  plot(pgp_ancestors(x), ...)
}

#' @importFrom stats confint
#' @export
confint.pgp_fits <- function(object, parm = NULL, level = 0.95, ...) {
  limits <- as.matrix(coefficient_table(object, check_level(level))[3:4])
  colnames(limits) <- percent_names(interval_tails(level))
  limits[check_parm(parm, object), , drop = FALSE]
}

#' @rawNamespace S3method(ape::as.phylo, pgp_fits)
as.phylo.pgp_fits <- function(x, ...) x$tree # nolint: object_name_linter.
