#' Compare fits by their likelihoods
#'
#' The fits must be of the same curves, with the same mean. To test a covariate
#' use [pgp_test_effects()]: a likelihood ratio between means rejects far too
#' often. `AIC()` compares fits of different means if they have `method = "ML"`.
#'
#' A fit is tested against the one above it when they share a kernel and it has
#' more degrees of freedom. The test is right only if the smaller model is a
#' special case of the larger. It is conservative when that case is a boundary,
#' as `noise = 0` and Brownian motion are.
#'
#' @param object,... Two or more fits, of class `pgp_fit`.
#' @return A data frame of class `anova`, fewest degrees of freedom first, with
#'   `df`, `logLik`, `AIC`, `BIC` and the likelihood ratio test: `Chisq`, `Df`
#'   and `Pr(>Chisq)`.
#' @examples
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' ou <- pgp_fit(curves, tree)
#' brownian <- update(ou, model = pgp_model(process = process_bm()))
#' anova(brownian, ou)
#' @importFrom stats anova
#' @export
anova.pgp_fit <- function(object, ...) {
  fits <- list(object, ...)
  if (length(fits) < 2L) {
    abort("argument", "{.fn anova} needs two or more fits to compare.")
  }
  given <- rlang::names2(fits)
  for (k in seq_along(fits)) {
    name <- if (nzchar(given[k])) given[k] else "..."
    check_class(fits[[k]], "pgp_fit", "pgp_fit()", name)
  }
  written <- as.list(substitute(list(object, ...)))[-1L]
  names(fits) <- make.unique(vapply(
    seq_along(fits),
    function(k) {
      if (is.name(written[[k]])) as.character(written[[k]]) else paste("fit", k)
    },
    ""
  ))
  check_comparable(fits, same_mean = TRUE)
  table <- likelihood_table(fits)
  rising <- order(table$df)
  table <- table[rising, ]
  kernels <- vapply(fits[rising], function(fit) fit$model$kernel$label, "")
  tested <- c(
    FALSE,
    diff(table$df) > 0 & kernels[-1L] == kernels[-length(fits)]
  )
  table$Chisq <- ifelse(tested, pmax(c(0, 2 * diff(table$logLik)), 0), NA_real_)
  table$Df <- ifelse(tested, c(0, diff(table$df)), NA_real_)
  table[["Pr(>Chisq)"]] <- stats::pchisq(
    table$Chisq,
    table$Df,
    lower.tail = FALSE
  )
  structure(
    table,
    heading = sprintf("Fits by %s\n", object$method),
    class = c("anova", "data.frame")
  )
}

likelihood_table <- function(fits) {
  do.call(rbind, lapply(fits, glance))[c("df", "logLik", "AIC", "BIC")]
}

check_comparable <- function(fits, same_mean = FALSE) {
  if (length(fits) < 2L) {
    return(invisible())
  }
  views <- lapply(fits, likelihood_view)
  differ <- function(part) {
    !all(vapply(
      views,
      function(view) isTRUE(all.equal(view[[part]], views[[1L]][[part]])),
      NA
    ))
  }
  if (!same_points(lapply(fits, `[[`, "curves"))) {
    abort(
      "comparison",
      "The fits are of different curves, so their likelihoods cannot be
       compared."
    )
  }
  if (same_mean && differ("mean")) {
    abort(
      "comparison",
      c(
        "The fits have different means, and a likelihood ratio between those
         rejects far too often.",
        i = "Test covariates with {.fn pgp_test_effects}, or compare predictions
             with {.fn pgp_compare}."
      )
    )
  }
  if (differ("removed")) {
    abort(
      "comparison",
      c(
        "A REML fit is comparable only with REML fits of the same mean.",
        i = "Fit them all with {.code method = \"ML\"}."
      )
    )
  }
}

# Whether all of a list of curves hold the same points, in whatever order.
same_points <- function(sets) {
  sorted <- function(curves) {
    x <- curves$x[curves$column]
    along <- order(curves$taxa[curves$taxon], x, curves$y, method = "radix")
    c(x[along], curves$y[along])
  }
  like_first <- function(curves) {
    identical(curves, sets[[1L]]) ||
      isTRUE(all.equal(sorted(curves), sorted(sets[[1L]])))
  }
  all(vapply(sets, like_first, NA))
}

# A fit's mean, and what of it the likelihood leaves out, whatever the order of
# the data.
likelihood_view <- function(fit) {
  problem <- fit_to_problem(fit)
  curves <- problem$curves
  taxa <- order(curves$taxa[problem$measured], method = "radix")
  mean <- if (ncol(problem$design) > 0L) {
    list(c(problem$design[taxa, ]), mean_df(problem), problem$mean_basis)
  }
  list(
    mean = mean,
    removed = if (fit$method == "REML") mean
  )
}
