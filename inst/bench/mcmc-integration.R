# The tree sampler against its prior, and against numerical integration.
# Usage: Rscript inst/bench/mcmc-integration.R [draws in each chain]
source("inst/bench/common.R")
source("tests/testthat/helper-mcmc.R")
draws <- c(as.integer(commandArgs(TRUE)), 5000)[[1]]

set.seed(1)
for (tips in 3:4) {
  case <- integrated_case(tips, points = 8)
  posterior <- pgp_mcmc(case$fit, TRUE, case$priors, draws = draws)
  drawn <- vapply(
    posterior$trees,
    function(tree) topology_name(ranked_clades(tree)),
    ""
  )
  table <- case$exact
  table$sampled <- vapply(
    rownames(table),
    function(name) mean(drawn == name),
    0
  )
  table$errors_off <- mapply(
    function(name, p) errors_off(drawn == name, p),
    rownames(table),
    table$posterior
  )
  print(table, digits = 3)
  own <- table[topology_name(ranked_clades(case$fit$tree)), "log_marginal"]
  cat(sprintf(
    "Integrated over all topologies: %.3f; on one: %.3f\n",
    case$log_marginal,
    own
  ))
  print(pgp_marginal_likelihood(posterior, runs = 1000))
  print(pgp_marginal_likelihood(
    pgp_mcmc(case$fit, priors = case$priors),
    runs = 1000
  ))
}

trees <- pgp_mcmc(case$fit, TRUE, prior_only = TRUE, draws = draws)$trees
counts <- table(vapply(trees, function(tree) toString(ranked_clades(tree)), ""))
cat(sprintf(
  "Prior: %d histories, shares %.4f to %.4f, chi-squared p = %.2f\n",
  length(counts),
  min(counts) / length(trees),
  max(counts) / length(trees),
  chisq.test(counts)$p.value
))
