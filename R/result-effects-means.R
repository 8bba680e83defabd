# Mean curves at any rows of the design: those of effects and of groups. A query
# holds a node once, so each row has a copy of the root to itself.

means_request <- function(fit, count, x, parameter_uncertainty) {
  grown <- with_sprouts(fit, count, 0)
  node <- measured_nodes(grown$fit$problem)[[1L]]
  request <- new_request(grown$fit, node, x, "curve", parameter_uncertainty)
  request$sprouts <- grown$nodes
  if (design_moves(request$problem$model)) {
    request$mixture <- linearised(request$mixture, fit)
  }
  request
}

# The mixture with a short step in place of each long one. An optimum grows
# without bound with mu, so one far point would set the whole of its band.
linearised <- function(mixture, fit) {
  centre <- fit$optimum$point
  share <- 0.01
  long <- which(mixture$leverages == 1)[-1L]
  mixture$points[long] <- lapply(mixture$points[long], function(values) {
    step <- values_to_coordinates(fit$coordinates, values) - centre
    coordinates_to_values(fit$coordinates, centre + share * step)$values
  })
  mixture$leverages[long] <- 1 / share^2
  mixture
}

# Within about the tree's height the tips forget the root, and the mean curve is
# the better known of the two.
remembers_root <- function(request) {
  isTRUE(request$values["mu"] > request$problem$height)
}

# The request for the mean curves at `rows`. If they are `loose` and the
# estimate remembers the root, it is for the root's curves there.
at_rows <- function(request, rows, loose) {
  request$distinct <- request$sprouts[seq_len(nrow(rows))]
  request$type <- if (loose && remembers_root(request)) "heritable" else "mean"
  design <- matrix(0, max(request$sprouts), ncol(rows))
  design[request$distinct, ] <- rows
  request$design <- design
  request
}

# The bands of mean curves, for which the root's stand in at those points of the
# mixture that are near the Brownian limit.
loose_bands <- function(engine, request, level) {
  regime_bands(request$mixture, normal_reach(level), function(values) {
    request$mixture <- exactly(values)
    if (near_brownian(values, request$problem)) request$type <- "heritable"
    request_bands(engine, request, level)
  })
}

# `loose` says of each row whether it holds the columns of loose_root_columns().
mean_bands <- function(request, rows, loose, level, band) {
  engine <- local_engine(request$problem)
  groups <- split(seq_along(loose), loose)
  parts <- lapply(groups, function(group) {
    request <- at_rows(request, rows[group, , drop = FALSE], any(loose[group]))
    asked <- engine_at_rows(engine, request$design)
    bands <- if (any(loose[group]) && request$type == "mean") {
      loose_bands(asked, request, level)
    } else {
      request_bands(asked, request, level)
    }
    if (band == "pointwise") {
      return(bands)
    }
    draw <- function(nodes, count) standard_draws(asked, request, nodes, count)
    simultaneous_bands(bands, draw, request, level)
  })
  lapply(do.call(Map, c(rbind, unname(parts))), function(values) {
    values[order(unlist(groups)), , drop = FALSE]
  })
}

# Joint draws of the curves at `rows`: an array of draw, row and position. A row
# that is `whole` is a curve, where others are changes to one. Each is split
# into the average taxon's curve and a change, and those are widened apart for
# the uncertainty of the parameters, which is far greater in the first.
mean_draws <- function(fit, rows, whole, x, count, parameter_uncertainty) {
  request <- means_request(fit, nrow(rows) + 1L, x, parameter_uncertainty)
  root <- c(any(loose_root_columns(fit, request$mixture)), logical(nrow(rows)))
  average <- colMeans(fit$problem$design)
  parts <- rbind(average, rows - whole %o% average)
  bands <- mean_bands(request, parts, root, 0.5, "pointwise")
  request$mixture <- exactly(fit$values)
  plain <- mean_bands(request, parts, root, 0.5, "pointwise")$sd
  parts[-1L, ] <- parts[-1L, ] + rep(average, each = nrow(rows))
  request <- at_rows(request, parts, root[[1L]])
  engine <- local_engine(request$problem)
  errors <- engine_draw_errors(
    engine_at_rows(engine, request$design),
    fit$values,
    request$distinct,
    request$x,
    request$type,
    count
  )
  first <- rep(1L, nrow(rows))
  errors[, -1L, ] <- errors[, -1L, ] - errors[, first, ]
  draws <- in_sds(errors, plain, max(plain)) *
    rep(bands$sd, each = count) +
    rep(bands$mean, each = count)
  draws[, -1L, , drop = FALSE] +
    rep(whole, each = count) * draws[, first, , drop = FALSE]
}

