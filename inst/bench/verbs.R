# The CPU time and the peak memory of every export and method, on some taxa and
# on ten times as many. Growth above 15 times is in bold. Linux only. It takes
# over ten minutes, and less with a cap on the smaller number of taxa.
#   Rscript inst/bench/verbs.R [regular expression for the jobs] [most taxa]
source("inst/bench/common.R")
source("inst/bench/verbs-inputs.R")
source("inst/bench/verbs-measure.R")

main <- quote({
  pgp_fit(curves, tree, model, data)
  pgp_ancestors(fit)
  pgp_loo(fit)
})
drawing <- quote({
  simulate(fit)
  pgp_draws(fit, n_draws = 20)
})
# Whatever walks the tree.
walks <- quote({
  pgp_simulate(tree, x, truth)
  pgp_fit(curves, tree)
  pgp_fit(curves, tree, pgp_model(mean = ~mass), traits)
  summary(fit)
  pgp_ancestors(fit)
  predict(fit, list(tree$tip.label))
  pgp_loo(fit)
  pgp_draws(fit, n_draws = 20)
  pgp_path(fit, "t1")
  pgp_place(fit, stranger)
  pgp_covariance(tree, process, 1:100)
  pgp_ancestors(fits)
  plot(prediction)
})
both <- function(first, second) as.call(c(as.list(first), as.list(second)[-1]))

