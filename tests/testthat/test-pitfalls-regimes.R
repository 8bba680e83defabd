painted_case <- function() {
  set.seed(1)
  tree <- ape::compute.brlen(ape::stree(16, "balanced"))
  tree$edge.length[] <- 1
  y <- matrix(rnorm(64), 16, dimnames = list(tree$tip.label, 1:4))
  data <- data.frame(
    taxon = tree$tip.label,
    g = c("forest", "open"),
    code = 1:2
  )
  list(tree = tree, y = y, data = data)
}

with_edges <- function(tree, rows, maps = TRUE) {
  tree$edge <- tree$edge[rows, ]
  if (maps) {
    tree$maps <- tree$maps[rows]
  }
  structure(tree, order = NULL)
}

test_that("the root's regime does not follow the order of the edges", {
  tree <- clade_map(painted_case()$tree, 18)
  for (rows in list(1:30, c(16:30, 1:15))) {
    weights <- mapped_history(with_edges(tree, rows))$weights
    expect_equal(weights[17, ], c(a = 0.5, b = 0.5))
  }
})

test_that("a map that was left behind by its edges is refused", {
  tree <- clade_map(painted_case()$tree, 19)
  names <- paste(tree$edge[, 1], tree$edge[, 2], sep = ",")
  tree$mapped.edge <- matrix(0, 30, 2, dimnames = list(names, NULL))
  expect_error(
    mapped_history(with_edges(tree, 30:1, FALSE)),
    "before mapping"
  )
  # These names are stale, but the map is sound.
  expect_equal(
    mapped_history(with_edges(tree, 30:1))$weights,
    mapped_history(tree)$weights
  )
})

test_that("a map is refused after phytools has rotated its tree", {
  skip_if_not_installed("phytools")
  tree <- ape::drop.tip(painted_case()$tree, 1:3)
  tree$edge.length[] <- 1
  tree <- phytools::paintSubTree(tree, 15, "b", "a", stem = TRUE)
  expect_error(mapped_history(phytools::rotateNodes(tree, 14)), "not match")
  for (kept in list(tree, phytools::reorderSimmap(tree, "postorder"))) {
    kept <- phytools::drop.tip.simmap(kept, "t16")
    expect_identical(regime_levels(mapped_history(kept)), c("a", "b"))
  }
})

test_that("maps that lack different regimes share a baseline", {
  case <- painted_case()
  rename <- function(tree, edges, name) {
    tree$maps[edges] <- lapply(tree$maps[edges], setNames, name)
    tree
  }
  one <- rename(rename(clade_map(case$tree, 17), 16:30, "c"), 1:4, "a")
  trees <- structure(list(one, rename(one, 1:4, "b")), class = "multiPhylo")
  model <- pgp_model(process = process_bm(), rate = ~regime)
  fits <- pgp_fit(case$y, trees, model)
  expect_true("ratio_c" %in% names(coef(fits)))
  expect_false("ratio_b" %in% names(coef(fits$fits[[1]])))
  expect_identical(pgp_rates(fits)$regime, c("b", "c"))
  expect_equal(
    coef(pgp_fit(case$y, list(one), model)),
    coef(pgp_fit(case$y, one, model))
  )
})

test_that("regimes are read from node labels, and ? is unknown", {
  case <- painted_case()
  tree <- case$tree
  tree$node.label <- rep(c("open", "forest"), c(8, 7))
  regimes <- function(formula, data = NULL) {
    problem <- new_problem(case$y, tree, pgp_model(rate = formula), data = data)
    as.character(node_regimes(problem$model$regimes$rate))
  }
  expect_identical(regimes(~g, case$data), c(case$data$g, tree$node.label))
  expect_identical(
    regimes(~regime),
    c(rep(c("open", "forest"), each = 8), tree$node.label)
  )
  case$data$g[1] <- "?"
  expect_identical(regimes(~g, case$data)[[1]], "open")
})

test_that("states that look like slips of the pen are named", {
  case <- painted_case()
  named <- function(states, pattern) {
    case$data$g <- rep_len(states, 16)
    expect_warning(
      new_problem(case$y, case$tree, pgp_model(rate = ~g), data = case$data),
      pattern,
      class = "evocurve_warning_covariates"
    )
  }
  named(c("forest", "open", "Forest"), "Forest")
  named(c("forest", "open", "open "), "case or spaces")
  named(c("forest", "open", "forest&open"), "forest&open")
  named(c(1:3, "n.d."), "n.d.")
})

test_that("factors and scaled columns are coded as lm() codes them", {
  case <- painted_case()
  data <- transform(case$data, mass = 1:16, g = factor(g))
  data$mass <- scale(data$mass)
  fit_of <- function(...) pgp_fit(case$y, case$tree, pgp_model(...), data)
  expect_identical(
    pgp_model(optimum = ~ factor(code), rate = ~ as.factor(code)),
    pgp_model(optimum = ~code, rate = ~code)
  )
  coded <- fit_of(mean = ~ factor(code))
  expect_identical(names(pgp_groups(coded)$taxa), c("1", "2"))
  expect_identical(pgp_groups(coded, "factor(code)")$by, "code")
  for (mean in c(~ C(g, sum), ~ C(g, contr.sum))) {
    fit <- fit_of(mean = mean)
    expect_equal(
      fit$problem$design,
      model.matrix(mean, data),
      ignore_attr = TRUE
    )
    expect_no_warning(groups <- pgp_groups(fit))
    expect_equal(groups$mean[3, ], -2 * pgp_effects(fit)$mean[2, ])
  }
  fit <- fit_of(mean = ~mass)
  typical <- predict(fit, newdata = data.frame(mass = 0:1))$mean
  expect_equal(typical[2, ] - typical[1, ], pgp_effects(fit)$mean[2, ])
  contrasts(data$g) <- contr.sum(2)
  fit <- fit_of(process = process_ou(1), optimum = ~g)
  expect_equal(pgp_groups(fit)$mean[3, ], -2 * pgp_effects(fit)$mean[2, ])
})

test_that("newdata alone draws typical taxa", {
  case <- painted_case()
  fit <- pgp_fit(
    case$y + 5 * case$data$code,
    case$tree,
    pgp_model(mean = ~g),
    case$data
  )
  newdata <- data.frame(g = c("open", "forest"))
  expected <- predict(fit, newdata = newdata)
  for (result in list(fit, update(fit, tree = c(case$tree, case$tree)))) {
    draws <- pgp_draws(result, newdata = newdata)
    expect_identical(draws$label, expected$label)
    expect_close(colMeans(draws$draws), expected$mean, 0.15)
    expect_close(apply(draws$draws, 2:3, sd), expected$sd, 0.15)
  }
  expect_identical(
    pgp_draws(fit, newdata = newdata[1, , drop = FALSE])$label,
    "g = open"
  )
})

test_that("optima are refused where the curves may only be drifting", {
  case <- painted_case()
  truth <- pgp_model(kernel_matern(1, 0.3), process_bm(), noise = 0.05)
  y <- pgp_simulate(case$tree, 0:5 / 5, truth)
  fit <- pgp_fit(y, case$tree, pgp_model(optimum = ~g), case$data)
  refused <- function(code) expect_error(code, class = "evocurve_error_optimum")
  refused(pgp_groups(fit))
  refused(pgp_effects(fit))
  refused(predict(fit, newdata = data.frame(g = "open")))
  expect_lt(max(abs(pgp_ancestors(fit)$mean)), 2 * max(abs(as.matrix(y))))
})
