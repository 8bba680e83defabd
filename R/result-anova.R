#' Compare fits by their likelihoods
#'
#' Gives the AIC of each fit, and a likelihood ratio test between nested ones.
#' Its usual job is to compare processes, such as Brownian motion and
#' Ornstein-Uhlenbeck. The fits must be of the same curves. They must also have
#' the same mean, unless all were made with `method = "ML"`.
#'
#' Each fit is tested against the one above it in the table, if it has the same
#' kernel and more degrees of freedom. The test is right only if the smaller
#' model is a special case of the larger. It is conservative when that case lies
#' on a boundary, as `noise = 0` and Brownian motion do.
#'
#' Other questions need other functions:
#'
#' * To test a covariate, use [pgp_test_effects()]. To test whether regimes
#'   differ in rate, use [pgp_rates()]. A likelihood ratio rejects far too often
#'   in both cases, so the table gives no p-value for them.
#' * To compare default fits that differ in their kernel, their mean, a given
#'   `noise` or their fixed tree, use [pgp_compare()]. Do so too to compare the
#'   default model with the kernel model. The default model's composite
#'   likelihood can compare only processes and regimes of rate on one tree, and
#'   trees whose branches were estimated.
#'
#' @param object,... Two or more fits, of class `pgp_fit`.
#' @param test A string: `"Chisq"` or `"LRT"`, which are the same test.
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
anova.pgp_fit <- function(object, ..., test = "Chisq") {
  check_choice(test, c("Chisq", "LRT"), "test")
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
  check_comparable(fits)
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
  means <- lapply(fits[rising], mean_form)
  moved <- tested & c(FALSE, !mapply(is_same, means[-1L], means[-length(fits)]))
  ratios <- vapply(fits[rising], function(fit) sum(is_ratio(fit$estimated)), 0)
  freed <- tested & c(FALSE, diff(ratios) != 0)
  table[["Pr(>Chisq)"]] <- stats::pchisq(
    replace(table$Chisq, moved | freed, NA),
    table$Df,
    lower.tail = FALSE
  )
  structure(
    table,
    heading = c(
      paste("Fits by", describe_method(object)),
      if (any(moved)) {
        "To test between different means, use pgp_test_effects()."
      },
      if (any(freed)) "To test between regimes' rates, use pgp_rates().",
      ""
    ),
    class = c("anova", "data.frame")
  )
}

likelihood_table <- function(fits) {
  do.call(rbind, lapply(fits, glance))[c("df", "logLik", "AIC", "BIC")]
}

check_comparable <- function(fits) {
  if (length(fits) < 2L) {
    return(invisible())
  }
  if (!same_points(lapply(fits, `[[`, "curves"))) {
    abort(
      "comparison",
      "The fits are of different curves, so their likelihoods cannot be
       compared."
    )
  }
  check_same_likelihood(fits)
  removed <- lapply(fits, function(fit) {
    if (fit$method == "REML") mean_form(fit)
  })
  if (!all(vapply(removed, is_same, NA, removed[[1L]]))) {
    abort(
      "comparison",
      c(
        "A REML fit is comparable only with REML fits of the same mean.",
        i = "Fit them all with {.code method = \"ML\"}."
      )
    )
  }
}

# Which of the fits have the first one's kind of likelihood.
has_same_likelihood <- function(fits) {
  has_same_model(fits) & has_same_family(fits) & has_same_table(fits)
}

has_same_family <- function(fits) {
  names <- vapply(fits, function(fit) fit[["family"]]$name %||% "gaussian", "")
  names == names[[1L]]
}

check_same_likelihood <- function(fits) {
  if (!all(has_same_family(fits))) {
    abort(
      "comparison",
      c(
        "The likelihoods of different families cannot be compared.",
        i = "{.fn pgp_compare} ranks them by held-out score."
      )
    )
  }
  if (!all(has_same_model(fits))) {
    abort(
      "comparison",
      c(
        "The likelihood of the default model cannot be compared with that of the
         kernel model.",
        x = "Only some of these fits learn the covariance along x.",
        i = "Give every model {.code covariance = \"kernel\"}, or compare their
             held-out scores with {.fn pgp_compare}."
      )
    )
  }
  if (!all(has_same_table(fits))) {
    abort(
      "comparison",
      c(
        "These fits learned different covariances along x, so their composite
         likelihoods cannot be compared.",
        x = "They differ in their kernel, their mean, their errors or their
             fixed tree.",
        i = "Compare their held-out scores with {.fn pgp_compare}. Test a
             covariate with {.fn pgp_test_effects}, and a tree with
             {.fn pgp_tree_test}.",
        i = "To compare kernels by their likelihoods, give every model
             {.code covariance = \"kernel\"}."
      )
    )
  }
}

is_same <- function(a, b) {
  isTRUE(all.equal(a, b))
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
      is_same(sorted(curves), sorted(sets[[1L]]))
  }
  all(vapply(sets, like_first, NA))
}

# What sets a fit's mean apart from another's, whatever the order of the data.
mean_form <- function(fit) {
  problem <- problem_at(fit_to_problem(fit), c(mu = fit$problem$height))
  taxa <- order(problem$curves$taxa[problem$measured], method = "radix")
  if (ncol(problem$design) > 0L) {
    list(c(problem$design[taxa, ]), mean_df(problem), problem$mean_basis)
  }
}
