#' Compare models by how well they predict
#'
#' Ranks any models of the same curves by cross-validation. The taxa are split
#' into folds. Each fold is held out in turn, the model is fitted again without
#' it, and its readings are predicted. The model with the lowest `score`
#' predicts best. The table also has each model's AIC on all the curves. The two
#' rankings can differ, and the score is the one to trust for prediction.
#'
#' Not all likelihoods can be compared: see [anova()][anova.pgp_fit]. A model
#' whose likelihood cannot be compared with the first model's gets `NA` for
#' `logLik`, `AIC` and `delta_AIC`. That is so if it has another family, if only
#' one of the two is a kernel model, or if both are default models with
#' different kernels or means. Their scores can always be compared.
#'
#' Models of different [families] are scored on the scale of the data. If one of
#' them is for counts, all are scored by the probability that they give to each
#' count. If one is positive, all are scored in that way at each zero. A reading
#' that any of the fits set aside is scored for none of them.
#'
#' A taxon is never held out if the mean cannot be estimated without it, as when
#' it is the only one in its group. On a sample of trees, `logLik`, `df` and
#' `AIC` are means over the trees, and the predictions are pooled.
#'
#' @inheritParams pgp_fit
#' @param models A list of models, whose names label the rows. `NULL` takes the
#'   squared exponential and the three Matern kernels, each with
#'   Ornstein-Uhlenbeck and Brownian motion. Models with different means need
#'   `method = "ML"`.
#' @param folds A whole number, 2 or more. Taxa are dealt into the folds in the
#'   tree's order, so each fold spans the tree and nothing is random.
#' @param ... Further arguments of [pgp_fit()].
#' @return A data frame with a row for each `model`, best score first. `logLik`,
#'   `df`, `AIC` and `delta_AIC` are those of the fit to all the curves. The
#'   other columns describe the held-out readings, with each channel scored on
#'   its own:
#'
#'   * `rmse`: the root mean square error, in the units of y.
#'   * `coverage`: the share that lie inside their 95% bands.
#'   * `score`: the mean negative log predictive density. Lower is better.
#'
#'   These three are `NA` if there are too few taxa to hold any out. A model
#'   whose likelihood is singular gets `NA` and a warning. The attribute `fits`
#'   is the named list of fits.
#' @examples
#' tree <- ape::rcoal(16)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' models <- list(matern = pgp_model(), smooth = pgp_model(kernel_se()))
#' pgp_compare(curves, tree, models, folds = 4)
#' @export
pgp_compare <- function(
  curves,
  tree,
  models = NULL,
  folds = 8,
  data = NULL,
  ...
) {
  curves <- with_some_trials(as_curves(curves))
  tree <- required_tree(tree)
  models <- check_models(models, tree)
  if (check_count(folds) < 2L) {
    abort_argument("folds", "2 or more", folds)
  }
  fit_model <- function(model, curves) {
    unused <- !reads_data(model) && any(vapply(models, reads_data, NA))
    pgp_fit(curves, tree, model, if (!unused) data, ...)
  }
  fits <- Filter(
    length,
    Map(
      function(model, name) {
        unless_failed(fit_model(model, curves), name)
      },
      models,
      names(models)
    )
  )
  # With no fit at all, the first model's error says why.
  if (length(fits) == 0L) {
    fit_model(models[[1L]], curves)
  }
  references <- lapply(fits, function(fit) members(fit)$reference)
  families <- vapply(models, family_name, "", curves)
  alike <- has_same_likelihood(references)
  check_comparable(references[alike])
  problems <- lapply(references, fit_to_problem)
  folds <- deal_folds(problems, folds)
  left <- length(problems[[1L]]$measured) - max(lengths(folds), 0L)
  scored <- scored_points(curves, references)
  none <- c(rmse = NA_real_, coverage = NA_real_, score = NA_real_)
  scores <- vapply(
    names(fits),
    function(name) {
      enough <- length(folds) > 0L && left > ncol(problems[[name]]$design)
      score <- if (enough) {
        unless_failed(
          held_out_score(
            placed_covariates(curves, models[[name]], data)$curves,
            function(kept) fit_model(models[[name]], kept),
            folds,
            scoring_family(families),
            scored
          ),
          name
        )
      }
      if (is.null(score)) none else score
    },
    none
  )
  table <- data.frame(t(vapply(fits, mean_likelihood, double(3L))), t(scores))
  table[!alike, c("logLik", "AIC")] <- NA
  table$delta_AIC <- table$AIC - min(table$AIC[alike])
  table <- data.frame(
    model = names(models),
    table[match(names(models), names(fits)), c(1:3, 7L, 4:6)]
  )
  table <- table[order(table$score, table$AIC), ]
  structure(table, row.names = seq_along(models), fits = fits)
}

