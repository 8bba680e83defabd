#' Fit every tree of a few taxa
#'
#' Fits every possible tree of three to six taxa, and ranks the trees by their
#' likelihood. This is the exhaustive method of Kerr (2012, chapter 5). For more
#' taxa, use [pgp_search()].
#'
#' Each row is a ranked history: a rooted topology, together with the order of
#' its splits in time. Three, four, five and six taxa of one age have 3, 18, 180
#' and 2,700 of them.
#'
#' Each history is fitted with its ages kept in that order. Under [kerr_model()]
#' the optimiser is [stats::constrOptim()], and otherwise it is Fisher scoring.
#' `constrOptim()` stops short of the boundary where two ages meet, so scoring
#' finishes its fits. Histories that collapse to the same tree then have the
#' same likelihood. The fits run in parallel under a [future::plan()], and show
#' progress.
#'
#' @inheritParams pgp_fit
#' @param table,x A result of `pgp_topologies()`, or some of its rows.
#' @param row A whole number: which row of `table`.
#' @param n A whole number: how many rows to print.
#' @param ... Unused.
#' @return `pgp_topologies()` gives a data frame of class `pgp_topologies`, best
#'   first:
#'   * `history`: the tree, with each split's rank after its bracket, counted
#'     from the youngest.
#'   * `newick`: the fitted tree, for [ape::read.tree()]. It is not printed.
#'     An apostrophe in a name is written as a curly one, which still matches
#'     the curves.
#'   * The estimates, as [coef()] names them. The root has the lowest node
#'     number, and each younger split the next.
#'   * `loglik`.
#'
#'   `pgp_history()` gives one row as a `pgp_fit`, whose profiles and intervals
#'   keep the order of the ages. [pgp_mcmc()] refuses a row whose ranking goes
#'   beyond its topology, as when it says which of two cherries is the older.
#'   [stats::update()] refits the topology without that order, and its fit can
#'   be sampled.
#' @inherit pgp_model references
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):4,C:5);")
#' curves <- pgp_simulate(tree, 0:50, kerr_model(1, 1, mu = 100))
#' table <- pgp_topologies(curves, kerr_model())
#' table
#' pgp_history(table, 2)
#' @export
pgp_topologies <- function(
  curves,
  model = pgp_model(process = process_bm(), specific = 0),
  method = c("REML", "ML"),
  control = pgp_control()
) {
  setting <- new_setting(curves, model, TRUE, NULL, method, control)
  taxa <- setting$curves$taxa
  if (length(taxa) > 6L) {
    abort(
      "size",
      c(
        "Every tree can be fitted for at most 6 taxa, and there are
         {length(taxa)}.",
        i = "Use {.fn pgp_search}."
      )
    )
  }
  rough <- first_tree(setting, function() NULL)
  setting <- with_covariance_of(setting, rough)
  first <- fit_on_form(
    fit_to_form(rough, setting),
    replace(setting, "control", list(rough_control(setting))),
    rough$values[c("lambda", "noise")]
  )
  histories <- ranked_histories(length(taxa))
  batch <- ceiling(seq_along(histories) / 30)
  fits <- unlist(
    map_repeats(split(histories, batch), fit_histories, setting, first),
    recursive = FALSE,
    use.names = FALSE
  )
  trees <- lapply(fits, `[[`, "tree")
  names(trees) <- vapply(trees, newick_text, "", ranks = TRUE)
  table <- data.frame(
    history = names(trees),
    newick = unname(vapply(trees, newick_text, "")),
    do.call(rbind, lapply(fits, `[[`, "estimates"))
  )
  table <- table[order(-table$loglik), ]
  rownames(table) <- NULL
  structure(
    table,
    trees = trees,
    setting = setting,
    call = match.call(),
    class = c("pgp_topologies", "data.frame")
  )
}

# The parent of each node, for every way to join `alive` lines two at a time.
# The last join is the root, which follows the tips.
ranked_histories <- function(
  tips,
  alive = seq_len(tips),
  parent = integer(2L * tips - 1L)
) {
  if (length(alive) == 1L) {
    return(list(parent))
  }
  node <- tips + length(alive) - 1L
  unlist(
    lapply(utils::combn(alive, 2L, simplify = FALSE), function(pair) {
      ranked_histories(
        tips,
        c(setdiff(alive, pair), node),
        replace(parent, pair, node)
      )
    }),
    recursive = FALSE
  )
}

