test_that("without the likelihood, the 18 histories are equally likely", {
  fit <- small_fit(tips = 4, branches = "clock")
  set.seed(1)
  trees <- pgp_mcmc(fit, TRUE, prior_only = TRUE, draws = 600)$trees
  counts <- table(vapply(
    trees,
    function(tree) toString(ranked_clades(tree)),
    ""
  ))
  expect_length(counts, 18)
  expect_gt(chisq.test(counts)$p.value, 0.01)
})

for (tips in 3:4) {
  test_that(
    paste("topologies and evidence match integration on", tips, "tips"),
    {
      case <- integrated_case(tips, points = 5)
      set.seed(1)
      posterior <- pgp_mcmc(case$fit, TRUE, case$priors, draws = 600)
      drawn <- vapply(
        posterior$trees,
        function(tree) topology_name(ranked_clades(tree)),
        ""
      )
      for (name in rownames(case$exact)[case$exact$posterior > 0.01]) {
        expect_lt(errors_off(drawn == name, case$exact[name, "posterior"]), 3.5)
      }
      factors <- pgp_bayes_factor(
        posterior,
        given = pgp_mcmc(case$fit, priors = case$priors)
      )
      exact <- c(
        case$log_marginal,
        case$exact[topology_name(ranked_clades(case$fit$tree)), "log_marginal"]
      )
      expect_identical(factors$model, c("posterior", "given"))
      expect_lt(max(factors$error), 0.08)
      expect_lt(max(abs(factors$log_marginal - exact) / factors$error), 3.5)
      expect_lt(
        abs(factors$log_bayes_factor[2] - diff(exact)),
        3.5 * factors$factor_error[2]
      )
    }
  )
}

test_that("clades and the summary tree agree with ape's count", {
  expect_message(
    posterior <- short_mcmc(small_fit(), TRUE),
    class = "evocurve_message_refit"
  )
  trees <- posterior$trees
  expect_s3_class(trees, "multiPhylo")
  expect_length(trees, 60)
  tree <- ape::as.phylo(posterior)
  expect_true(
    ape::is.ultrametric(tree) &&
      ape::is.binary(tree) &&
      all(tree$edge.length > 0)
  )
  shares <- ape::prop.clades(tree, trees, rooted = TRUE) / 60
  expect_identical(tree$node.label, sprintf("%.2f", shares))
  clades <- posterior$clades
  expect_equal(clades$probability[match(10:15, clades$node)], shares[-1])
  for (row in c(1, nrow(clades))) {
    name <- paste(sort(clades$tips[[row]]), collapse = "")
    expect_equal(
      clades$probability[row],
      mean(vapply(trees, function(tree) name %in% ranked_clades(tree), NA))
    )
  }
  expect_output(print(posterior), "likeliest clades")
})
