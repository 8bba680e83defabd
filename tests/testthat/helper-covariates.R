# A fully specified model with covariates, and its dense form. The last of the
# tree's tips has covariates but no curve.
covariate_case <- function(
  seed = 1,
  mean = ~ diet + log(mass),
  tips = 12L,
  spec = new_spec()
) {
  set.seed(seed)
  tree <- ape::rtree(tips + 1L)
  case <- new_case(tree, spec, sample(tips))
  case$model <- pgp_model(
    case$model$kernel,
    case$model$process,
    specific = spec$specific,
    noise = spec$noise,
    amplitude = spec$amplitude,
    mean = mean
  )
  case$table <- data.frame(
    taxon = tree$tip.label,
    mass = rlnorm(tips + 1L),
    diet = rep_len(c("fruit", "nectar", "blood"), tips + 1L)
  )
  case$design <- model.matrix(mean, case$table)
  case
}

covariate_fit <- function(case, data = case$table, route = "auto", ...) {
  pgp_fit(
    case$curves,
    case$tree,
    case$model,
    data,
    control = pgp_control(route = route),
    ...
  )
}

# Generalised least squares with a curve for each column of the design. The
# coefficients are ordered by x within column.
dense_regression <- function(case, spec = case$spec) {
  data <- case$data
  at <- outer(data$x, case$x, "==")
  design <- do.call(
    cbind,
    lapply(seq_len(ncol(case$design)), function(k) {
      at * case$design[data$node, k]
    })
  )
  v <- dense_covariance(case$tree, spec, data, data) +
    diag(spec$noise^2, nrow(data))
  spread <- solve(crossprod(design, solve(v, design)))
  beta <- drop(spread %*% crossprod(design, solve(v, data$y)))
  residual <- data$y - design %*% beta
  ml <- -(nrow(v) *
    log(2 * pi) +
    c(determinant(v)$modulus) +
    sum(residual * solve(v, residual))) /
    2
  list(
    v = v,
    design = design,
    beta = beta,
    spread = spread,
    residual = residual,
    ML = ml,
    REML = ml + c(determinant(2 * pi * spread)$modulus) / 2
  )
}

# The conditional mean and covariance of one node's curve with a design `row`.
dense_regression_at <- function(case, node, row) {
  gls <- dense_regression(case)
  wanted <- data.frame(node = node, x = case$x)
  cross <- dense_covariance(case$tree, case$spec, wanted, case$data)
  weights <- t(solve(gls$v, t(cross)))
  design <- kronecker(t(row), diag(length(case$x)))
  unmet <- design - weights %*% gls$design
  list(
    mean = drop(design %*% gls$beta + weights %*% gls$residual),
    covariance = dense_covariance(case$tree, case$spec, wanted, wanted) -
      tcrossprod(weights, cross) +
      unmet %*% gls$spread %*% t(unmet)
  )
}

# Simulated curves that depend on `mass` by `slope` times a bump.
regression_data <- function(tips = 24, slope = 1, seed = 1, ...) {
  case <- simulated(tips, 12, seed, ...)
  case$table <- data.frame(
    mass = ape::rTraitCont(case$tree, sigma = 1),
    side = rep_len(c("left", "right"), tips)
  )
  case$y <- case$y + outer(case$table$mass, slope * sin(pi * case$x))
  case
}
