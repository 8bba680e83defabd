# The verbs that draw, on a mixture: each draw comes from one member.

#' @rdname pgp_result
#' @export
pgp_draws.pgp_result <- function( # nolint: object_name_linter.
  fit,
  nodes = NULL,
  x = NULL,
  type = c("curve", "heritable", "observation"),
  n_draws = 1000,
  parameter_uncertainty = TRUE,
  newdata = NULL,
  draws = NULL,
  scale = c("response", "link"),
  derivative = 0,
  ...
) {
  check_dots_empty(...)
  if (is_slope(derivative)) {
    return(draw_from_whole(as.list(environment())))
  }
  n_draws <- check_count(n_draws)
  if (asks_typical(fit, nodes, newdata)) {
    return(draw_typical(
      fit,
      newdata,
      n_draws,
      parameter_uncertainty,
      draws,
      x = x,
      type = type,
      scale = scale
    ))
  }
  nodes <- nodes %||% root_node(member_problem(members(fit)$reference)$phylo)
  query <- member_query(fit, draws, nodes, newdata, parameter_uncertainty)
  draw_from <- function(...) pgp_draws(..., x = x, type = type, scale = scale)
  pooled <- ask_reference(query, draw_from, n_draws = 1L)
  size <- dim(pooled$draws)[-1L]
  check_result_size(n_draws * prod(size))
  present <- !is.na(query$node)
  source <- drawn_members(query$members$weight, present, n_draws)
  # A row for each draw of each node.
  result <- matrix(0, length(source), size[[2L]])
  cells <- split(seq_along(source), source)
  tick <- local_ticker("Drawing", total = length(cells))
  for (own in cells) {
    k <- source[[own[[1L]]]]
    place <- arrayInd(own, dim(source))
    draw <- match(place[, 1L], unique(place[, 1L]))
    count <- max(draw)
    drawn <- ask_member(query, k, draw_from, n_draws = count)
    column <- cumsum(present[, k])[place[, 2L]]
    result[own, ] <- matrix(drawn$draws, ncol = size[[2L]])[
      draw + count * (column - 1L),
    ]
    tick()
  }
  pooled$draws <- array(result, c(n_draws, size), dimnames(pooled$draws))
  pooled
}

# The member that each draw (row) takes each node (column) from. Where members
# lack nodes, a draw puts them in a random order, and each node takes the first
# that has it. Nodes then share a member wherever they can.
drawn_members <- function(weight, present, count) {
  if (all(present)) {
    chosen <- sample.int(length(weight), count, TRUE, weight)
    return(matrix(chosen, count, nrow(present)))
  }
  check_result_size(as.double(count) * length(weight))
  rank <- matrix(stats::rexp(count * length(weight)), count)
  rank <- rep(weight, each = count) / rank
  first <- apply(present, 1L, function(has) {
    which(has)[max.col(rank[, has, drop = FALSE], "first")]
  })
  matrix(first, count)
}

#' @rdname pgp_result
#' @export
simulate.pgp_result <- function(object, nsim = 1, seed = NULL, ...) {
  check_dots_empty(...)
  nsim <- check_count(nsim)
  mixture <- members(object, .Machine$integer.max)
  seed <- local_given_seed(seed)
  source <- sample.int(length(mixture$weight), nsim, TRUE, mixture$weight)
  groups <- split(seq_len(nsim), source)
  tick <- local_ticker("Simulating", total = length(groups))
  sets <- vector("list", nsim)
  for (own in groups) {
    sets[own] <- stats::simulate(mixture$fit(source[[own[[1L]]]]), length(own))
    tick()
  }
  new_simulations(sets, seed)
}

# A Monte Carlo `test` depends on the tree, and not on any estimate.
pooled_test <- function(result, test, ...) {
  if (inherits(result, "pgp_mcmc")) {
    return(test(result[["fit"]], ...))
  }
  mixture <- members(result)
  fits <- lapply(seq_along(mixture$weight), mixture$fit)
  tables <- map_repeats(fits, test, ...)
  gather <- function(name) do.call(cbind, lapply(tables, `[[`, name))
  pooled <- tables[[1L]]
  pooled$statistic <- drop(gather("statistic") %*% mixture$weight)
  pooled$p_value <- drop(gather("p_value") %*% mixture$weight)
  pooled$draws <- rowSums(gather("draws"))
  if (!is.null(attr(pooled, "windows"))) {
    tables <- lapply(tables, attr, "windows")
    attr(pooled, "windows")$p_value <-
      drop(gather("p_value") %*% mixture$weight)
  }
  pooled
}
