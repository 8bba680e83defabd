# The default model, given what a fit has learned, as one dense Gaussian. It is
# written from the definitions in src/learn, and shares no code with them.

# The weights of the knots (columns) at each x: a cubic Hermite spline with the
# slopes of parabolas through neighbouring knots.
dense_interpolation <- function(knots, x, period = 0) {
  values <- diag(length(knots))
  if (period > 0) {
    x <- knots[1] + (x - knots[1]) %% period
    knots <- c(knots - period, knots, knots + period)
    values <- rbind(values, values, values)
  }
  x <- pmin(pmax(x, knots[1]), max(knots))
  gaps <- diff(knots)
  chords <- diff(values) / gaps
  weights <- vapply(x, FUN.VALUE = values[1, ], function(at) {
    k <- findInterval(at, knots, all.inside = TRUE)
    bend <- function(j) {
      share <- min(gaps[k] / (gaps[k] + gaps[j]), 2 * gaps[j] / gaps[k])
      share * (chords[j, ] - chords[k, ])
    }
    left <- if (k > 1) bend(k - 1)
    right <- if (k < length(gaps)) bend(k + 1) else -(left %||% 0)
    left <- left %||% -right
    t <- (at - knots[k]) / gaps[k]
    values[k, ] +
      gaps[k] * t * (chords[k, ] + (1 - t) * ((1 - t) * left - t * right))
  })
  t(weights)
}

# The covariances of the mean and of an effect. If all curves are whole, they
# keep only their variances in the modes.
dense_mean_priors <- function(fit, sigma) {
  learned <- fit$problem$learned
  apart <- abs(outer(learned$knots, learned$knots, "-"))
  if (learned$period > 0) {
    apart <- learned$period / pi * sinpi(apart / learned$period)
  }
  smooth <- kronecker(
    diag(length(learned$scale)),
    dense_correlation(1.5, apart / diff(range(learned$knots)))
  )
  spanned <- learned$loadings %*% learned$analysis
  smooth <- spanned %*% smooth %*% t(spanned)
  priors <- lapply(learned$mean_sizes, function(size) size * smooth + sigma)
  if (!fit$problem$complete || !is.null(fit$curves$se)) {
    return(priors)
  }
  lapply(priors, function(prior) {
    variances <- rowSums(learned$analysis %*% prior * learned$analysis)
    learned$loadings %*% (variances * t(learned$loadings))
  })
}

# A covariance between the nodes, with the root's variance cut to its limit.
with_limited_root <- function(k, fit) {
  root <- length(fit$tree$tip.label) + 1
  limit <- fit$problem$learned$root_limit
  if (k[root, root] == 0 || limit == 0) {
    return(k)
  }
  inherited <- tcrossprod(k[, root]) / k[root, root]
  k - inherited * max(1 - limit * max(diag(k - inherited)) / k[root, root], 0)
}

# The parts of a default fit. `data` has a row for each point, and `rows` is the
# design of the mean at each node.
dense_learned <- function(fit, data, rows) {
  learned <- fit$problem$learned
  values <- as.list(fit$values)
  process <- list(process = fit$model$process$family, mu = values[["mu"]])
  modes <- function(variances) {
    learned$loadings %*% (variances * t(learned$loadings))
  }
  channels <- diag(length(learned$scale))
  at <- function(x) {
    kronecker(channels, dense_interpolation(learned$knots, x, learned$period))
  }
  channel <- as.integer(factor(data$channel %||% rep(1, nrow(data))))
  read <- at(data$x)[seq_along(channel) + nrow(data) * (channel - 1), ]
  dense <- list(
    learned = learned,
    measured = measured_nodes(fit$problem),
    data = data,
    rows = rows,
    at = at,
    read = read,
    scale = learned$scale[channel],
    y = (data$y - learned$centre[channel]) / learned$scale[channel],
    sigma = modes(learned$variances),
    within = tcrossprod(learned$within_root),
    tree = (values$sigma / learned$unit)^2 *
      with_limited_root(dense_tree_covariance(fit$tree, process), fit),
    specific = (values$specific / learned$unit)^2
  )
  # The mean is a sum of curves on the knots, with these `terms` at each node.
  measured <- rows[unique(data$node), , drop = FALSE]
  if (fit$model$mean_basis != "auto") {
    dense$flat <- kronecker(
      channels,
      if (fit$model$mean_basis == "spline") {
        spec <- list(mean = TRUE, basis = fit$problem$basis)
        dense_design(spec, NULL, learned$knots)
      } else {
        diag(length(learned$knots))
      }
    )
  } else if (ncol(rows) > 0) {
    dense[c("mean", "effect")] <- dense_mean_priors(fit, dense$sigma)
    dense$metric <- solve(crossprod(measured) / nrow(measured))
    dense$average <- colMeans(measured)
    dense$constant <- sum(dense$average * (dense$metric %*% dense$average)) >
      1 - 1e-9
  }
  dense
}

