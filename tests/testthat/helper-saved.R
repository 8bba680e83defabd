# What is recorded of a saved result, beside the result itself. It uses only
# exports, so that it runs on whichever version wrote the file.
saved_answers <- function(object) {
  if (inherits(object, "pgp_marginal")) {
    return(list(printed = utils::capture.output(print(object))))
  }
  if (inherits(object, "pgp_features")) {
    return(list(
      table = as.data.frame(object),
      coef = stats::coef(pgp_regress(object, area ~ peak_height))
    ))
  }
  nodes <- c(1, length(object$tree$tip.label) + 1)
  bands <- if (inherits(object, "pgp_mcmc")) {
    stats::predict(object, nodes, draws = 5)
  } else {
    stats::predict(object, unique(nodes), parameter_uncertainty = FALSE)
  }
  loglik <- if (inherits(object, "pgp_fit")) stats::logLik(object)
  list(
    coef = stats::coef(object),
    loglik = c(loglik, attr(loglik, "df")),
    mean = bands$mean,
    sd = bands$sd
  )
}

# The run that a saved checkpoint holds has ten draws.
saved_run <- function(fit, path, draws = 10) {
  withr::local_seed(2)
  suppressWarnings(
    pgp_mcmc(fit, chains = 2, draws = draws, warmup = 20, checkpoint = path),
    classes = "evocurve_warning_convergence"
  )
}

# Seeded draws of a fit's first tip and its root.
saved_draws <- function(object, count = 2) {
  if (inherits(object, "pgp_fit")) {
    withr::local_seed(3)
    nodes <- unique(c(1, length(object$tree$tip.label) + 1))
    pgp_draws(
      object,
      nodes,
      n_draws = count,
      parameter_uncertainty = FALSE
    )$draws
  }
}
