#' evocurve: Gaussian processes for curves on a phylogeny
#'
#' Comparative methods for traits that are whole curves, such as spectra,
#' thermal performance curves and outlines. The package estimates how the curves
#' evolved, reconstructs their ancestors, and relates them to covariates. Start
#' with `vignette("evocurve")`, which goes through one analysis and explains its
#' output. This page lists the functions by the questions that they answer.
#'
#' @section Read the data and fit the model:
#' * [read_curves()] and [as_curves()] read the curves.
#' * [pgp_fit()] fits them, on one tree or on [a sample of trees][pgp_fits].
#'   Most other functions take its result.
#' * [pgp_model()] changes the model: its covariates, its [process][processes]
#'   of evolution, or its [family][families] for positive curves and counts.
#' * [summary()][summary.pgp_fit] gives the estimates, and its help page
#'   explains each one.
#'
#' @section Can I trust the fit?:
#' * [pgp_loo()] predicts each species from the others, to check the bands.
#' * [pgp_outliers()] lists any readings that were set aside as gross errors.
#' * [pgp_check()] asks whether simulated curves resemble the measured ones.
#' * [pgp_compare()] and [anova()][anova.pgp_fit] compare models.
#' * [troubleshooting] explains the errors and the notes.
#'
#' @section What did the ancestors look like?:
#' * [pgp_ancestors()] and [predict()][predict.pgp_fit] give curves with bands,
#'   and [plot()][plot.pgp_prediction] draws them. [pgp_path()] follows a curve
#'   along a branch.
#' * [pgp_draws()] gives an interval for a peak, an area or any other feature of
#'   an ancestor's curve.
#'
#' @section How did the curves evolve?:
#' * Are relatives alike at all? See [pgp_test_signal()].
#' * Which part of the curve is inherited, or evolves fast? See [pgp_signal()].
#' * Does the curve depend on a covariate? See [pgp_test_effects()],
#'   [pgp_effects()] and [pgp_groups()].
#' * Does a group have its own rate or optimum? See [regimes] and [pgp_rates()].
#' * Where on the tree did the curve change? See [pgp_shifts()].
#' * Do parts of the curve evolve in their own ways? See [pgp_components()].
#'
#' `vignette("comparative")` asks these questions of the jaws of bats.
#'
#' @section Features of curves, and spaces of curves:
#' * [pgp_features()] reads the optimum or another feature off each curve, and
#'   [pgp_regress()] relates it to covariates.
#' * [pgp_variation()], [pgp_space()] and [pgp_disparity()] describe the ways in
#'   which the curves vary.
#' * [pgp_association()] tests whether two curves of the same species evolve
#'   together.
#'
#' `vignette("features")` shows each of these.
#'
#' @section What is the tree?:
#' * [pgp_fit()] with `branches = "clock"` dates a given tree.
#' * [pgp_search()] infers a tree, and [pgp_support()] bootstraps it.
#'   [pgp_topologies()] tries every tree of a few taxa.
#' * [pgp_tree_test()] tests a given tree against the best one.
#' * [pgp_place()] places a fossil on a known tree.
#'
#' @section Other models, and simulation:
#' * [pgp_mcmc()], [pgp_priors()] and [pgp_bayes_factor()] do Bayesian
#'   inference.
#' * [kernel_warped()] lets curves shift along x as they evolve.
#' * [process_markov()] and [process_general()] take a process of your own.
#' * [pgp_simulate()] and [pgp_simulate_components()] simulate curves, and
#'   [simulate()][simulate.pgp_fit] does so from a fit.
#'
#' @section Words used in this manual:
#' * A **position**, or **x**, is a place along the curve, such as a wavelength.
#'   A **reading** is one measured value of **y** at one position.
#' * A **taxon** is whatever a tip of the tree stands for. A **node** is a tip
#'   or an ancestor.
#' * A **channel** is one of several curves that are measured on each taxon and
#'   fitted together, such as the two coordinates of an outline.
#' * A **band** is an interval at every x. A 95% **pointwise** band holds the
#'   true value at any one x with a probability of 95%. A **simultaneous** band
#'   holds the whole curve with that probability, and so is wider.
#' * A **draw** is one whole curve, sampled from those that are plausible given
#'   the data. Many draws show the uncertainty of anything that you compute from
#'   a curve.
#' * A **Gaussian process** is a multivariate normal distribution for a curve.
#'   PGLS assumes one for a single trait over the species. Here it covers all
#'   the positions of all the species at once.
#' * The **covariance along x** says how the values at two positions vary
#'   together between species. A **kernel** is a simple formula for it. The
#'   **default model** learns that covariance from the curves, and the **kernel
#'   model** takes it from the formula: see [learning].
#' * **Knots** are the positions at which a long curve is stored. Between them
#'   it is interpolated.
#'
#' @section The thesis:
#' [kerr_model()] is the model of Kerr (2012). The vignettes whose names begin
#' with `thesis` redo its chapters 2 to 5.
#'
#' | Section | Topic | Function |
#' |---|---|---|
#' | 1.2, 1.3 | The model and its likelihood | [pgp_model()], [pgp_loglik()] |
#' | 2 to 5 | `optim()` and `constrOptim()` by hand | [pgp_objective()] |
#' | 2.1 | Curves in space | [pgp_simulate()], [pgp_fit()] with `tree = NULL` |
#' | 2.2 | Curves in space and time | [lineage()], [process_se()] |
#' | 2.2.2 | A curve given its ancestors | [pgp_simulate()] with `given` |
#' | 2.3, appendices | Copied drawings | [pgp_check()], [pgp_compare()] |
#' | 3.1, 3.2 | Ages of measured ancestors | [pgp_fit()] with `branches` |
#' | 4.1 to 4.3 | Ages from the tips alone | the same |
#' | 2 to 5 | Intervals | [confint()][confint.pgp_fit] with `method = "wald"` |
#' | 2 to 5 | Profile plots | [profile()][profile.pgp_fit] with `type` |
#' | 4.4 | Ancestral curves | [pgp_ancestors()] |
#' | 5.1, 5.2 | Trying every tree | [pgp_topologies()], [pgp_history()] |
#' | 6 | Searching and testing trees | [pgp_search()], [pgp_tree_test()] |
#' | 6 | Bayes factors | [pgp_mcmc()], [pgp_bayes_factor()] |
#' | 6 | Other kernels, and loops | [kernel_matern()], [kernel_periodic()] |
#'
#' @section The talk:
#' `vignette("components")` follows Moriarty (2012).
#'
#' | Topic | Function |
#' |---|---|
#' | Gaussian process regression | [predict()][predict.pgp_fit], [pgp_draws()] |
#' | The two assumptions; property 3 | [process_general()], [pgp_covariance()] |
#' | Property 1: separability | [pgp_covariance()], [pgp_loglik()] |
#' | Property 2: Markov time | [process_markov()] |
#' | Property 4: a sum of components | [pgp_expand()] |
#' | Synthetic data | [pgp_simulate_components()] |
#' | IPCA, and validation | [pgp_components()] with `rotation = "ica"` |
#' | Time warping | [kernel_warped()] |
#'
#' @references
#' Kerr, M. (2012) *Evolutionary inference for functional data: using Gaussian
#' processes on phylogenies of functional data objects*. MSc(R) thesis,
#' University of Glasgow.
#'
#' Moriarty, J. (2012) Gaussian process regression on a phylogeny. Talk at the
#' workshop on high dimensional and dependent functional data, Bristol.
#'
#' @section Threads:
#' `options(evocurve.threads = )` sets the number of threads. The default is 2,
#' and a forked process always uses 1. Results do not depend on it.
#'
#' @section Errors:
#' Every error has the class `evocurve_error` and a narrower one, such as
#' `evocurve_error_tree`. See [troubleshooting].
#'
#' @useDynLib evocurve, .registration = TRUE
#' @importFrom Rcpp sourceCpp
"_PACKAGE"
