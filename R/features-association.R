#' Do two curves of the same species evolve together?
#'
#' Suppose that each species has two curves, such as a song's spectrum and a
#' hearing curve. This finds the pair of changes, one in each curve, that go
#' together most closely on the tree, and tests whether they do so by more than
#' chance. The method is two-block partial least squares on phylogenetic
#' contrasts (Adams and Felice 2014).
#'
#' Even unrelated curves have a best pair of changes, and with few taxa its
#' correlation can be high. So report the `correlation` beside the one
#' `expected` by chance, and the `p_value`. The plot shows the two changes.
#'
#' Each taxon's two curves are estimated from its own readings alone, since
#' borrowing from relatives could link them falsely. Each set of curves gets its
#' own Pagel's lambda. The effects of any covariates in the fits are not
#' removed.
#'
#' The test keeps the curves of `a` as they are, and shuffles those of `b` in a
#' way that respects the tree. For each principal axis of `b`, it simulates a
#' trait on the tree, and gives the taxa that axis's scores in the trait's rank
#' order. So it does not assume that the curves are normally distributed.
#'
#' @param a,b Two fits, or other [results][pgp_result], on one tree. The taxa
#'   that have curves in both are used. On a sample of trees the figures are
#'   averages over up to 20 of them.
#' @param n_draws A whole number: how many sets to simulate.
#' @param x A `pgp_association`.
#' @param xlab,ylab Strings: the axes' titles, or `NULL`.
#' @param row.names,optional,... Unused.
#' @return A list of class `pgp_association`, with the `correlation` of the
#'   pair's contrasts, the median `expected` by chance, the `p_value`, the
#'   `taxa`, and `curves`, which `as.data.frame()` also returns. That has the
#'   columns:
#'
#'   * `fit`, `channel` and `x`: `"a"` or `"b"`, and where on its curve.
#'   * `change`: how the curve changes there, for one standard deviation of its
#'     side of the pair.
#'   * `correlation`: that of the curve there with the other side of the pair.
#'   * `clear`: whether that is beyond what chance gives at any x, in 95% of the
#'     simulated sets. It is never so unless `p_value` is at most 0.05.
#'
#'   `plot()` returns a ggplot of the two changes, with their clear parts
#'   marked.
#' @references Adams, D. C. and Felice, R. N. (2014) Assessing trait covariation
#'   and morphological integration on phylogenies using evolutionary covariance
#'   matrices. *PLoS ONE* 9, e94335.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(40)
#' x <- 0:10 / 10
#' truth <- pgp_model(kernel_matern(1, 0.4), process_ou(2), noise = 0.1)
#' first <- as.matrix(pgp_simulate(tree, x, truth))
#' second <- as.matrix(pgp_simulate(tree, x, truth)) + outer(first[, 1], 2 * x)
#'
#' together <- pgp_association(pgp_fit(first, tree), pgp_fit(second, tree))
#' together
#' plot(together)
#' @export
pgp_association <- function(a, b, n_draws = 999) {
  fits <- list(a = checked_result(a, "a"), b = checked_result(b, "b"))
  n_draws <- check_count(n_draws)
  taxa <- shared_taxa(fits)
  blocks <- Map(own_axes, fits, taxa)
  trees <- taxa_trees(fits$a, taxa$a)
  tick <- local_ticker("Testing", total = length(trees))
  tests <- lapply(trees, function(on) {
    on.exit(tick())
    test_association(blocks, on, n_draws)
  })
  mean_of <- function(name) mean(vapply(tests, `[[`, 0, name))
  curves <- tests[[1L]]$curves
  curves$clear <- curves$clear & mean_of("p_value") <= 0.05
  structure(
    list(
      correlation = mean_of("correlation"),
      expected = mean_of("expected"),
      p_value = mean_of("p_value"),
      taxa = taxa$a,
      curves = curves
    ),
    class = "pgp_association"
  )
}

# Each fit's own names for the taxa that have curves in both.
shared_taxa <- function(fits) {
  names <- lapply(fits, function(fit) {
    check_has_tree(fit, "evolutionary association")
    curves <- result_curves(fit)
    nodes <- taxon_nodes(fit, 1L)
    taxa <- curves$taxa[has_points(curves)]
    stats::setNames(taxa, node_names(fit$tree)[nodes])
  })
  both <- intersect(names(names$a), names(names$b))
  if (length(both) < 6L) {
    abort(
      "design",
      "{.arg a} and {.arg b} share {length(both)} measured tax{?on/a}, and the
       test needs six."
    )
  }
  trees <- lapply(fits, `[[`, "tree")
  if (!identical(trees$a, trees$b) && !have_one_shape(trees)) {
    abort("tree", "{.arg a} and {.arg b} were fitted on different trees.")
  }
  lapply(names, function(own) unname(own[both]))
}

# Whether two trees have the same splits among the tips that they share, and the
# same branches in any unit.
have_one_shape <- function(trees) {
  tips <- intersect(trees[[1L]]$tip.label, trees[[2L]]$tip.label)
  if (length(tips) < 4L) {
    return(FALSE)
  }
  trees <- lapply(trees, function(tree) ape::unroot(ape::keep.tip(tree, tips)))
  lengths <- lapply(trees, function(tree) proportions(sort(tree$edge.length)))
  ape::dist.topo(trees[[1L]], trees[[2L]]) == 0 &&
    sum(abs(lengths[[1L]] - lengths[[2L]])) < 0.01
}

# No test rests on detail that a reader could not see, so an axis is kept only
# if it has this share of the variance.
least_axis_share <- 0.01