#' @rdname pgp_draws
#' @export
pgp_draws.pgp_groups <- function( # nolint: object_name_linter.
  fit,
  x = NULL,
  n_draws = 1000,
  parameter_uncertainty = TRUE,
  ...
) {
  check_dots_empty(...)
  rows <- function(member) group_rows(fit_to_problem(member), fit$by)$rows
  kept <- !fit$difference
  draws <- draw_means(fit, rows, kept, TRUE, x, n_draws, parameter_uncertainty)
  replace(draws, "compare", TRUE)
}

#' @rdname pgp_draws
#' @export
pgp_draws.pgp_effects <- function( # nolint: object_name_linter.
  fit,
  x = NULL,
  n_draws = 1000,
  parameter_uncertainty = TRUE,
  ...
) {
  check_dots_empty(...)
  if (is.null(fit[["fit"]])) {
    abort(
      "argument",
      "Only the effects of a result of {.fn pgp_fit} or {.fn pgp_mcmc} can be
       drawn."
    )
  }
  rows <- function(member) diag(effect_count(member))
  whole <- constant_columns(members(fit$fit)$reference$problem$design)
  draw_means(fit, rows, TRUE, whole, x, n_draws, parameter_uncertainty)
}

# The draws of the `kept` curves of groups or effects. `rows_of` gives their
# design in a member of the fit, and each draw comes from one member.
draw_means <- function(means, rows_of, kept, whole, x, count, uncertainty) {
  count <- check_count(count, "n_draws")
  members <- members(opened(means$fit))
  uncertain <- own_uncertainty(members, uncertainty)
  problem <- fit_to_problem(members$reference)
  x <- check_numbers(
    x %||% utils::head(means$x, length(means$x) / channel_count(problem)),
    "x"
  )
  names <- list(NULL, rownames(means$mean)[kept], column_names(problem, x))
  check_result_size(count * prod(lengths(names[-1L])))
  draws <- array(0, c(count, lengths(names[-1L])), names)
  source <- sample.int(length(members$weight), count, TRUE, members$weight)
  tick <- local_ticker("Drawing", total = length(unique(source)))
  for (own in split(seq_len(count), source)) {
    member <- members$fit(source[[own[[1L]]]])
    draws[own, , ] <- mean_draws(
      member,
      rows_of(member),
      rep_len(whole, ncol(draws)),
      x,
      length(own),
      uncertain
    )
    tick()
  }
  nodes <- rep(NA_integer_, ncol(draws))
  request <- list(problem = problem, nodes = nodes, x = x)
  draws <- replace(new_draws(draws, request), "label", names[2L])
  draws_on_scale(draws, family_of(members$reference), means$scale)
}

# The bands in long form, after the columns in the list `rows`.
long_means <- function(means, rows) {
  list2DF(c(
    lapply(rows, rep, each = length(means$x)),
    lapply(Filter(length, means[c("x", "channel")]), rep, nrow(means$mean)),
    lapply(means[c("mean", "sd", "lower", "upper")], function(m) c(t(m)))
  ))
}

print_means <- function(means, rows = TRUE) {
  table <- data.frame(
    lowest = apply(means$mean, 1L, min),
    highest = apply(means$mean, 1L, max),
    `band excludes 0` = sprintf(
      "%.0f%% of x",
      100 * rowMeans(means$lower > 0 | means$upper < 0)
    ),
    check.names = FALSE
  )
  print(table[rows, ], digits = 3L)
  writeLines(sprintf("They are on the %s.", scale_label(means)))
  writeLines(strwrap(describe_root(means, rows)))
}
