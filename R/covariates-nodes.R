# Covariates at nodes without curves. What the user does not give is
# reconstructed on the tree, and its uncertainty widens the bands.

# The problem with rows of the design for `nodes`. Where some are reconstructed,
# `model$covariates$guess` holds the `fit` of the covariates, the nodes and
# columns that are `unknown`, and the `sd` of each node on the fit's scale.
with_node_covariates <- function(problem, nodes, newdata = NULL) {
  covariates <- problem$model$covariates
  if (is.null(newdata) && !anyNA(covariates$design[nodes, ])) {
    return(problem)
  }
  if (!is.null(newdata)) {
    given <- match_newdata(newdata, problem$model, nodes, problem$phylo)
    covariates[c("data", "node")] <- overlay_covariates(covariates, given)
  }
  design <- covariates$design
  design[covariates$node, ] <- coded_rows(covariates, nodes, problem$phylo)
  design[, covariates$assign == 0L] <- 1
  if (anyNA(design[nodes, ])) {
    check_interactions(design, nodes, covariates, problem$phylo)
    guess <- guess_covariates(design, covariates$design, nodes, problem$phylo)
    design[nodes, ] <- ifelse(guess$unknown, guess$mean, design[nodes, ])
    covariates$guess <- guess[names(guess) != "mean"]
  }
  covariates$design <- design
  problem$model$covariates <- covariates
  problem
}