groups <- list(
  group(
    "data",
    2000,
    quote({
      as_curves(y, x)
      as_curves(long)
      as_curves(wide)
      read_curves(long_file)
      read_curves(quoted_file)
      read_curves(wide_file)
      print(curves)
      curves[rev(tree$tip.label), x > 0.5]
      as.matrix(curves)
      as.data.frame(curves)
      plot(curves)
      lineage(seq_len(tips))
    })
  ),
  group(
    "models",
    1000,
    quote({
      print(kernel)
      print(process)
      print(model)
      print(prior)
      format(prior)
      list(kernel_se(), kernel_matern(), kernel_periodic(period = 1))
      list(kernel_warped(), process_ou(), process_bm(), process_se())
      list(process_markov(burst), process_general(burst), kerr_model())
      list(pgp_control(), prior_gamma(1), prior_lognormal(1))
      pgp_expand(truth, x)
      pgp_simulate(tree, x, truth, nodes = "all")
      pgp_simulate(tree, x, truth, nodes = "all", given = curves)
      pgp_loglik(curves, tree, truth)
    })
  ),
  group(
    "fit",
    1000,
    both(
      both(main, drawing),
      quote({
        print(fit)
        summary(fit)
        print(summary.fit)
        list(coef(fit), vcov(fit), logLik(fit), nobs(fit), AIC(fit), BIC(fit))
        list(tidy(fit), glance(fit), ape::as.phylo(fit))
        fitted(fit)
        residuals(fit)
        residuals(fit, "loo")
        augment(fit)
        anova(fit, brownian)
        update(fit, tree = NULL)
        confint(fit)
        profile(fit)
        predict(fit, x = 0:200 / 200)
        pgp_ancestors(fit, tips + seq_len(tips / 5), band = "simultaneous")
        pgp_draws(fit)
        pgp_bootstrap(fit, 5)
        pgp_check(fit, 10)
        pgp_compare(curves, tree, list(ou = model), folds = 4)
        pgp_test_signal(fit, 19)
        pgp_path(fit, "t1")
        pgp_place(fit, stranger)
        plot(fit)
      })
    )
  ),
  group(
    "results",
    1000,
    quote({
      print(prediction)
      as.data.frame(prediction)
      plot(prediction)
      print(loo)
      summary(loo)
      plot(loo)
      plot(loo, "scatter")
      print(draws)
      summary(draws)
      plot(draws)
      plot(profile)
      print(check)
      plot(check)
      as.data.frame(path)
      plot(path)
      print(placement)
      plot(placement)
    })
  ),
  group(
    "questions",
    1000,
    quote({
      pgp_signal(fit)
      pgp_groups(by_diet, "diet")
      pgp_test_effects(by_diet, n_draws = 99)
      pgp_draws(groups)
      pgp_draws(effects)
      pgp_fit(curves, tree, pgp_model(rate = ~diet), traits)
      pgp_rates(by_rate)
      pgp_shifts(fit)
      pgp_outliers(fit)
      pgp_fit(exp(y), tree, pgp_model(family = "positive"))
      pgp_fit(curves, tree, pgp_model(process = process_eb()))
      pgp_objective(curves, tree, kerr_model())
      list(as.data.frame(groups), as.data.frame(shifts))
      list(print(groups), print(rates), print(shifts), print(effect_tests))
      tidy(groups)
      pgp_plot_covariance(fit)
      plot(signal)
      plot(groups)
      plot(effect_tests)
      plot(rates)
      plot(shifts)
      plot(outliers)
    }),
    by_diet = pgp_fit(curves, tree, pgp_model(mean = ~diet), traits),
    by_rate = pgp_fit(curves, tree, pgp_model(rate = ~diet), traits),
    signal = pgp_signal(fit),
    groups = pgp_groups(by_diet, "diet"),
    effect_tests = pgp_test_effects(by_diet, n_draws = 99),
    rates = pgp_rates(by_rate),
    shifts = pgp_shifts(fit),
    outliers = pgp_outliers(fit)
  ),
  group(
    "features",
    300,
    quote({
      pgp_features(fit)
      list(print(features), as.data.frame(features))
      summary(features)
      list(print(summary.features), as.data.frame(summary.features))
      plot(features)
      pgp_regress(features, peak_height ~ mass, traits)
      list(print(regression), summary(regression), as.data.frame(regression))
      list(tidy(regression), glance(regression), confint(regression))
      list(vcov(regression), nobs(regression))
      plot(regression)
      pgp_variation(fit)
      list(print(variation), plot(variation))
      pgp_space(fit)
      list(print(space), as.data.frame(space))
      plot(space, labels = TRUE)
      pgp_disparity(fit)
      list(print(disparity), plot(disparity))
      pgp_association(fit, other)
      list(print(association), as.data.frame(association), plot(association))
      predict(fit, derivative = 1)
      plot(slopes)
      pgp_ancestors(peaked)
      pgp_features(peaked)
    }),
    features = pgp_features(fit),
    summary.features = summary(features),
    regression = pgp_regress(features, peak_height ~ mass, traits),
    variation = pgp_variation(fit),
    space = pgp_space(fit),
    disparity = pgp_disparity(fit),
    other = pgp_fit(pgp_simulate(tree, x, truth), tree),
    association = pgp_association(fit, other),
    slopes = predict(fit, 1:6, derivative = 1),
    peaked = pgp_fit(curves, tree, pgp_model(shape = "peaked"))
  ),
  group(
    "studies",
    300,
    both(
      both(main, drawing),
      quote({
        summary(fit)
        pgp_effects(fit, nodes = seq_len(tips))
        pgp_test_effects(fit)
        augment(fit)
      })
    ),
    points = 10,
    model = pgp_model(mean = ~ dose + (dose | taxon) + (1 | study)),
    curves = as_curves(in_studies(long))
  ),
  group(
    "fossil",
    100,
    quote({
      pgp_place(fit, stranger[, 1:30, drop = FALSE])
    })
  ),
  group(
    "covariates",
    1000,
    both(
      main,
      quote({
        pgp_effects(fit, band = "simultaneous")
        pgp_test_effects(fit, "diet", 19)
        print(effects)
        as.data.frame(effects)
        plot(effects)
      })
    ),
    model = pgp_model(mean = ~ mass + diet),
    data = traits,
    curves = as_curves(y + (traits$diet == "fruit"), x)
  ),
  group(
    "components",
    1000,
    quote({
      pgp_simulate_components(tree, x, basis, rates)
      pgp_components(mixed, tree)
      pgp_components(mixed, tree, rotation = "ica")
      print(components)
      list(summary(components), tidy(components), glance(components))
      list(coef(components), vcov(components), nobs(components))
      list(fitted(components), residuals(components))
      augment(components)
      confint(components)
      update(components, curves = mixed, tree = tree, k = 2)
      predict(components)
      simulate(components)
      pgp_draws(components)
      pgp_loo(components)
      plot(components)
      plot(components, "weights")
    })
  ),
  group(
    "1,024 points",
    1000,
    quote({
      pgp_components(mixed, tree)
      pgp_ancestors(components)
    }),
    points = 1024
  ),
  group("long curves", 30, main, points = 1024),
  group(
    "two trees",
    1000,
    quote({
      pgp_fit(curves, trees)
      print(fits)
      list(summary(fits), tidy(fits), glance(fits))
      list(coef(fits), vcov(fits), nobs(fits))
      confint(fits)
      update(fits, curves = curves, tree = trees, method = "ML")
      predict(fits)
      list(fitted(fits), residuals(fits), augment(fits))
      list(pgp_loo(fits), simulate(fits), pgp_draws(fits, n_draws = 20))
      ape::as.phylo(fits)
      plot(fits)
    })
  ),
  group(
    "posterior",
    100,
    quote({
      pgp_priors(fit)
      print(priors)
      simulate(priors, 1000)
      pgp_mcmc(fit, chains = 2, draws = 100, warmup = 100)
      print(mcmc)
      list(summary(mcmc), coef(mcmc), vcov(mcmc), confint(mcmc))
      list(posterior::as_draws(mcmc), ape::as.phylo(mcmc))
      list(tidy(mcmc), glance(mcmc))
      predict(mcmc, draws = 50)
      plot(mcmc)
      pgp_marginal_likelihood(mcmc)
      print(marginal)
      pgp_bayes_factor(one = marginal, other = marginal)
    }),
    points = 20
  ),
  group(
    "search",
    10,
    quote({
      pgp_search(curves)
      pgp_support(found, 10)
      print(support)
      ape::as.phylo(support)
      plot(support)
      pgp_tree_test(found, tree, 3)
      pgp_topologies(curves[1:4, ])
      print(topologies)
      pgp_history(topologies)
    })
  ),
  group(
    "branches",
    50,
    quote({
      pgp_fit(curves, tree, branches = "clock")
      pgp_fit(curves, tree, branches = "free")
    })
  ),
  group(
    "comb",
    10000,
    both(
      walks,
      quote({
        pgp_components(mixed, tree)
      })
    ),
    tree = comb_tree(tips),
    points = 8
  ),
  group("star", 10000, walks, tree = star_tree(tips), points = 8),
  group("balanced", 10000, main, tree = balanced_tree(tips), points = 8),
  group(
    "lineage",
    1000,
    both(main, drawing),
    tree = lineage(seq_len(tips) / tips),
    curves = pgp_simulate(tree, x, truth, nodes = "all")
  ),
  group(
    "squared exponential",
    1000,
    main,
    kernel = kernel_se(1, 0.15),
    model = pgp_model(kernel_se())
  ),
  group(
    "Matern 1/2",
    1000,
    main,
    kernel = kernel_matern(1, 0.3, 1 / 2),
    model = pgp_model(kernel_matern(nu = 1 / 2))
  ),
  group(
    "Matern 5/2, Brownian",
    1000,
    main,
    kernel = kernel_matern(1, 0.15, 5 / 2),
    process = process_bm(),
    model = pgp_model(kernel_matern(nu = 5 / 2), process)
  ),
  group(
    "periodic",
    1000,
    main,
    kernel = kernel_periodic(1, 0.5, 1.1),
    model = pgp_model(kernel_periodic(period = 1.1))
  ),
  group(
    "own process",
    1000,
    main,
    process = process_markov(burst, 2),
    model = pgp_model(process = process_markov(burst))
  ),
  group("uneven x", 1000, main, x = sort(rexp(points, 4))),
  group("channels", 1000, both(main, drawing), curves = two_channels),
  group(
    "individuals",
    1000,
    both(main, drawing),
    individuals = 3,
    truth = pgp_model(kernel, process, 0.3, within = 0.2, noise = 0.1)
  ),
  group(
    "repeats",
    1000,
    both(main, drawing),
    curves = as_curves(rbind(y, y + rnorm(y, sd = 0.1)), x)
  ),
  group(
    "gaps",
    300,
    both(main, drawing),
    points = 20,
    curves = as_curves(long[runif(nrow(long)) > 0.2, ])
  ),
  group(
    "own x",
    120,
    both(
      drawing,
      quote({
        pgp_fit(curves, tree)
        pgp_ancestors(fit)
        augment(fit)
        pgp_loo(fit)
      })
    ),
    points = 10,
    curves = as_curves(transform(long, x = jitter(x)))
  )
)

lacking <- untimed(groups)
if (length(lacking) > 0) {
  stop("No job times ", toString(lacking))
}
pattern <- c(commandArgs(trailingOnly = TRUE), "")[1]
most_taxa <- as.numeric(commandArgs(trailingOnly = TRUE)[2])
warm_up()
writeLines(c(
  "| Job | Taxa | Seconds | At ten times | Ratio | MB | At ten times | Ratio |",
  "|---|--:|--:|--:|--:|--:|--:|--:|"
))
ran <- vapply(
  groups,
  function(group) {
    group$calls <- group$calls[grepl(pattern, names(group$calls), perl = TRUE)]
    group$tips <- min(group$tips, most_taxa, na.rm = TRUE)
    length(group$calls) == 0 || report_group(group)
  },
  NA
)
stopifnot(ran)
