# Runs `check` on simulated curves under each model, with and without a clock.
each_search_case <- function(check, tips = 7L) {
  for (case in search_cases()) {
    for (clock in c(TRUE, FALSE)) {
      tree <- ape::rtree(tips)
      curves <- pgp_simulate(tree, seq(0, 1, length.out = 11L), case$model)
      modes <- fit_modes(pgp_fit(curves, tree, case$model))
      depth <- node_depths(tree)[seq_len(tips)]
      ages <- if (clock) max(depth) - depth
      dense <- function(form) {
        dense_on_tree(curves, form_to_phylo(form, curves$taxa), case$spec)
      }
      check(modes, distance_form(modes, ages), dense)
    }
  }
}

test_that("cached messages follow the dense likelihood through every move", {
  withr::local_seed(1)
  each_search_case(function(modes, start, dense) {
    best <- climb_form(modes, start, effort = 21)
    forms <- c(list(fit_form(modes, start), best), cpp_neighbours(modes, best))
    gaps <- vapply(forms, function(form) dense(form) - form$loglik, 0)
    expect_lt(diff(range(gaps)), 1e-8)
    expect_gte(min(unlist(lapply(forms, `[[`, "length"))), 0)
    expect_equal(best$age[1:7], start$age[1:7])
    expect_gte(dense(best), dense(forms[[1]]) - 1e-4)
  })
})

test_that("fitted branches are those of a general optimiser", {
  withr::local_seed(2)
  each_search_case(tips = 4L, function(modes, start, dense) {
    fitted <- fit_form(modes, start)
    free <- if (length(start$age) > 0L) 5:7 else which(start$parent > 0L)
    at <- function(x) {
      if (length(start$age) == 0L) {
        return(replace(start, "length", list(replace(start$length, free, x))))
      }
      with_ages(start, replace(start$age, free, x))
    }
    from <- (if (length(start$age) > 0L) fitted$age else fitted$length)[free]
    best <- stats::optim(
      from + 0.01,
      function(x) -dense(at(x)),
      lower = 0,
      method = "L-BFGS-B",
      control = list(maxit = 10)
    )
    expect_lt(-best$value - dense(fitted), 1e-3)
  })
})

test_that("tied nodes stay in their polytomy", {
  withr::local_seed(3)
  curves <- clear_curves()
  tree <- ape::read.tree(text = "((A:1,B:1,C:1):1,D:2,E:2,F:2);")
  modes <- fit_modes(pgp_fit(curves, clear_tree(), search_cases()$flat$model))
  for (ages in list(double(6), NULL)) {
    form <- fit_form(modes, phylo_to_form(tree, 1:6, ages))
    expect_equal(form$length[form$tied], c(0, 0, 0))
    expect_same_topology(form_to_phylo(form, curves$taxa), tree)
  }
})

test_that("ages are raised above their children's, but for tied nodes", {
  form <- list(parent = c(5L, 5L, 6L, 7L, 6L, 7L, 0L), tied = 1:7 == 5)
  dated <- with_ages(form, c(0, 1, 3, 0, 0, 2, 9), gap = 0.5)
  expect_equal(dated$age, c(0, 1, 3, 0, 3.5, 3.5, 9))
  expect_equal(dated$length, c(3.5, 2.5, 0.5, 9, 0, 5.5, 0))
})

test_that("a clade's margin is what its best neighbouring tree loses", {
  withr::local_seed(5)
  tree <- ape::read.tree(text = "((A:1,B:1):0.5,(C:1,D:1):0.5);")
  model <- search_cases()$flat$model
  modes <- fit_modes(pgp_fit(clear_curves(tree), tree, model))
  best <- climb_form(modes, distance_form(modes, NULL))
  rivals <- distinct_forms(cpp_neighbours(modes, best), FALSE)
  margins <- cpp_clade_margins(modes, best)
  expect_equal(
    margins[is.finite(margins)],
    best$loglik - rivals[[1]]$loglik,
    tolerance = 0.05
  )
})

test_that("individuals' curves count through their taxon's mean", {
  withr::local_seed(6)
  model <- pgp_model(
    kernel_matern(1, 0.2),
    process_bm(),
    specific = 0,
    within = 0.3,
    noise = 0.1,
    amplitude = 1
  )
  data <- as.data.frame(clear_curves(points = 8L))
  extra <- data[data$taxon %in% c("A", "E"), ]
  extra$y <- extra$y + rnorm(16, sd = 0.3)
  curves <- as_curves(rbind(
    cbind(data, individual = 1),
    cbind(extra, individual = 2)
  ))
  modes <- fit_modes(pgp_fit(curves, clear_tree(), model))
  forms <- cpp_neighbours(modes, distance_form(modes, double(6)))
  gaps <- vapply(
    forms,
    function(form) {
      pgp_loglik(curves, form_to_phylo(form, curves$taxa), model) - form$loglik
    },
    0
  )
  expect_lt(diff(range(gaps)), 1e-8)
})
