#' Infer the tree from the curves
#'
#' Searches for the tree of greatest likelihood, and estimates its branches and
#' the model's parameters with it.
#'
#' Curves often say little about their tree. A smooth curve is worth only a few
#' independent characters, however many points it has. The printed fit says how
#' few. It also counts the clear clades, which are those whose log-likelihood is
#' at least 2 above that of the nearest rearrangement. Run [pgp_support()]
#' before you trust any clade.
#'
#' @section What is estimated:
#' With a clock, the tree is rooted and dated. Its ages are only relative, with
#' the root at 1 under the default model, unless `ages` gives the root's age or
#' tips of different ages.
#'
#' Without a clock the tree is unrooted, since the process looks the same in
#' both directions of time. The exception is Brownian motion with `mean = ~0`,
#' whose root is the curve of zeros.
#'
#' Quantities that cannot be told apart are held fixed as [pgp_fit()] describes,
#' and a note says so. Standard errors and predictions take the topology as
#' known.
#'
#' @section The search:
#' The default model learns its covariance along x once, from the curves alone,
#' and scores each tree by the composite likelihood that [learning] describes.
#' The kernel model turns the curves into independent characters, which are the
#' principal components of its kernel.
#'
#' The first starting tree is made by average linkage (UPGMA), and further ones
#' by resampling the characters. The search improves each by pruning and
#' regrafting subtrees (SPR) and by interchanging neighbours (NNI), and
#' estimates the parameters again between rounds. Small trees are also scrambled
#' and improved again. The best trees get a full fit, and the search goes on
#' from the winner until nothing better appears. As with any such search, a
#' large tree may be only a local optimum.
#'
#' The starts run in parallel under a [future::plan()], and follow [set.seed()].
#'
#' @section Curves with gaps:
#' The default model takes gaps, individuals and known errors as they are.
#'
#' The kernel model estimates each curve's characters from its own points,
#' without any tree, and makes the starting trees from those. In later rounds it
#' fills the gaps with random draws, given the best tree so far (stochastic EM).
#' These steps only propose trees. The candidates are then fitted and compared
#' by the exact likelihood, which is the one reported. With many gaps this
#' search is slower and ends further from the optimum, and the printed note
#' understates how much the curves say.
#'
#' Trees are proposed by an approximation, and then compared exactly, in two
#' more cases. The moves hold the mean curve of an Ornstein-Uhlenbeck process at
#' its estimate, and they use REML even under `method = "ML"`.
#'
#' @section Size:
#' There may be 3 to 5,000 taxa, at up to 10,000 positions. The mean can have no
#' covariates. The kernel model takes just one channel.
#'
#' @inheritParams pgp_fit
#' @param clock `TRUE` to estimate the ages of nodes, or `FALSE` to give each
#'   branch its own length.
#' @param ages A numeric vector of known ages, counted back from the present and
#'   named by taxon or `"root"`, or `NULL`. Other tips are of age 0.
#' @param start An ape `phylo` whose topology is one more start, or `NULL`.
#' @param starts A whole number: how many starts to make from the curves.
#' @return A fit, of class `pgp_fit`. [ape::as.phylo()] gives its tree.
#' @seealso [pgp_topologies()] to try every tree, [pgp_tree_test()] to test one,
#'   and [pgp_place()] to add a taxon to one.
#' @examples
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.1), process_bm(), noise = 0.05)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.02), truth)
#'
#' fit <- pgp_search(curves)
#' fit
#' plot(ape::as.phylo(fit))
#' @export
pgp_search <- function(
  curves,
  model = pgp_model(process = process_bm(), specific = 0),
  clock = TRUE,
  ages = NULL,
  start = NULL,
  starts = 4,
  method = c("REML", "ML"),
  control = pgp_control()
) {
  setting <- new_setting(curves, model, clock, ages, method, control)
  starts <- check_count(starts)
  given <- if (!is.null(start)) given_form(start, setting, 1, "start")
  tick <- local_ticker("Searching")
  rough <- first_tree(setting, tick)
  setting <- with_covariance_of(setting, rough)
  modes <- fit_modes(rough)
  forms <- c(
    list(fit_to_form(rough, setting)),
    vector("list", starts - 1L),
    if (!is.null(given)) list(given_form(start, setting, modes$height))
  )
  forms <- map_repeats(forms, climb_from, modes, setting$tip_ages)
  fit <- best_fit(distinct_forms(forms, setting$rooted), setting, rough, tick)
  fit$notes <- c(fit$notes, note_resolution(fit, setting))
  fit$search <- stored_setting(setting)
  fit <- with_family(fit, setting$family)
  fit$call <- match.call()
  if (!fit$converged) {
    warn_unconverged(fit)
  }
  fit
}

note_resolution <- function(fit, setting) {
  modes <- fit_modes(fit)
  form <- fit_form(modes, fit_to_form(fit, setting))
  margins <- clade_margins(modes, form)
  clear <- sum(margins >= 2)
  new_note(
    "searched",
    c(
      "The tree was inferred from the curves, which are worth about",
      format_number(effective_characters(modes), 2L),
      "independent characters once noise is allowed for.",
      if (length(margins) > 0L) {
        c(
          sprintf("Clear clades: %d of %d,", clear, length(margins)),
          "where clear is 2 in log-likelihood above the nearest rearrangement."
        )
      },
      if (clear < length(margins) / 2) "So most of this tree is a guess.",
      "pgp_support() gives each clade's support."
    )
  )
}
