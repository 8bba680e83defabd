#' @rdname pgp_tests
#' @export
pgp_test_effects <- function(
  fit,
  terms = NULL,
  n_draws = 999,
  x = NULL,
  channel = NULL,
  level = 0.05
) {
  n_draws <- check_count(n_draws)
  check_level(level)
  fit <- opened(fit)
  if (is_mixture(fit)) {
    tests <- pooled_test(fit, pgp_test_effects, terms, n_draws, x, channel)
    return(with_stretches(tests, level))
  }
  problem <- fit_to_problem(fit)
  labels <- labels(mean_coding(problem$model)$terms)
  if (length(labels) == 0L) {
    abort(
      "argument",
      c(
        "Testing effects needs a mean with a covariate, not
         {.code {deparse1(fit$model$mean)}}.",
        i = "For example {.code pgp_model(mean = ~diet)}."
      )
    )
  }
  terms <- check_terms(terms %||% labels, labels)
  scope <- test_scope(problem, x, channel)
  varying <- varying_terms(problem$model)
  tests <- lapply(terms, function(term) {
    test <- if (term %in% varying) test_varying_term else test_taxon_term
    lapply(test(fit, term, scope, n_draws), function(table) {
      data.frame(term, table)
    })
  })
  covariates <- problem$model$covariates
  tests <- do.call(Map, c(rbind, tests))
  variables <- all.vars(stats::reformulate(terms))
  once <- lapply(intersect(variables, names(covariates$data)), function(name) {
    rows <- match(measured_nodes(problem), covariates$node)
    values <- covariates$data[[name]]
    arisen <- if (is.null(dim(values))) arisen_once(values[rows], problem)
    paste(name, "=", arisen, recycle0 = TRUE)
  })
  tests <- structure(tests$test, windows = tests$windows, once = unlist(once))
  with_stretches(tests, level)
}

test_taxon_term <- function(fit, term, scope, n_draws) {
  problem <- fit_to_problem(fit)
  columns <- term_columns(problem$model$covariates, term)
  design <- split_design(problem$design, columns$own, !columns$containing)
  test_columns(fit, design$tested, design$base, scope, n_draws)
}

# Which columns of a coding are a term's `own`, and which belong to it or to a
# term `containing` it.
term_columns <- function(coding, term) {
  term <- match(term, labels(coding$terms))
  uses <- attr(coding$terms, "factors") > 0L
  list(
    own = coding$assign == term,
    containing = coding$assign %in% which(colSums(uses[, term] & !uses) == 0L)
  )
}

# The `labels` that `terms` name, with or without their backticks.
check_terms <- function(terms, labels) {
  plain <- match(terms, gsub("`", "", labels, fixed = TRUE), 0L)
  terms[plain > 0L] <- labels[plain]
  check_among(terms, labels)
}

#' @export
print.pgp_effect_tests <- function(x, ...) {
  print(as.data.frame(x), ...)
  write_notes(describe_single_origins(attr(x, "once")))
  invisible(x)
}

# The `base` of the null hypothesis, and what the `tested` columns add to it. A
# constant that the whole design holds stays in the base, so ~ 0 + diet asks
# whether the diets differ.
split_design <- function(design, tested, kept) {
  spans_constant <- function(columns) {
    qr(cbind(columns, 1))$rank == ncol(columns)
  }
  base <- design[, kept, drop = FALSE]
  if (spans_constant(design) && !spans_constant(base)) {
    base <- cbind(1, base)
  }
  columns <- cbind(base, design[, tested, drop = FALSE])
  factored <- qr(columns)
  added <- setdiff(factored$pivot[seq_len(factored$rank)], seq_len(ncol(base)))
  list(base = base, tested = qr.resid(qr(base), columns[, added, drop = FALSE]))
}

# The `test` of these `columns` beside the `base`, and that of its `windows`.
test_columns <- function(fit, columns, base, scope, n_draws) {
  null <- null_fit(fit, under_default(with_design(fit_to_problem(fit), base)))
  columns <- qr.Q(qr(columns))
  scan <- window_scan(null, scope, columns)
  surrogate <- surrogates(columns, fit_to_problem(null))
  test_windows(
    scan$windows,
    scan$evidence(columns, ncol(columns)),
    function(batch) scan$evidence(surrogate(batch), ncol(columns)),
    ncol(columns),
    n_draws
  )
}

# The same from the `observed` evidence in each of the `windows`. `reference`
# gives that of a batch of draws under the null hypothesis.
test_windows <- function(windows, observed, reference, df, n_draws) {
  batch <- min(n_draws, 64L)
  largest <- double()
  used <- 0L
  draw <- function() {
    if (used == length(largest)) {
      largest <<- c(largest, apply(reference(batch), 2L, max))
    }
    used <<- used + 1L
    largest[[used]]
  }
  test <- monte_carlo_test(max(observed), draw, n_draws)
  reached <- colSums(outer(largest[seq_len(used)], drop(observed), ">="))
  list(
    test = data.frame(df, test),
    windows = data.frame(
      windows,
      p_value = pmax((reached + 1) / (used + 1), test$p_value)
    )
  )
}

# A function that gives `count` sets of columns like these, side by side, but
# unrelated to the curves.
surrogates <- function(columns, problem) {
  ranks <- engine_surrogates(problem$phylo, measured_nodes(problem), columns)
  sorted <- apply(columns, 2L, sort)
  starts <- c(col(sorted) - 1L) * nrow(sorted)
  clustered <- study_clustering(columns, problem)
  function(count) {
    places <- c(ranks(count * ncol(sorted))) + starts
    clustered(matrix(sorted[places], nrow(sorted)))
  }
}

# Adds the stretches: the significant windows that hold no smaller one, joined
# where they touch.
with_stretches <- function(tests, level) {
  windows <- attr(tests, "windows")
  clear <- windows[windows$p_value <= level, ]
  each <- lapply(tests$term, function(term) {
    own <- clear[clear$term == term, ]
    holds <- outer(own$first, own$first, "<=") & outer(own$last, own$last, ">=")
    own <- own[rowSums(holds) == 1L, ]
    own <- own[order(own$first), ]
    starts <- own$first > c(-1L, own$last)[seq_along(own$last)] + 1L
    data.frame(
      term = own$term[starts],
      from = own$from[starts],
      to = own$to[c(starts, TRUE)[-1L]]
    )
  })
  tests$where <- vapply(each, describe_stretches, "")
  structure(
    tests,
    stretches = do.call(rbind, each),
    level = level,
    class = c("pgp_effect_tests", "data.frame")
  )
}

describe_stretches <- function(stretches) {
  ends <- lapply(stretches[c("from", "to")], format_number, 4L)
  spans <- paste(ends$from, "to", ends$to, recycle0 = TRUE)
  paste(ifelse(ends$from == ends$to, ends$from, spans), collapse = "; ")
}
