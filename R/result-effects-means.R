# Mean curves at any rows of the design: those of effects and of groups. A row
# that is `whole` is a curve, where others are changes to one.

# A member's bands, with their `x`, `level` and `band`, and whether each row is
# the `root`'s curve. Rows keep their names.
mean_curves <- function(member, rows, whole, x, level, band, uncertain) {
  UseMethod("mean_curves")
}

# An array of draw, row and position.
mean_draws <- function(member, rows, whole, x, count, uncertain) {
  UseMethod("mean_draws")
}

# A query holds a node once, so each row has a copy of the root to itself.
means_request <- function(fit, count, x, uncertain, frame = parent.frame()) {
  grown <- with_root_branches(fit, count, 0)
  node <- measured_nodes(grown$member$problem)[[1L]]
  request <- new_request(grown$member, node, x, "curve", uncertain)
  request <- with_engine(request, frame)
  request$roots <- grown$nodes
  if (design_moves(request$problem$model)) {
    request$for_changes <- linearised(request$mixture, fit)
    request$mixture <- short_of_brownian(request$mixture, fit)
  }
  request
}

# Lineages that have hardly felt its pull show where an optimum lies only in
# proportion to mu. So unless the data limit mu, they do not limit the optimum.
check_optima_placed <- function(fit) {
  problem <- fit_to_problem(fit)
  placed <- !near_brownian(fit$values, problem)
  if (placed && "mu" %in% fit$estimated) {
    path <- new_path(fit, local_engine(problem), "mu", "profile")
    fallen <- path$peak - path$loglik(brownian_heights * problem$height)
    placed <- 2 * fallen > stats::qchisq(0.95, 1)
  }
  if (!placed) {
    abort(
      "optimum",
      c(
        "These curves cannot place the optima. They may be drifting, with
         {.arg mu} over {brownian_heights} times the tree's height, and an
         optimum could then be any distance away.",
        i = "For the curves that the groups have reached, fit
             {.code mean = ~{problem$model$regimes$optimum$name}}. Or give
             {.fn process_ou} a {.arg mu} from other evidence.",
        i = "Ancestors and {.fn pgp_test_effects} are not affected."
      )
    )
  }
}

# The mixture with no mu that check_optima_placed() has ruled out. An optimum
# grows without bound with mu, so one far point would set the whole of its band.
short_of_brownian <- function(mixture, fit) {
  most <- 0.99 * brownian_heights * fit$problem$height
  point_of <- function(values) values_to_coordinates(fit$coordinates, values)
  far <- vapply(mixture$points, near_brownian, NA, fit$problem)
  mixture$points[far] <- lapply(mixture$points[far], function(values) {
    point <- point_of(values)
    point[["mu"]] <- point_of(replace(values, "mu", most))[["mu"]]
    coordinates_to_values(fit$coordinates, point)$values
  })
  mixture
}

# The mixture with a short step in place of each long one. A difference between
# optima grows with mu as its error does, so a far point would widen its band
# towards zero, where no value of mu puts it.
linearised <- function(mixture, fit) {
  centre <- fit$optimum$point
  share <- 0.01
  mixture <- lapply(mixture, `[`, mixture$leverages > 0)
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
  request$distinct <- request$roots[seq_len(nrow(rows))]
  request$type <- if (loose && remembers_root(request)) "heritable" else "mean"
  design <- matrix(0, max(request$roots), ncol(rows))
  design[request$distinct, ] <- rows
  request$engine <- engine_at_rows(request$engine, design)
  request
}

# The bands of mean curves, for which the root's stand in at those points of the
# mixture that are near the Brownian limit.
loose_bands <- function(request, level) {
  engine_mix(request$mixture, normal_reach(level), function(values) {
    request$mixture <- exactly(values)
    if (near_brownian(values, request$problem)) {
      request$type <- "heritable"
    }
    request_bands(request, level)
  })
}

#' @export
mean_curves.pgp_fit <- function(
  member,
  rows,
  whole,
  x,
  level,
  band,
  uncertain
) {
  coding <- member$problem$model$regimes$optimum$coding
  if (!is.null(coding) && any(rows[, seq_len(ncol(coding))] != 0)) {
    check_optima_placed(member)
  }
  request <- means_request(member, nrow(rows), x, uncertain)
  loose <- has_loose_root(member, request$mixture)
  bands <- mean_bands(request, rows, whole, loose, level, band)
  root <- whole & loose & remembers_root(request)
  as_means(bands, rows, request, root, level, band)
}

