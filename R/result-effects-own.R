# The curves of the terms that have a bar: each node's own response, and each
# study's departure.

# The bands of each slope at each of the `nodes`, with each row's term and node.
node_responses <- function(fit, nodes, x, level, band, uncertain) {
  settings <- member_problem(fit)$model$settings
  slopes <- slope_names(settings)
  if (length(slopes) == 0L) {
    abort(
      "argument",
      c(
        "Every node has the same effects, so {.arg nodes} cannot be given.",
        i = "For each taxon's own response to a treatment, fit
             {.code mean = ~(treatment | taxon)}."
      )
    )
  }
  problem <- fit_to_problem(fit)
  nodes <- unique(resolve_nodes(nodes, problem$phylo))
  request <- local_request(
    fit,
    problem$node[problem$measured[[1L]]],
    x,
    "curve",
    uncertain
  )
  request[c("nodes", "distinct")] <- list(nodes)
  places <- ncol(problem$design) + setting_places(settings)$slopes
  shared <- shared_responses(problem)
  design <- matrix(0, node_count(problem$phylo), ncol(problem$design))
  design[nodes, ] <-
    mean_design(with_taxon_covariates(problem, nodes, NULL)$model, nodes)
  parts <- lapply(seq_along(slopes), function(k) {
    rows <- widened_rows(problem, design %*% shared[[k]])
    rows[, places[[k]]] <- 1 / settings$slopes$scale[[k + 1L]]
    request$engine <- engine_at_rows(request$engine, rows, changes = TRUE)
    with_band(request_bands(request, level), band, request, level)
  })
  names <- node_names(problem$phylo)[nodes]
  term <- rep(slopes, each = length(nodes))
  rows <- matrix(
    0,
    length(term),
    dimnames = list(paste0(term, ": ", names), NULL)
  )
  c(
    as_means(
      do.call(Map, c(rbind, parts)),
      rows,
      request,
      logical(length(term)),
      level,
      band
    ),
    list(
      term = term,
      of = rep(names, length(slopes)),
      node = rep(nodes, length(slopes))
    )
  )
}

# For each slope, the matrix that turns a node's row of the design into the
# engine's row for what the terms without a bar add to its response. That is
# their regression on the slopes' covariates, with any others at the reference.
shared_responses <- function(problem) {
  settings <- problem$model$settings
  frame <- setting_frame(problem)[settings$slopes$variables]
  covariates <- qr(coded_frame(settings$slopes, frame))
  unit <- diag(ncol(problem$design))
  each <- lapply(seq_len(ncol(unit)), function(column) {
    design <- unit[rep(column, nrow(frame)), , drop = FALSE]
    qr.coef(covariates, fixed_rows(settings, design, frame)) %*%
      settings$fixed$map
  })
  lapply(slope_names(settings), function(slope) {
    do.call(rbind, lapply(each, function(rows) rows[slope, ]))
  })
}

# Those of a sample of fits, each over the trees that have its node.
pooled_responses <- function(result, nodes, uncertain, ...) {
  query <- member_query(result, NULL, unique(nodes), NULL, uncertain)
  layout <- pgp_effects(query$members$reference, ..., nodes = query$asked)
  present <- !is.na(query$node)
  responses <- function(k) {
    own <- query$node[present[, k], k]
    pgp_effects(query$members$fit(k), ..., query$uncertain, nodes = own)
  }
  rows <- match(layout$node, query$asked)
  weight <- query$members$weight
  pooled <- pool_bands(layout, weight, responses, present[rows, , drop = FALSE])
  replace(pooled, "fit", list(result))
}