# glance() has a row for each tree.
mean_likelihood <- function(fit) {
  colMeans(glance(fit)[c("logLik", "df", "AIC")])
}

check_models <- function(models, tree) {
  if (is.null(models)) {
    kernels <- c(
      list(kernel_se()),
      lapply(c(1, 3, 5) / 2, function(nu) kernel_matern(nu = nu))
    )
    processes <- c(list(process_ou()), if (!is.null(tree)) list(process_bm()))
    models <- Map(pgp_model, kernels, rep(processes, each = length(kernels)))
  }
  if (
    !is.list(models) || length(models) == 0L || inherits(models, "pgp_model")
  ) {
    abort_argument("models", "a list of models", models)
  }
  labels <- vapply(
    lapply(models, check_model),
    function(model) {
      paste(
        c(
          kernel_label(model$kernel),
          if (!is.null(tree)) model$process$label,
          model$family
        ),
        collapse = ", "
      )
    },
    ""
  )
  given <- rlang::names2(models)
  stats::setNames(
    models,
    make.unique(ifelse(nzchar(given), given, labels), " ")
  )
}

unless_failed <- function(result, name) {
  tryCatch(result, evocurve_error_singular = function(error) {
    warn(
      "singular",
      c(
        "The model {.val {name}} could not be fitted.",
        x = "{conditionMessage(error)}"
      )
    )
    NULL
  })
}

# A list of folds, each some places in curves$taxa. The `problems` differ only
# in their models.
deal_folds <- function(problems, count) {
  problem <- problems[[1L]]
  rows <- order(match(measured_nodes(problem), problem$phylo$edge[, 2L], 0L))
  folds <- unname(split(rows, seq_along(rows) %% count))
  designs <- unique(lapply(problems, `[[`, "design"))
  folds <- Filter(length, lapply(folds, spare_rows, designs))
  kept <- problem$curves$taxa[problem$measured[setdiff(rows, unlist(folds))]]
  if (length(kept) > 0L) {
    inform(
      "design",
      c(i = "Not held out, since the mean needs {?it/them}: {.val {kept}}.")
    )
  }
  lapply(folds, function(fold) problem$measured[fold])
}

# As many of `rows` as can go while each of the `designs` keeps its rank.
spare_rows <- function(rows, designs) {
  can_go <- function(rows) {
    whole <- function(x) qr(x[-rows, , drop = FALSE])$rank == ncol(x)
    all(vapply(designs, whole, NA))
  }
  if (can_go(rows)) {
    return(rows)
  }
  gone <- integer()
  for (row in rows) {
    gone <- c(gone, if (can_go(c(gone, row))) row)
  }
  gone
}

# The family that says what is scored: see held_out_points().
scoring_family <- function(names) {
  intersect(c("binomial", "poisson", "positive", "gaussian"), names)[[1L]]
}

# Says of each point whether none of the `fits` names it as an outlier. A fit
# numbers its points without any curve that was entered twice.
scored_points <- function(curves, fits) {
  key <- function(curves, points) {
    x <- curves$x[curves$column[points]]
    paste(curves$taxon[points], x, curves$y[points])
  }
  named <- unlist(lapply(fits, function(fit) {
    key(fit$curves, fit_to_problem(fit)$slips$point)
  }))
  if (length(named) == 0L) {
    return(TRUE)
  }
  scored <- !key(curves, seq_along(curves$y)) %in% named
  inform(
    "outliers",
    c(i = "The scores leave out {sum(!scored)} point{?s} that a fit set aside.")
  )
  scored
}

# `fit_curves` takes the curves that are kept, and returns a pgp_result.
held_out_score <- function(
  curves,
  fit_curves,
  folds,
  scored_as = NULL,
  scored = TRUE
) {
  points <- map_repeats(folds, predict_fold, curves, fit_curves, scored_as)
  held <- unlist(lapply(folds, function(fold) which(curves$taxon %in% fold)))
  scored <- rep_len(scored, length(curves$y))[held]
  unlist(point_scores(do.call(rbind, points)[scored, , drop = FALSE]))
}

predict_fold <- function(fold, curves, fit_curves, scored_as) {
  out <- curves$taxon %in% fold
  # The fit to all the curves has given the messages about the input.
  fit <- suppressMessages(
    fit_curves(keep_points(curves, which(!out))),
    "evocurve_message"
  )
  family <- result_family(fit)
  held <- keep_points(curves, which(out))
  moments <- reading_moments(fit, as.data.frame(held), "observation")
  sd <- sqrt(moments$sd^2 + (link_errors(family, held) %||% 0)^2)
  held_out_points(family, held, moments$mean, sd, 0.95, scored_as)
}