# The fit's covariates, with the cells that are `given` in place of its own.
overlay_covariates <- function(covariates, given) {
  node <- union(covariates$node, given$node)
  data <- covariates$data[match(node, covariates$node), , drop = FALSE]
  for (name in names(given$data)) {
    values <- given$data[[name]]
    known <- !is.na(values)
    if (any(known) && is.numeric(values) != is.numeric(data[[name]])) {
      abort("covariates", "{.field {name}} is {.obj_type_friendly {values}} in
        {.arg newdata}, but {.obj_type_friendly {data[[name]]}} in the fit.")
    }
    if (is.factor(values)) values <- as.character(values)
    if (is.factor(data[[name]])) {
      levels(data[[name]]) <- union(levels(data[[name]]), values[known])
    }
    data[[name]][match(given$node[known], node)] <- values[known]
  }
  list(data = data, node = node)
}

# A row of the design for each row of the covariates, NA where it is unknown. A
# value that has no effect curve is an error only among the `wanted` nodes.
coded_rows <- function(covariates, wanted, phylo) {
  terms <- covariates$terms
  frame <- in_formula(
    stats::model.frame(terms, covariates$data, na.action = stats::na.pass),
    stats::formula(terms)
  )
  for (name in names(frame)) {
    values <- frame[[name]]
    levels <- covariates$levels[[name]]
    if (!is.null(levels)) frame[[name]] <- factor(values, levels)
    coded <- as.matrix(frame[[name]])
    lost <- is.na(coded) & !is.na(values) | is.infinite(coded) | is.nan(coded)
    row <- which(rowSums(lost) > 0L & covariates$node %in% wanted)[1L]
    if (!is.na(row)) {
      abort("covariates", c(
        "{.field {name}} is {.val {as.vector(values[row])}} for
         {.val {node_names(phylo)[covariates$node[row]]}}, and the fit has no
         effect for that value.",
        i = if (!is.null(levels)) "The taxa with curves have {.val {levels}}.",
        i = "Give another in {.arg newdata}, or leave it out of {.arg nodes}."
      ))
    }
  }
  design <- stats::model.matrix(terms, frame,
                                contrasts.arg = covariates$contrasts)
  replace(design, !is.finite(design), NA)
}

# The reconstruction of an interaction would ignore the part that is given.
check_interactions <- function(design, nodes, covariates, phylo) {
  order <- c(0L, attr(covariates$terms, "order"))[covariates$assign + 1L]
  known <- !is.na(design[nodes, , drop = FALSE])
  partial <- rowSums(known[, order == 1L, drop = FALSE]) > 0L &
    rowSums(!known[, order > 1L, drop = FALSE]) > 0L
  if (any(partial)) {
    abort("covariates", c(
      "Only some covariates are given for
       {.val {node_names(phylo)[nodes[partial]]}}.",
      i = "With an interaction, give all of a node's covariates or none."
    ))
  }
}

# `design` holds all that is known, and `fitted` the rows that the fit used,
# which set the scale.
guess_covariates <- function(design, fitted, nodes, phylo) {
  known <- which(stats::complete.cases(design))
  axes <- covariate_axes(fitted[stats::complete.cases(fitted), , drop = FALSE])
  centred <- sweep(design[known, , drop = FALSE], 2L, axes$centre)
  fit <- fit_covariates(centred %*% axes$whiten, known, phylo)
  bands <- engine_predict(local_engine(fit_to_problem(fit)),
                          exactly(fit$values), nodes, fit$problem$x,
                          "observation")
  list(mean = sweep(bands$mean %*% axes$root, 2L, axes$centre, "+"),
       sd = bands$sd[, 1L], unknown = is.na(design[nodes, , drop = FALSE]),
       nodes = nodes, root = axes$root, fit = fit)
}

# Columns less their `centre`, times `whiten`, are uncorrelated with variance 1,
# and `root` takes them back. A model that treats those alike does not depend on
# the columns' units, or on how a factor is coded.
covariate_axes <- function(columns) {
  centre <- colMeans(columns)
  centred <- sweep(columns, 2L, centre)
  factored <- qr(centred)
  scores <- qr.Q(factored)[, seq_len(factored$rank), drop = FALSE] *
    sqrt(nrow(columns))
  whiten <- qr.coef(factored, scores)
  list(centre = centre, whiten = replace(whiten, is.na(whiten), 0),
       root = crossprod(scores, centred) / nrow(columns))
}

# Brownian motion plus a part that is not inherited, as in Pagel's lambda. The
# columns of `scores` stand as positions too far apart to be correlated.
fit_covariates <- function(scores, nodes, phylo) {
  rownames(scores) <- node_names(phylo)[nodes]
  model <- pgp_model(kernel_matern(lambda = 1e-3), process_bm(), specific = 0,
                     amplitude = 1)
  suppressWarnings(
    pgp_fit(matrix_to_curves(scores, seq_len(ncol(scores))), phylo, model,
            control = pgp_control(1e-3)),
    classes = "evocurve_warning_convergence"
  )
}

# For each axis of the covariates, how far an error of one standard deviation
# moves the curves of `nodes`: a list of matrices with a row for each.
covariate_shifts <- function(engine, request, nodes) {
  guess <- request$problem$model$covariates$guess
  effects <- design_curves(engine, request$values, diag(ncol(guess$root)),
                           request$x)$mean
  rows <- match(nodes, guess$nodes)
  unknown <- guess$unknown[rows, , drop = FALSE] * guess$sd[rows]
  lapply(seq_len(nrow(guess$root)), function(axis) {
    unknown %*% (guess$root[axis, ] * effects)
  })
}

# The `bands` of a request, with the uncertainty of reconstructed covariates.
widen_bands <- function(bands, engine, request, level) {
  if (is.null(request$problem$model$covariates$guess)) {
    return(bands)
  }
  shifts <- covariate_shifts(engine, request, request$distinct)
  bands$sd[] <- sqrt(c(bands$sd)^2 + c(Reduce(`+`, lapply(shifts, `^`, 2))))
  reach <- stats::qnorm((1 + level) / 2) * bands$sd
  bands$lower <- bands$mean - reach
  bands$upper <- bands$mean + reach
  bands
}

# Adds joint errors of the reconstructed covariates to the `errors` (draw by
# node by position) of curves at `nodes`, and their variance to that of `sd`.
widen_errors <- function(errors, sd, engine, request, nodes) {
  guess <- request$problem$model$covariates$guess
  if (!is.null(guess)) {
    count <- nrow(errors)
    fit <- guess$fit
    scores <- engine_draw_errors(local_engine(fit_to_problem(fit)), fit$values,
                                 nodes, fit$problem$x, "observation", count) /
      rep(guess$sd[match(nodes, guess$nodes)], each = count)
    shifts <- covariate_shifts(engine, request, nodes)
    for (axis in seq_along(shifts)) {
      errors <- errors + c(scores[, , axis]) * rep(shifts[[axis]], each = count)
      sd[] <- sqrt(c(sd)^2 + c(shifts[[axis]])^2)
    }
  }
  list(errors = errors, sd = sd)
}

# An engine whose first nodes have these `rows` of the design. The data keep
# their own.
with_query_rows <- function(engine, rows) {
  engine$problem$model$covariates <- list(design = rows)
  engine
}

# The `mean` and `sd` of the mean curve at each of `rows` of the design, as
# matrices. One query takes as many rows as the tree has nodes.
design_curves <- function(engine, values, rows, x) {
  index <- seq_len(nrow(rows))
  batch <- (index - 1L) %/% node_count(engine$problem$phylo)
  parts <- lapply(unique(batch), function(k) {
    part <- rows[batch == k, , drop = FALSE]
    bands <- engine_predict(with_query_rows(engine, part), exactly(values),
                            seq_len(nrow(part)), x, "mean")
    lapply(bands[c("mean", "sd")], matrix, nrow(part))
  })
  do.call(Map, c(rbind, parts))
}
