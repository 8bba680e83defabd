# Seeded damage to valid input. EVOCURVE_MUTATIONS multiplies the rounds.

odd_values <- c(
  list(NULL, NA, NA_real_, NA_character_, NaN, Inf, -Inf, TRUE, FALSE),
  list(0, -1, 1L, 2, 2.5, 1e-300, 1e300, 2^31, 1i, 1:3, c(0.5, NA), double()),
  list("", "2", "{stop()} %s", "\xff", c("a", "b"), character(), factor("a")),
  list(list(), list(1), list(a = "b"), matrix(1), matrix(1:4, 2), raw(1)),
  list(data.frame(), data.frame(a = 1:2), as.Date("1970-01-04")),
  list(identity, ~a, quote(a), emptyenv())
)

any_of <- function(choices) choices[[sample.int(length(choices), 1L)]]

# Each is a slip that a script could make. One that does not apply is an error.
mutations <- list(
  replaced = function(value) any_of(odd_values),
  spoilt = function(value) {
    replace(value, any_of(seq_along(value)), any_of(odd_values))
  },
  shifted = function(value) {
    at <- any_of(seq_along(value))
    replace(value, at, value[at] + any_of(c(-1L, 1L, 30L)))
  },
  copied = function(value) {
    at <- sample.int(length(value), 2L)
    replace(value, at[1L], value[at[2L]])
  },
  shuffled = function(value) by_rows(value, sample.int(NROW(value))),
  shortened = function(value) by_rows(value, -any_of(seq_len(NROW(value)))),
  lengthened = function(value) by_rows(value, c(seq_len(NROW(value)), 1L)),
  emptied = function(value) by_rows(value, 0L),
  retyped = function(value) {
    `storage.mode<-`(value, any_of(c("integer", "double", "character", "list")))
  },
  factored = function(value) factor(value),
  transposed = function(value) t(value),
  stripped = function(value) {
    `attr<-`(value, any_of(names(attributes(value))), NULL)
  },
  renamed = function(value) {
    if (is.matrix(value)) {
      `dimnames<-`(value, mutated(dimnames(value))$value)
    } else {
      `names<-`(value, mutations$spoilt(names(value)))
    }
  }
)

by_rows <- function(value, rows) {
  if (length(dim(value)) == 2L) value[rows, , drop = FALSE] else value[rows]
}

# `value` with one mutation at some depth, and a `label` that says which.
mutated <- function(value) {
  if (is.list(value) && length(value) > 0L && stats::runif(1L) < 0.85) {
    at <- any_of(seq_along(value))
    parts <- unclass(value)
    inner <- mutated(parts[[at]])
    parts[at] <- list(inner$value)
    oldClass(parts) <- oldClass(value)
    label <- paste0("$", c(names(value)[at], at)[[1L]], inner$label)
    return(list(value = parts, label = label))
  }
  repeat {
    name <- any_of(names(mutations))
    result <- tryCatch(
      list(value = suppressWarnings(mutations[[name]](value))),
      error = function(error) NULL
    )
    if (!is.null(result) && !identical(result$value, value)) {
      shown <- deparse(result$value, control = NULL, nlines = 1L)
      return(c(result, label = paste("", name, "to", shown)))
    }
  }
}

# The value of `code`, or the error or foreign warning that it gave.
outcome <- function(code) {
  withr::local_output_sink(nullfile())
  tryCatch(
    withr::with_seed(
      1,
      suppressMessages(suppressWarnings(code, classes = "evocurve_warning"))
    ),
    error = identity,
    warning = identity
  )
}

# `round` returns a `label`, a `result` from outcome(), and a function `right`
# of that result. Each round has its own seed, by which a failure names it.
expect_right_or_refused <- function(rounds, round) {
  rounds <- rounds * as.numeric(Sys.getenv("EVOCURVE_MUTATIONS", "1"))
  faults <- lapply(seq_len(rounds), function(seed) {
    trial <- withr::with_seed(seed, round())
    fault <- if (inherits(trial$result, "evocurve_error")) {
      NULL
    } else if (inherits(trial$result, "condition")) {
      conditionMessage(trial$result)
    } else if (!isTRUE(outcome(trial$right(trial$result)))) {
      "a wrong result"
    }
    sprintf("Seed %d, %s: %s", seed, trial$label, fault)
  })
  faults <- unlist(faults)
  testthat::expect(length(faults) == 0L, paste(faults, collapse = "\n"))
}

mutation_case <- function() {
  withr::local_seed(1)
  tree <- ape::rcoal(7)
  spec <- new_spec()
  model <- spec_model(spec)
  y <- as.matrix(pgp_simulate(tree, 0:5 / 5, model))
  data <- data.frame(
    taxon = tree$tip.label,
    mass = stats::rnorm(7),
    diet = rep_len(c("fish", "leaf"), 7)
  )
  list(tree = tree, spec = spec, model = model, y = y, data = data)
}

# One of each kind of fit.
saved_objects <- function(case) {
  withr::local_seed(1)
  fit <- pgp_fit(case$y, case$tree)
  list(
    fit = fit,
    covariates = pgp_fit(case$y, case$tree, pgp_model(mean = ~mass), case$data),
    search = pgp_search(case$y[1:4, ], starts = 1),
    sample = pgp_fit(case$y, c(case$tree, case$tree)),
    components = pgp_components(case$y, case$tree, 2, "pca"),
    posterior = short_mcmc(fit)
  )
}

# Every verb of a fit, with arguments that make it quick.
fit_verbs <- function(case) {
  bare <- c(
    c("print", "summary", "coef", "vcov", "logLik", "AIC", "BIC", "nobs"),
    c("fitted", "residuals", "predict", "simulate", "tidy", "glance", "plot"),
    c("augment", "pgp_ancestors", "pgp_loo", "pgp_effects", "pgp_priors")
  )
  c(
    lapply(stats::setNames(nm = bare), function(name) list()),
    list(
      confint = list(method = "wald"),
      profile = list(parm = "noise", points = 2),
      update = list(method = "ML"),
      pgp_draws = list(n_draws = 3),
      pgp_path = list(nodes = 1),
      pgp_check = list(nsim = 20),
      pgp_bootstrap = list(nsim = 1),
      pgp_expand = list(x = 1:3),
      pgp_test_signal = list(n_draws = 2),
      pgp_test_effects = list(n_draws = 2),
      pgp_support = list(replicates = 1),
      pgp_tree_test = list(tree = case$tree, simulations = 1),
      pgp_place = list(curves = `rownames<-`(case$y[1, , drop = FALSE], "new")),
      pgp_mcmc = list(chains = 1, draws = 10, warmup = 20),
      pgp_marginal_likelihood = list(runs = 4)
    )
  )
}

run_verb <- function(verb, arguments) {
  outcome(do.call(verb, arguments, quote = TRUE))
}

# Whether no number in a result is NaN.
has_no_nan <- function(result) {
  if (inherits(result, "ggplot")) {
    return(TRUE)
  }
  nan <- rapply(list(result), function(part) {
    is.double(part) && any(is.nan(part))
  })
  !any(nan)
}