as_means <- function(bands, rows, request, root, level, band) {
  c(
    with_row_names(bands, rownames(rows)),
    result_columns(request$problem, request$x),
    list(root = root, level = level, band = band)
  )
}

# `loose` says whether the whole curves have a loose root.
mean_bands <- function(request, rows, whole, loose, level, band) {
  groups <- split(seq_along(whole), whole)
  parts <- lapply(groups, function(group) {
    if (!any(whole[group])) {
      request$mixture <- request$for_changes %||% request$mixture
      loose <- FALSE
    }
    request <- at_rows(request, rows[group, , drop = FALSE], loose)
    bands <- if (loose && request$type == "mean") {
      loose_bands(request, level)
    } else {
      request_bands(request, level)
    }
    with_band(bands, band, request, level)
  })
  lapply(do.call(Map, c(rbind, unname(parts))), function(values) {
    values[order(unlist(groups)), , drop = FALSE]
  })
}

# Each curve is split into the average taxon's and a change, and those are
# widened apart for the uncertainty of the parameters, which is far greater in
# the first.
#' @export
mean_draws.pgp_fit <- function(member, rows, whole, x, count, uncertain) {
  request <- means_request(member, nrow(rows) + 1L, x, uncertain)
  loose <- has_loose_root(member, request$mixture)
  rows <- widened_rows(request$problem, rows)
  average <- t(colMeans(request$problem$design))
  average <- c(widened_rows(request$problem, average))
  parts <- rbind(average, rows - whole %o% average)
  is_average <- seq_len(nrow(parts)) == 1L
  bands <- mean_bands(request, parts, is_average, loose, 0.5, "pointwise")
  request$mixture <- request$for_changes <- exactly(request$values)
  plain <- mean_bands(request, parts, is_average, loose, 0.5, "pointwise")$sd
  parts[-1L, ] <- parts[-1L, ] + rep(average, each = nrow(rows))
  request <- at_rows(request, parts, loose)
  errors <- engine_draw_errors(
    request$engine,
    request$values,
    request$distinct,
    request$x,
    request$type,
    count
  )
  first <- rep(1L, nrow(rows))
  errors[, -1L, ] <- errors[, -1L, ] - errors[, first, ]
  draws <- engine_moved_draws(errors, per_sd(plain) * bands$sd, bands$mean)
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
  rows <- function(problem) group_rows(problem, fit$by)$rows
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
    abort("argument", "These effects hold no fit: call {.fn pgp_effects}.")
  }
  if (!is.null(fit[["of"]])) {
    abort("argument", "Only the effects that all taxa share can be drawn.")
  }
  whole <- whole_effects(member_problem(members(fit$fit)$reference))
  draw_means(fit, effect_rows, TRUE, whole, x, n_draws, parameter_uncertainty)
}

# The draws of the `kept` curves of groups or effects. `rows_of` gives their
# design in a member's problem, and each draw comes from one member.
draw_means <- function(means, rows_of, kept, whole, x, count, uncertainty) {
  count <- check_count(count, "n_draws")
  members <- members(opened(means$fit))
  uncertain <- own_uncertainty(members, uncertainty)
  problem <- member_problem(members$reference)
  x <- check_numbers(
    x %||% utils::head(means$x, length(means$x) / channel_count(problem)),
    "x"
  )
  names <- list(NULL, rownames(means$mean)[kept], column_names(problem, x))
  check_result_size(count * prod(lengths(names[-1L])))
  draws <- deal_draws(members, count, function(member, count) {
    rows <- rows_of(member_problem(member))
    whole <- rep_len(whole, nrow(rows))
    list(draws = mean_draws(member, rows, whole, x, count, uncertain))
  })$draws
  dimnames(draws) <- names
  nodes <- rep(NA_integer_, ncol(draws))
  request <- list(problem = problem, nodes = nodes, x = x)
  draws <- replace(new_draws(draws, request), "label", names[2L])
  draws <- shaped_draws(draws, means[["shape"]])
  draws_on_scale(draws, family_of(members$reference), means$scale)
}

print_means <- function(means, rows = TRUE, p_value = NULL) {
  table <- data.frame(
    lowest = apply(means$mean, 1L, min),
    highest = apply(means$mean, 1L, max),
    `band excludes 0` = sprintf(
      "%.0f%% of x",
      100 * rowMeans(means$lower > 0 | means$upper < 0)
    ),
    check.names = FALSE
  )
  table <- table[rows, ]
  table$p_value <- p_value
  print(table, digits = 3L)
  writeLines(sprintf("They are on the %s.", scale_label(means)))
  writeLines(strwrap(describe_root(means, rows)))
}