# The splits are evenly spaced up to `height`.
history_tree <- function(parent, taxa, height) {
  splits <- length(taxa) - 1L
  age <- c(double(length(taxa)), height * rev(seq_len(splits)) / splits)
  below <- preorder(parent)[-1L]
  new_phylo(parent[below], below, age[parent[below]] - age[below], taxa)
}

# Neighbours differ in their oldest splits, so each fit starts where the last
# ended.
fit_histories <- function(histories, setting, first) {
  taxa <- setting$curves$taxa
  tree <- history_tree(histories[[1L]], taxa, first$problem$height)
  problem <- timed_problem(tree, setting, rev(internal_nodes(tree)))
  coordinates <- new_coordinates(
    problem,
    replace(first$values, first$estimated, NA),
    first$coordinates$variance
  )
  dated <- dated_nodes(problem$timing)
  point <- NULL
  lapply(histories, function(parent) {
    problem <- with_history(problem, history_tree(parent, taxa, 1))
    engine <- local_engine(problem)
    timing <- problem$timing
    objective <- new_objective(engine, coordinates, setting$method, timing)
    start <- point %||% start_point(objective, first$values)
    best <- maximise(objective, first_state(objective, start), setting$control)
    if (!is.finite(best$loglik)) {
      abort_singular(problem, best$values)
    }
    # From a remote split the likelihood shows no way back.
    timing$times <- best$times
    point <<- if (length(remote_nodes(timing, best$values)) == 0L) best$point
    list(
      tree = timed_tree(problem$phylo, timing),
      estimates = c(
        best$values[first$estimated],
        stats::setNames(best$times[dated], names(dated)),
        loglik = best$loglik
      )
    )
  })
}

# A name that would read as Newick's own syntax is quoted, unless ape has left
# its quotes on. ape reads a name with Newick's doubled apostrophe as NA.
newick_names <- function(names) {
  odd <- grepl("[][(),:;'[:space:]]", names, useBytes = TRUE) &
    !grepl("^'[^']*'$", names, useBytes = TRUE)
  curled <- gsub("'", "\u2019", enc2utf8(names[odd]), fixed = TRUE)
  replace(names, odd, paste0("'", curled, "'"))
}

# With `ranks`, each split's rank stands in for the branch lengths.
newick_text <- function(tree, ranks = FALSE) {
  names <- newick_names(tree$tip.label)
  parents <- node_parents(tree)
  lengths <- if (ranks) "" else sprintf(":%.10g", node_lengths(tree))
  lengths <- rep_len(lengths, length(parents))
  for (node in rev(internal_nodes(tree))) {
    below <- rev(which(parents == node))
    if (all(below <= length(tree$tip.label))) {
      below <- rev(below)
    }
    names[[node]] <- paste0(
      "(",
      paste0(names[below], lengths[below], collapse = ","),
      ")",
      if (ranks) length(parents) + 1L - node
    )
  }
  paste0(names[parents == 0L], if (!ranks) ";")
}

#' @rdname pgp_topologies
#' @export
pgp_history <- function(table, row = 1) {
  setting <- attr(table, "setting")
  if (is.null(setting) || !"history" %in% names(table)) {
    abort_argument(
      "table",
      "made by pgp_topologies(), with all its columns",
      table
    )
  }
  if (check_count(row) > nrow(table)) {
    abort_argument("row", sprintf("at most %d", nrow(table)), row)
  }
  setting <- opened_setting(setting)
  tree <- attr(table, "trees")[[table$history[[row]]]]
  values <- unlist(Filter(is.numeric, as.list(table[row, ])))
  fit <- fit_on_tree(tree, setting, values, rev(internal_nodes(tree)))
  fit <- with_family(fit, setting$family)
  setting$model["family"] <- list(setting$family$name)
  fit$call <- as.call(c(
    quote(pgp_fit),
    curves = attr(table, "call")$curves,
    list(tree = tree, branches = "clock"),
    setting[c("model", "method", "control")]
  ))
  fit
}

#' @rdname pgp_topologies
#' @export
print.pgp_topologies <- function(x, n = 18, ...) {
  shown <- utils::head(as.data.frame(x), check_count(n))
  shown$newick <- NULL
  if (!is.null(shown$loglik)) {
    shown$loglik <- sprintf("%.3f", shown$loglik)
  }
  print(shown, digits = 3L)
  left <- nrow(x) - nrow(shown)
  if (left > 0L) {
    writeLines(sprintf("... and %d more.", left))
  }
  invisible(x)
}
