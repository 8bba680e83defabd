# The model written straight from its definition, as one dense Gaussian. It
# shares no code with the package. A `spec` is a list of kernel ("se", or a
# Matern's nu), process ("ou", "bm" or "se"), the parameters, amplitude (a
# function) and mean (TRUE or FALSE).

dense_correlation <- function(kernel, r) {
  switch(
    as.character(kernel),
    "se" = exp(-r^2 / 2),
    "0.5" = exp(-r),
    "1.5" = (1 + sqrt(3) * r) * exp(-sqrt(3) * r),
    "2.5" = (1 + sqrt(5) * r + 5 * r^2 / 3) * exp(-sqrt(5) * r)
  )
}

# k_T between all nodes, from the edges that each node lies below.
dense_tree_covariance <- function(tree, spec) {
  below <- matrix(0, max(tree$edge), nrow(tree$edge))
  for (node in seq_len(nrow(below))) {
    edge <- match(node, tree$edge[, 2])
    while (!is.na(edge)) {
      below[node, edge] <- 1
      edge <- match(tree$edge[edge, 1], tree$edge[, 2])
    }
  }
  shared <- below %*% (tree$edge.length * t(below))
  path <- outer(diag(shared), diag(shared), "+") - 2 * shared
  switch(
    spec$process,
    bm = shared,
    ou = exp(-path / spec$mu),
    se = exp(-(path / spec$mu)^2 / 2)
  )
}

# `a` and `b` are data frames of node, x and perhaps individual.
dense_covariance <- function(tree, spec, a, b, specific = TRUE) {
  k <- dense_tree_covariance(tree, spec)[a$node, b$node, drop = FALSE]
  own <- specific * outer(a$node, b$node, "==")
  r <- abs(outer(a$x, b$x, "-")) / spec$lambda
  within <- 0
  if (!is.null(a$individual) && !is.null(b$individual)) {
    within <- spec$within^2 * own * outer(a$individual, b$individual, "==")
  }
  (spec$sigma^2 * k + spec$specific^2 * own + within) *
    dense_correlation(spec$kernel, r) *
    outer(spec$amplitude(a$x), spec$amplitude(b$x))
}

# A column for each grid point: its hat function. Or one for each B-spline.
dense_design <- function(spec, grid, x) {
  if (spec$mean && !is.null(spec$basis)) {
    ends <- range(spec$basis$knots)
    knots <- sort(c(spec$basis$knots, rep(ends, spec$basis$degree)))
    return(splines::splineDesign(
      knots,
      pmin(pmax(x, ends[1]), ends[2]),
      spec$basis$degree + 1
    ))
  }
  hats <- vapply(
    seq_along(grid),
    function(k) {
      if (length(grid) == 1) {
        return(rep(1, length(x)))
      }
      approx(grid, seq_along(grid) == k, x, rule = 2)$y
    },
    double(length(x))
  )
  matrix(hats, length(x))[, rep(spec$mean, length(grid)), drop = FALSE]
}

# `data` is a data frame of node, x, y and perhaps individual and se.
dense_gls <- function(tree, spec, data) {
  v <- dense_covariance(tree, spec, data, data) +
    diag(spec$noise^2 + if (is.null(data$se)) 0 else data$se^2, nrow(data))
  inverse <- solve(v)
  design <- dense_design(spec, sort(unique(data$x)), data$x)
  precision <- crossprod(design, inverse %*% design)
  spread <- if (spec$mean) solve(precision) else precision
  beta <- spread %*% crossprod(design, inverse %*% data$y)
  list(
    v = v,
    inverse = inverse,
    design = design,
    precision = precision,
    spread = spread,
    beta = beta,
    residual = data$y - design %*% beta
  )
}

dense_loglik <- function(tree, spec, data, method = "REML") {
  gls <- dense_gls(tree, spec, data)
  log_det <- function(m) as.numeric(determinant(m)$modulus)
  total <- nrow(data) *
    log(2 * pi) +
    log_det(gls$v) +
    sum(gls$residual * (gls$inverse %*% gls$residual))
  if (method == "REML") {
    total <- total + log_det(gls$precision) - ncol(gls$design) * log(2 * pi)
  }
  -total / 2
}

# The joint conditional of `nodes` at `x`, nodes varying fastest.
dense_predict <- function(tree, spec, data, nodes, x, type = "curve") {
  gls <- dense_gls(tree, spec, data)
  wanted <- expand.grid(node = nodes, x = x)
  specific <- type != "heritable"
  if (type == "observation" && !is.null(spec$within)) {
    wanted$individual <- "new"
  }
  cross <- dense_covariance(tree, spec, wanted, data, specific)
  design <- dense_design(spec, sort(unique(data$x)), wanted$x)
  weights <- cross %*% gls$inverse
  unmet <- design - weights %*% gls$design
  covariance <- dense_covariance(tree, spec, wanted, wanted, specific) -
    tcrossprod(weights, cross) +
    unmet %*% gls$spread %*% t(unmet) +
    diag((type == "observation") * spec$noise^2, nrow(wanted))
  list(
    mean = matrix(
      design %*% gls$beta + weights %*% gls$residual,
      length(nodes)
    ),
    variance = matrix(diag(covariance), length(nodes)),
    covariance = covariance
  )
}
