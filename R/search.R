#' Infer the tree from the curves
#'
#' Searches for the tree of greatest likelihood, and estimates its branches and
#' the model's parameters with it. Curves often say little about their tree: a
#' smooth curve holds only a few independent numbers, however many points it
#' has. The printed fit says how few, and how many of its clades are clear.
#' [pgp_support()] measures each one.
#'
#' @section What is estimated:
#' With a clock the tree is rooted and dated. Its ages are relative, with the
#' root at 1 under the default model, unless `ages` gives the root's age or tips
#' of different ages. Without a clock the tree is unrooted, since the process is
#' reversible; the exception is Brownian motion with `mean = ~0`, whose root is
#' the curve of zeros. Whatever cannot be told apart is held as [pgp_fit()]
#' describes, and a note says so. Standard errors and predictions take the
#' topology as known.
#'
#' @section The search:
#' With the kernel held, one rotation turns the curves into independent modes.
#' The search starts from average linkage on those, each weighted by its signal
#' against its noise; further starts resample the modes. It then climbs by
#' pruning and regrafting subtrees (SPR) and by interchanging neighbours (NNI),
#' scoring each move from cached messages, and refits the kernel between rounds.
#' Small trees are also scrambled and climbed again. The best trees get a full
#' fit, and the search goes on from the winner until nothing better appears. As
#' with any such search, a large tree is a local optimum.
#'
#' Starts are spread over the [future::plan()], and follow [set.seed()].
#'
#' @section Curves with gaps:
#' Each curve's modes are estimated from the points that it has, with their own
#' errors, and without reference to any tree. The moves ignore the correlation
#' of those errors. Candidates are then fitted and compared by the exact
#' likelihood, which is the one reported. The same goes for the other cases in
#' which the moves are approximate: they hold the mean curve of an
#' Ornstein-Uhlenbeck process at its estimate, and use REML even under `method =
#' "ML"`.
#'
#' @section Size:
#' From 3 to 5,000 taxa, at up to 10,000 positions. The mean can have no
#' covariate, and the curves just one channel.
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
pgp_search <- function(curves,
                       model = pgp_model(process = process_bm(), specific = 0),
                       clock = TRUE, ages = NULL, start = NULL, starts = 4,
                       method = c("REML", "ML"), control = pgp_control()) {
  setting <- new_setting(curves, model, clock, ages, method, control)
  starts <- check_count(starts)
  given <- if (!is.null(start)) given_form(start, setting, 1)
  tick <- local_ticker("Searching", 100 * length(setting$curves$y))
  rough <- first_tree(setting, tick)
  modes <- fit_modes(rough)
  forms <- c(
    list(fit_to_form(rough, setting)), vector("list", starts - 1L),
    if (!is.null(given)) list(given_form(start, setting, modes$height))
  )
  forms <- map_repeats(forms, climb_from, modes, setting$tip_ages)
  fit <- best_fit(distinct_forms(forms, setting$rooted), setting, rough, tick)
  fit$search <- setting[names(setting) != "curves"]
  fit$call <- match.call()
  if (!fit$converged) warn_unconverged(fit)
  fit
}

# A fit with fixed branches on a tree that has been climbed once. The first
# kernel comes from curves that are taken to be independent.
first_tree <- function(setting, tick) {
  model <- setting$model
  model$kernel$values[["sigma"]] <- NA_real_
  pilot <- fit_problem(new_problem(setting$curves, NULL, model), setting$method,
                       NULL, rough_control(setting))
  setting$model$amplitude <- pilot$problem$model$amplitude
  modes <- fit_modes(pilot)
  modes$height <- likely_height(setting, pilot$values[["sigma"]])
  form <- distance_form(modes, setting$tip_ages)
  tick()
  rough <- fit_kernel(form, setting, pilot$values[c("lambda", "noise")])
  tick()
  form <- climb_form(fit_modes(rough), fit_to_form(rough, setting))
  tick()
  fit_kernel(form, setting, rough$values)
}