# Values of curves: for each, its `node`, its `row` of the design, the weights
# that `read` it from the knots, and whether it has the heritable and own parts.
dense_values <- function(node, row, read, heritable = TRUE, own = TRUE) {
  list(node = node, row = row, read = read, heritable = heritable, own = own)
}

dense_between <- function(dense, a, b) {
  along <- function(covariance) a$read %*% covariance %*% t(b$read)
  tree <- (a$heritable && b$heritable) *
    dense$tree[a$node, b$node] +
    (a$own && b$own) * dense$specific * outer(a$node, b$node, "==")
  total <- tree * along(dense$sigma)
  if (!is.null(dense$terms)) {
    total <- total + dense$terms(a, b)
  }
  if (is.null(dense$metric)) {
    return(total)
  }
  level <- dense$constant * dense$metric %*% dense$average
  shared <- tcrossprod(a$row %*% level, b$row %*% level)
  total +
    shared * along(dense$mean) +
    (a$row %*% dense$metric %*% t(b$row) - shared) * along(dense$effect)
}

# The points, and the covariance of their errors.
dense_points <- function(dense, kept = TRUE) {
  data <- dense$data[kept, ]
  read <- dense$read[kept, ]
  curve <- paste(data$node, data$individual)
  known <- ((data[["se"]] %||% 0) / dense$scale[kept])^2
  c(
    dense_values(data$node, dense$rows[data$node, , drop = FALSE], read),
    list(
      setting = data,
      errors = outer(curve, curve, "==") *
        (read %*% dense$within %*% t(read)) +
        diag(dense$learned$reading_noise2 + known, nrow(data))
    )
  )
}

# The `wanted` values given the `kept` points, in the learning's units.
dense_given <- function(dense, wanted, kept = TRUE) {
  points <- dense_points(dense, kept)
  v <- dense_between(dense, points, points) + points$errors
  cross <- dense_between(dense, wanted, points)
  weights <- t(solve(v, t(cross)))
  y <- dense$y[kept]
  mean <- weights %*% y
  covariance <- dense_between(dense, wanted, wanted) - weights %*% t(cross)
  if (!is.null(dense$flat)) {
    design_of <- function(values) {
      basis <- values$read %*% dense$flat
      do.call(cbind, apply(values$row, 2, `*`, basis, simplify = FALSE))
    }
    design <- design_of(points)
    spread <- solve(crossprod(design, solve(v, design)))
    unmet <- design_of(wanted) - weights %*% design
    mean <- mean + unmet %*% spread %*% crossprod(design, solve(v, y))
    covariance <- covariance + unmet %*% spread %*% t(unmet)
  }
  list(mean = drop(mean), covariance = covariance)
}

# The curves of `nodes` at measured `x`, or with type "mean" the mean at the
# design's `rows`. Nodes vary fastest, then x, then the channel.
dense_curves <- function(
  dense,
  nodes,
  x,
  type = "curve",
  rows = dense$rows[nodes, , drop = FALSE],
  read = dense$at(x),
  scaled = TRUE
) {
  learned <- dense$learned
  node <- rep(seq_along(nodes), nrow(read))
  column <- rep(seq_len(nrow(read)), each = length(nodes))
  wanted <- dense_values(
    nodes[node],
    rows[node, , drop = FALSE],
    read[column, , drop = FALSE],
    heritable = type != "mean",
    own = type %in% c("curve", "observation")
  )
  given <- dense_given(dense, wanted)
  covariance <- given$covariance
  if (type == "observation") {
    covariance <- covariance +
      kronecker(read %*% dense$within %*% t(read), diag(length(nodes))) +
      diag(learned$reading_noise2, length(node))
  }
  channel <- (column - 1) %/% length(x) + 1
  scale <- learned$scale[channel]
  covariance <- covariance * tcrossprod(scale)
  # What the knots miss of a curve is part of the noise.
  missed <- (type %in% c("curve", "heritable")) *
    learned$missed *
    learned$reading_noise2 *
    scale^2
  result <- list(
    mean = learned$centre[channel] * (type != "mean") + scale * given$mean,
    centre = learned$centre[channel],
    variance = diag(covariance) + missed,
    covariance = covariance + diag(missed)
  )
  errors <- scale^2 *
    (rowSums(read %*% dense$within * read)[column] + learned$reading_noise2)
  result$errors <- errors * (1 + (type == "observation")) + missed
  if (scaled && type %in% c("curve", "observation")) {
    result$variance <- dense_scaled(dense, nodes, result)
  }
  result
}

# A measured taxon's variance beyond its `errors`, times its own scale.
dense_scaled <- function(dense, nodes, curves) {
  scales <- dense$learned$taxon_scales[match(nodes, dense$measured)]
  beyond <- pmax(curves$variance - curves$errors, 0)
  curves$variance + (replace(scales, is.na(scales), 1) - 1) * beyond
}

