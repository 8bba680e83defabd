# Build the site with pkgdown::build_site().
template:
  bootstrap: 5
  includes:
    # The README links to source files, which the site has as articles or lacks.
    after_body: |
      <script>
      for (const link of document.querySelectorAll('a[href^="vignettes/"]')) {
        link.href = link.getAttribute("href").replace("vignettes", "articles").replace(".Rmd", ".html");
      }
      document.querySelector('a[href^="inst/"]')?.removeAttribute("href");
      </script>

reference:
- title: Where do I start?
  contents: [evocurve-package, troubleshooting]
- title: How do I read my curves?
  contents: [read_curves, as_curves, as_curves-objects, pgp_curves, plot.pgp_curves]
- title: How fast did they evolve, and how much is inherited?
  contents:
  - pgp_fit
  - summary.pgp_fit
  - pgp_signal
  - confint.pgp_fit
  - profile.pgp_fit
  - plot.pgp_profile
  - fit-methods
  - tidiers
  - update.pgp_result
- title: Which model should I fit?
  contents:
  - pgp_model
  - families
  - processes
  - kernels
  - learning
  - pgp_plot_covariance
  - pgp_compare
  - anova.pgp_fit
  - pgp_control
- title: Can I trust the fit?
  contents: [pgp_loo, plot.pgp_loo, pgp_check, pgp_outliers, augment.pgp_result]
- title: What did the ancestors look like?
  contents:
  - predict.pgp_fit
  - plot.pgp_prediction
  - as.data.frame.pgp_prediction
  - plot.pgp_slopes
  - pgp_draws
  - plot.pgp_draws
  - pgp_path
- title: Does a covariate affect the curve?
  contents:
  - pgp_tests
  - plot.pgp_effect_tests
  - pgp_effects
  - plot.pgp_effects
  - pgp_groups
  - plot.pgp_groups
- title: Did the rate or the optimum change, and where?
  contents: [regimes, pgp_rates, pgp_shifts]
- title: How did the peak, or another feature, evolve?
  contents: [pgp_features, pgp_regress]
- title: In what ways do the curves vary?
  contents: [pgp_variation, pgp_space, pgp_disparity, pgp_association]
- title: Do parts of the curve evolve in their own ways?
  contents: [pgp_components, components-methods, plot.pgp_components]
- title: What is the tree?
  contents:
  - pgp_search
  - pgp_support
  - plot.pgp_support
  - pgp_tree_test
  - pgp_topologies
  - pgp_place
  - as.phylo.pgp_fit
- title: How do I allow for an uncertain tree or uncertain parameters?
  contents:
  - pgp_fits
  - pgp_mcmc
  - pgp_priors
  - mcmc-methods
  - plot.pgp_mcmc
  - predict.pgp_mcmc
  - pgp_marginal_likelihood
  - pgp_result
- title: How do I simulate curves?
  contents: [pgp_simulate, simulate.pgp_fit, pgp_simulate_components, lineage]
- title: How do I build a model of my own?
  contents:
  - process_markov
  - kernel_warped
  - pgp_covariance
  - pgp_expand
  - pgp_loglik
  - pgp_objective

articles:
- title: Analyses
  navbar: ~
  contents: [evocurve, messy-data, counts, comparative, studies, features, components, bayesian]
- title: Lineages and trees
  navbar: Lineages and trees
  contents: [thesis-2-lineages, thesis-3-4-node-ages, thesis-5-unknown-tree]
- title: Methods and evidence
  navbar: Methods and evidence
  contents: [methods, performance]