# The `taxa`'s `scores` on the principal axes of their own curves. Each of the
# `axes` is a column, with a row for each of the `columns`.
own_axes <- function(fit, taxa) {
  x <- some_positions(fit, 200L)
  curves <- predict_at(unrelated_fit(fit), taxa, x)
  principal <- principal_axes(curves)
  shares <- proportions(principal$d^2)
  count <- clamp(sum(shares >= least_axis_share), 1L, length(taxa) %/% 3L)
  kept <- seq_len(count)
  list(
    scores = t(t(principal$v) * principal$d)[, kept, drop = FALSE],
    axes = principal$axes[, kept, drop = FALSE],
    columns = data.frame(
      channel = as.character(curves$channel %||% NA),
      x = curves$x
    )
  )
}

# The lambda at which the axes' likelihoods, weighed by their variances, peak.
block_lambda <- function(scores, on) {
  profiles <- apply(scores, 2L, function(score) {
    engine_lambda_profile(on, score, 0, profiled_shares)[, 1L]
  })
  profiled_shares[[which.max(profiles %*% colSums(scores^2))]]
}

# The symmetric `power` of the products of some columns.
gram_power <- function(columns, power) {
  parts <- eigen(crossprod(columns), symmetric = TRUE)
  values <- pmax(parts$values, 1e-14 * parts$values[[1L]])
  parts$vectors %*% (values^power * t(parts$vectors))
}

test_association <- function(blocks, on, count) {
  lambda <- lapply(blocks, function(block) block_lambda(block$scores, on))
  contrasts <- Map(blocks, lambda, f = function(block, lambda) {
    engine_trait_contrasts(on, block$scores, lambda)
  })
  sizes <- Map(blocks, contrasts, f = function(block, own) {
    sqrt(rowSums((block$axes %*% gram_power(own, 0.5))^2)) + 1e-300
  })
  found <- best_pair(contrasts$a, contrasts$b, blocks, sizes)
  # Each set is given the real one's covariance, on which the statistic depends.
  spread <- gram_power(contrasts$b, 0.5)
  chance <- surrogate_sets(blocks$b$scores, on, lambda$b, count, function(own) {
    own <- own %*% gram_power(own, -0.5) %*% spread
    pair <- best_pair(contrasts$a, own, blocks, sizes)
    c(pair$size, pair$correlation, max(abs(unlist(pair$along))))
  })
  limit <- stats::quantile(chance[, 3L], 0.95, names = FALSE, type = 6L)
  curves <- lapply(names(blocks), function(name) {
    score <- found$scores[, name]
    change <- blocks[[name]]$axes %*% crossprod(contrasts[[name]], score)
    data.frame(
      fit = name,
      blocks[[name]]$columns,
      change = drop(change) / sqrt(length(score) - 1),
      correlation = found$along[[name]],
      clear = abs(found$along[[name]]) > limit
    )
  })
  list(
    correlation = found$correlation,
    expected = stats::median(chance[, 2L]),
    p_value = (1 + sum(chance[, 1L] >= found$size)) / (1 + count),
    curves = do.call(rbind, curves)
  )
}

# The first singular vectors of two blocks' products: their `size`, the unit
# `scores` on them and the `correlation` of those. `along` is the correlation of
# each column of a curve, whose contrasts have these `sizes`, with the other's.
best_pair <- function(a, b, blocks, sizes) {
  first <- svd(crossprod(a, b), 1L, 1L)
  scores <- cbind(a = drop(a %*% first$u), b = drop(b %*% first$v))
  scores <- scores / rep(sqrt(colSums(scores^2)), each = nrow(scores))
  leading <- drop(blocks$a$axes %*% first$u)
  scores <- scores * sign(leading[[which.max(abs(leading))]])
  list(
    size = first$d[[1L]],
    scores = scores,
    correlation = sum(scores[, 1L] * scores[, 2L]),
    along = list(
      a = drop(blocks$a$axes %*% crossprod(a, scores[, "b"])) / sizes$a,
      b = drop(blocks$b$axes %*% crossprod(b, scores[, "a"])) / sizes$b
    )
  )
}

# A row of `statistic(contrasts)` for each of `count` surrogates of the
# `scores`.
surrogate_sets <- function(scores, on, lambda, count, statistic) {
  dealers <- apply(scores, 2L, simplify = FALSE, function(score) {
    ranks_of <- engine_surrogates(on$tree, on$node, cbind(score))
    function(count) matrix(sort(score)[ranks_of(count)], length(score))
  })
  batches <- in_batches(seq_len(count), 1e6 %/% length(scores))
  rows <- lapply(lengths(batches), function(size) {
    dealt <- do.call(cbind, lapply(dealers, function(deal) deal(size)))
    contrasts <- engine_trait_contrasts(on, dealt, lambda)
    dim(contrasts) <- c(nrow(scores), size, ncol(scores))
    t(apply(contrasts, 2L, function(own) statistic(cbind(own))))
  })
  do.call(rbind, rows)
}

#' @rdname pgp_association
#' @export
as.data.frame.pgp_association <- function(
  x,
  row.names = NULL, # nolint: object_name_linter.
  optional = FALSE,
  ...
) {
  x$curves
}

#' @export
print.pgp_association <- function(x, ...) {
  clear <- tapply(x$curves$clear, x$curves$fit, mean)
  writeLines(strwrap(c(
    sprintf(
      paste(
        "In %s, the two curves' most closely linked changes have a correlation",
        "of %.2f. By chance it would be about %.2f (p = %s)."
      ),
      count_of(length(x$taxa), "taxon", "taxa"),
      x$correlation,
      x$expected,
      format_number(x$p_value, 2L)
    ),
    if (any(clear > 0)) {
      sprintf(
        "The link is clear at %.0f%% of the x of a, and %.0f%% of those of b.",
        100 * clear[["a"]],
        100 * clear[["b"]]
      )
    }
  )))
  invisible(x)
}