# As node_responses(), for each level of the grouping `by`.
level_curves <- function(fit, by, x, level, band, uncertain) {
  problem <- member_problem(fit)
  settings <- problem$model$settings
  if (length(settings$groups) == 0L) {
    abort(
      "argument",
      "{.arg by} needs a grouping in the mean, as in {.code ~(1 | study)}."
    )
  }
  k <- match(check_choice(by, group_names(settings)), group_names(settings))
  group <- settings$groups[[k]]
  places <- setting_places(settings)
  rows <- widened_rows(problem, matrix(0, length(group$keys)))
  rows[, ncol(problem$design) + c(places$levels[[k]], places$weights[[k]])] <-
    cbind(seq_along(group$keys), 1 / group$of$scale[[group$column]])
  rownames(rows) <- paste0(by, ": ", group$keys)
  c(
    mean_curves(fit, rows, logical(nrow(rows)), x, level, band, uncertain),
    list(term = rep(by, nrow(rows)), of = group$keys)
  )
}

# A row for each term with a bar, or NULL. `sd` is that of its curves, for one
# unit of any covariate, and `variance` what they add to a reading's. Those of a
# grouping are taken where its levels were measured.
barred_terms <- function(problem, level = 0.95) {
  settings <- problem$model$settings
  slopes <- slope_names(settings)
  names <- c(paste(slopes, "| taxon", recycle0 = TRUE), group_names(settings))
  if (length(names) == 0L) {
    return(NULL)
  }
  scales <- c(
    settings$slopes$scale[-1L],
    vapply(settings$groups, function(group) group$of$scale[[group$column]], 0)
  )
  own <- problem$settings
  places <- size_places(own$point)
  reach <- c(0, -1, 1) * normal_reach(level)
  rows <- vapply(seq_along(names), FUN.VALUE = double(7L), function(k) {
    kinds <- places$kinds[, k]
    share <- places$share[[k]]
    variance <- sum(exp(own$point[kinds]))
    weights <- exp(own$point[kinds]) / variance
    error <- sqrt(sum(weights * own$doubts[kinds, kinds] %*% weights))
    shares <- own$point[[share]] + reach * sqrt(own$doubts[share, share])
    variances <- variance * exp(reach * error) + c(1, 0, 2) * own$least[[k]]
    if (k > length(slopes)) {
      variances <- variances * own$squares[[k - length(slopes)]] / variances[1L]
    }
    c(
      sqrt(variances) / scales[[k]],
      if (own$doubts[share, share] > 0) stats::plogis(shares) else NA * shares,
      variances[[1L]]
    )
  })
  ends <- c("lower", "upper")
  stats::setNames(
    data.frame(t(rows), row.names = names),
    c("sd", ends, "heritable", paste0("heritable_", ends), "variance")
  )
}

# The same with each one's `share` of the variance of a reading.
term_table <- function(fit, level = 0.95) {
  table <- barred_terms(fit$problem, level)
  if (!is.null(table)) {
    table$share <- table$variance / sum(variance_terms(fit$problem, fit$values))
    table[c(
      "sd",
      "lower",
      "upper",
      "share",
      "heritable",
      "heritable_lower",
      "heritable_upper"
    )]
  }
}

# Their rows of tidy(), whose intervals are not symmetric.
tidy_terms <- function(problem, level) {
  terms <- barred_terms(problem, level)
  if (is.null(terms)) {
    return(NULL)
  }
  table <- data.frame(
    estimate = c(terms$sd, terms$heritable),
    std.error = NA_real_,
    conf.low = c(terms$lower, terms$heritable_lower),
    conf.high = c(terms$upper, terms$heritable_upper),
    row.names = t(outer(c("sd(", "heritable("), rownames(terms), paste0, ")"))
  )
  table[!is.na(table$estimate), ]
}

describe_terms <- function(table) {
  percent <- function(share) sprintf("%.0f%%", 100 * share)
  lines <- vapply(rownames(table), FUN.VALUE = "", function(name) {
    own <- unlist(table[name, ])
    paste0(
      name,
      ": standard deviation ",
      format_number(own[["sd"]]),
      describe_interval(own[c("lower", "upper")], format_number),
      ", which is ",
      percent(own[["share"]]),
      " of the variance",
      if (!is.na(own[["heritable"]])) {
        paste0("; ", percent(own[["heritable"]]), " of it is heritable")
      },
      describe_interval(own[c("heritable_lower", "heritable_upper")], percent),
      "."
    )
  })
  strwrap(c(if (length(lines) > 0L) "", lines), exdent = 2L)
}