# Each point less its prediction from the other taxa, over its sd.
dense_loo_residuals <- function(dense) {
  z <- dense$y
  for (node in unique(dense$data$node)) {
    own <- dense$data$node == node
    points <- dense_points(dense, own)
    given <- dense_given(dense, points, !own)
    z[own] <- (z[own] - given$mean) /
      sqrt(diag(given$covariance + points$errors))
  }
  z
}

# The weighted sum of the likelihoods of the table's columns, less a constant.
dense_table_loglik <- function(fit, values, tree, rows, method) {
  learned <- fit$problem$learned
  nodes <- measured_nodes(fit_to_problem(fit))
  process <- list(process = fit$model$process$family, mu = values["mu"])
  shared <- values[["sigma"]]^2 *
    dense_tree_covariance(tree, process)[nodes, nodes]
  design <- rows[nodes, , drop = FALSE]
  log_det <- function(m) c(determinant(m)$modulus)
  columns <- vapply(seq_along(learned$weights), FUN.VALUE = 0, function(j) {
    moved <- (values[["noise"]]^2 - learned$table_noise2) *
      learned$noise_slopes[j]
    v <- shared + diag(values[["specific"]]^2 + learned$errors[, j] + moved)
    root <- t(chol(v))
    white <- forwardsolve(root, cbind(learned$values[, j], design))
    terms <- white[, -1, drop = FALSE]
    log_det(v) +
      sum(qr.resid(qr(terms), white[, 1])^2) +
      (method == "REML") * log_det(crossprod(terms))
  })
  -sum(learned$weights * columns) / 2
}

learned_designs <- c(
  "complete",
  "gaps",
  "repeats",
  "se",
  "individuals",
  "individuals with gaps",
  "channels",
  "channels with gaps",
  "covariates",
  "covariates with gaps",
  "ancestors",
  "pointwise",
  "pointwise with gaps",
  "spline",
  "no mean",
  "periodic",
  "Brownian",
  "own grids",
  "long",
  "long with gaps"
)

# A table of simulated curves. `is(word)` says whether the design's name has it.
learned_table <- function(is, tree, nodes) {
  x <- if (is("long")) 0:119 / 120 else (0:8 + runif(9, 0, 0.6)) / 9
  x <- if (is("own grids")) sort(runif(50)) else x
  truth <- pgp_model(
    kernel_matern(1, 0.4, 5 / 2),
    process_ou(2),
    specific = 0.4,
    within = if (is("individuals")) 0.3,
    noise = 0.15,
    amplitude = function(x) 1 + x
  )
  copies <- if (is("individuals|repeats")) 2
  draw <- function() {
    as.data.frame(pgp_simulate(tree, x, truth, nodes, individuals = copies))
  }
  table <- draw()
  if (is("channels")) {
    other <- replace(table, "y", 5 + 3 * table$y + 4 * draw()$y)
    table <- rbind(cbind(table, channel = "a"), cbind(other, channel = "b"))
  }
  table$y <- table$y + 3 + sin(5 * table$x)
  table$individual <- if (is("individuals")) table$individual
  table$se <- if (is("^se$")) runif(nrow(table), 0, 0.3)
  share <- 1 - 0.8 * is("own grids") - 0.25 * is("gaps|repeats")
  whole <- table$taxon == "t1" & !is("own grids")
  table[runif(nrow(table)) < share | whole, ]
}

# One of those designs, on a tree with uneven tips, of which the last has no
# curve. `arguments` are those of pgp_fit().
learned_case <- function(design, tips = if (is("long")) 4L else 8L) {
  set.seed(match(design, learned_designs))
  is <- function(word) grepl(word, design)
  tree <- ape::rtree(tips + 1L)
  nodes <- c(seq_len(tips), if (is("ancestors")) tips + c(2L, 4L))
  table <- learned_table(is, tree, nodes)
  mean <- if (is("covariates")) {
    ~ mass + diet
  } else if (is("no mean")) {
    ~0
  } else {
    ~1
  }
  traits <- data.frame(
    taxon = node_names(tree),
    mass = rnorm(max(tree$edge), 2),
    diet = rep_len(c("fruit", "nectar"), max(tree$edge))
  )
  basis <- Filter(is, c("pointwise", "spline"))
  model <- pgp_model(
    if (is("periodic")) kernel_periodic(period = 1) else kernel_matern(),
    if (is("Brownian")) process_bm() else process_ou(),
    mean = mean,
    mean_basis = c(basis, "auto")[1]
  )
  list(
    arguments = list(
      curves = table,
      tree = tree,
      model = model,
      data = if (is("covariates")) traits
    ),
    data = cbind(table, node = match(table$taxon, node_names(tree))),
    rows = model.matrix(mean, traits)
  )
}