rough_control <- function(setting) {
  replace(setting$control, "tolerance", max(setting$control$tolerance, 0.01))
}

# The height at which the curves would differ by `spread`, or else any that
# suits the units of time.
likely_height <- function(setting, spread) {
  values <- model_values(setting$model)
  heights <- c(
    setting$root_age, values["mu"] / 2,
    if (setting$model$process$family == "bm") (spread / values[["sigma"]])^2,
    2 * setting$tip_ages[which.max(setting$tip_ages)], 1
  )
  heights[which(heights > 0)][[1L]]
}

# Fits the parameters with the branches held. One that is held only to give time
# a unit is set free, since the branches now do that.
fit_kernel <- function(form, setting, values) {
  tree <- form_to_phylo(form, setting$curves$taxa, setting$rooted)
  problem <- timed_problem(tree, setting)
  scale <- problem$timing$scale
  if (!is.null(scale)) {
    part <- if (scale == "mu") "process" else "kernel"
    problem$model[[part]]$values[[scale]] <- NA_real_
  }
  problem$timing <- NULL
  fit_problem(problem, setting$method, warm_start(problem, values),
              rough_control(setting))
}

climb_from <- function(form, modes, tip_ages) {
  form <- form %||% distance_form(resample_modes(modes), tip_ages)
  climb_form(modes, form, effort = 60)
}

# Fits the first of `forms` in full, and then any rivals to the best fit so far.
best_fit <- function(forms, setting, rough, tick) {
  best <- fit_on_form(forms[[1L]], setting, rough$values[c("lambda", "noise")])
  tried <- forms[1L]
  repeat {
    tick()
    modes <- fit_modes(best)
    form <- fit_form(modes, fit_to_form(best, setting))
    rivals <- rival_forms(form, forms[-1L], tried, modes, setting)
    loglik <- best$loglik
    for (rival in rivals) {
      tick()
      fit <- fit_on_form(rival, setting, best$values)
      if (fit$loglik > best$loglik + 1e-5) best <- fit
    }
    if (best$loglik == loglik) break
    tried <- c(tried, rivals)
    forms <- list()
  }
  best$notes <- c(best$notes, note_resolution(modes, form))
  best
}

# Up to three topologies that a full fit might prefer to `form`. One that the
# modes put a little behind still can win: in a small tree because it has its
# own kernel, and otherwise when the modes are approximate.
rival_forms <- function(form, others, tried, modes, setting) {
  tips <- form_tips(form)
  slack <- if (!modes$exact) 2 else if (tips <= 12L) 0.3 else -0.001 * tips
  forms <- c(
    list(climb_form(modes, form)),
    if (slack > 0) lapply(others, fit_form, modes = modes),
    if (slack > 0 && tips <= 100L) cpp_neighbours(modes, form)
  )
  forms <- Filter(function(rival) rival$loglik > form$loglik - slack, forms)
  known <- lapply(tried, function(old) {
    split_keys(old$parent, tips, setting$rooted)
  })
  is_new <- function(rival) {
    clades <- resolved_clades(rival, setting$rooted)
    !any(vapply(known, function(keys) all(clades %in% keys), NA))
  }
  utils::head(Filter(is_new, distinct_forms(forms, setting$rooted)), 3L)
}

note_resolution <- function(modes, form) {
  margins <- cpp_clade_margins(modes, form)
  margins <- margins[is.finite(margins)]
  clear <- sum(margins >= 2)
  new_note("searched", c(
    "The tree was inferred from the curves, which are worth about",
    format_number(effective_characters(modes), 2L), "independent characters.",
    if (length(margins) > 0L) {
      c(sprintf("Clear clades: %d of %d,", clear, length(margins)),
        "where clear is 2 in log-likelihood above the nearest rearrangement.")
    },
    if (clear < length(margins) / 2) "So most of this tree is a guess.",
    "pgp_support() gives each clade's support."
  ))
}
