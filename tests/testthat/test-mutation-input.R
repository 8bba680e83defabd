case <- mutation_case()
long <- as.data.frame(as_curves(case$y))

# What the dense Gaussian makes of the points that `curves` say they hold.
is_dense_loglik <- function(loglik, curves, tree) {
  data <- as.data.frame(curves)
  tree$edge.length <- c(tree$edge.length)
  data$node <- match(data$taxon, tree$tip.label)
  # The dense answer overflows, and knows only tips and a pointwise mean.
  beyond <- max(abs(c(data$x, data$y, tree$edge.length))) > 1e9 ||
    anyNA(data$node) ||
    stats::median(table(data$x)) < 3
  beyond || all.equal(loglik, dense_loglik(tree, case$spec, data))
}

input_verbs <- list(
  fit = function(curves, tree) pgp_ancestors(pgp_fit(curves, tree)),
  clock = function(curves, tree) {
    coef(pgp_fit(curves, tree, case$model, branches = "clock"))
  },
  components = function(curves, tree) coef(pgp_components(curves, tree, 1)),
  simulate = function(curves, tree) {
    pgp_simulate(tree, 0:2, case$model, given = curves)
  },
  search = function(curves, tree) {
    coef(pgp_search(curves, case$model, start = tree, starts = 1))
  }
)

# Mostly the likelihood, which is quick and can be checked.
input_trial <- function(label, curves, tree) {
  if (stats::runif(1) < 0.15) {
    verb <- any_of(names(input_verbs))
    result <- outcome(input_verbs[[verb]](curves, tree))
    return(list(
      label = paste(verb, label),
      result = result,
      right = has_no_nan
    ))
  }
  list(
    label = label,
    result = outcome(pgp_loglik(curves, tree, case$model)),
    right = function(loglik) is_dense_loglik(loglik, as_curves(curves), tree)
  )
}

test_that("a mutated table or set of curves is read rightly, or refused", {
  tables <- list(
    matrix = case$y,
    long = long,
    wide = data.frame(taxon = rownames(case$y), case$y, check.names = FALSE),
    curves = as_curves(case$y),
    errors = as_curves(cbind(long, se = 0.1))
  )
  expect_right_or_refused(20, function() {
    kind <- any_of(names(tables))
    change <- mutated(tables[[kind]])
    input_trial(paste0(kind, change$label), change$value, case$tree)
  })
})

test_that("a mutated tree gives its own likelihood, or is refused", {
  tree <- ape::makeNodeLabel(case$tree)
  expect_right_or_refused(10, function() {
    change <- mutated(tree)
    input_trial(paste0("tree", change$label), case$y, change$value)
  })
})

test_that("a mutated sample of trees is fitted tree by tree, or refused", {
  trees <- c(case$tree, case$tree)
  samples <- list(trees, ape::.compressTipLabel(trees))
  expect_right_or_refused(5, function() {
    change <- mutated(any_of(samples))
    list(
      label = paste0("trees", change$label),
      result = outcome(pgp_fit(case$y, change$value, case$model)),
      right = function(fits) {
        last <- rev(fits$fits %||% list(fits))[[1L]]
        is.null(last$tree) || is_dense_loglik(last$loglik, long, last$tree)
      }
    )
  })
})

test_that("a file with a byte changed keeps its other values, or is refused", {
  path <- withr::local_tempfile(fileext = ".csv")
  long$y <- round(long$y, 4)
  utils::write.csv(long, path, row.names = FALSE)
  bytes <- readBin(path, "raw", file.size(path))
  marks <- c(charToRaw(",;\t\n\r\"' .-e#x"), as.raw(c(0, 255)))
  expect_right_or_refused(8, function() {
    at <- any_of(seq_along(bytes))
    mark <- any_of(marks)
    writeBin(append(bytes[-at], mark, at - 1L), path)
    list(
      label = sprintf("byte %d as %s", at, mark),
      result = outcome(read_curves(path)),
      right = function(curves) {
        nrow(merge(as.data.frame(curves), long)) >= nrow(long) - 1L
      }
    )
  })
})

test_that("a mutated table of covariates gives a fit, or is refused", {
  model <- case$model
  model$mean <- ~ mass + diet
  expect_right_or_refused(8, function() {
    change <- mutated(case$data)
    list(
      label = paste0("data", change$label),
      result = outcome(
        predict(pgp_fit(case$y, case$tree, model, change$value))
      ),
      right = function(bands) all(is.finite(bands$mean) & bands$sd > 0)
    )
  })
})

test_that("an edited model is what it says it is, or is refused", {
  expect_right_or_refused(10, function() {
    change <- mutated(case$model)
    loglik <- function(model) pgp_loglik(case$y, case$tree, model)
    list(
      label = paste0("model", change$label),
      result = outcome(loglik(change$value)),
      right = function(result) {
        model <- change$value
        values <- as.list(model_values(model))
        values <- values[!is.na(values)]
        made <- pgp_model(
          kernel_matern(values$sigma, values$lambda, case$model$kernel$nu),
          process_ou(values$mu),
          specific = values$specific,
          noise = values$noise,
          amplitude = model$amplitude,
          mean = model$mean,
          mean_basis = model$mean_basis
        )
        values$sigma == 0 || all.equal(result, loglik(made))
      }
    )
  })
})
