# Covariates at nodes without curves. What the user does not give is
# reconstructed on the tree.

# The problem with rows of the design for `nodes`. Where some are reconstructed,
# `model$covariates$guess` holds the `fit` of the covariates, the nodes and
# columns that are `unknown`, and the `sd` of each node on the fit's scale.
with_node_covariates <- function(problem, nodes, newdata = NULL) {
  if (is.null(newdata)) {
    return(with_taxon_covariates(problem, nodes, NULL))
  }
  own <- given <- match_newdata(newdata, problem$model, nodes, problem$phylo)
  own$data <- own$data[
    names(own$data) %in% names(problem$model$covariates$data)
  ]
  problem <- with_taxon_covariates(
    problem,
    nodes,
    if (length(own$data) > 0L) own
  )
  with_asked_settings(problem, nodes, given)
}

# The same for the covariates that taxa have, of which some may be `given`.
with_taxon_covariates <- function(problem, nodes, given) {
  model <- problem$model
  covariates <- model$covariates
  if (is.null(given) && !anyNA(covariates$design[nodes, ])) {
    return(problem)
  }
  if (!is.null(given)) {
    covariates[c("data", "node")] <- overlay_covariates(covariates, given)
  }
  design <- covariates$design
  design[covariates$node, ] <- coded_rows(covariates, nodes, problem$phylo)
  covariates$settled <- settled_nodes(model, given)
  model$covariates <- covariates
  design <- with_optimum_rows(design, model)
  check_same_coding(
    design,
    covariates,
    setdiff(measured_nodes(problem), given$node)
  )
  design[, covariates$assign == 0L] <- 1
  if (anyNA(design[nodes, ])) {
    check_interactions(design, nodes, covariates, problem$phylo)
    guess <- guess_covariates(design, covariates$design, nodes, problem$phylo)
    design[nodes, ] <- ifelse(guess$unknown, guess$mean, design[nodes, ])
    model$covariates$guess <- guess[names(guess) != "mean"]
  }
  model$covariates$design <- design
  with_model(problem, model)
}

# The fit's covariates, with the cells that are `given` in place of its own.
overlay_covariates <- function(covariates, given) {
  node <- union(covariates$node, given$node)
  data <- covariates$data[match(node, covariates$node), , drop = FALSE]
  single <- vapply(data, is.matrix, NA)
  data[single] <- lapply(data[single], drop_single)
  for (name in names(given$data)) {
    known <- stats::complete.cases(given$data[[name]])
    if (!any(known)) {
      next
    }
    values <- given$data[known, name, drop = FALSE]
    if (is.matrix(values[[1L]])) {
      values[[1L]] <- drop_single(values[[1L]])
    }
    if (covariate_kind(values[[1L]]) != covariate_kind(data[[name]])) {
      abort(
        "covariates",
        "{.field {name}} is {.obj_type_friendly {values[[1]]}} in
         {.arg newdata}, but {.obj_type_friendly {data[[name]]}} in the fit."
      )
    }
    if (is_text(values[[1L]])) {
      values[[1L]] <- as.character(values[[1L]])
    }
    if (is.factor(data[[name]])) {
      levels(data[[name]]) <- union(levels(data[[name]]), values[[1L]])
    }
    data[match(given$node[known], node), name] <- values
  }
  list(data = data, node = node)
}

covariate_kind <- function(values) {
  if (is_text(values)) "text" else stats::.MFclass(values)
}

# What scale() gives is a matrix of one column.
drop_single <- function(values) {
  if (NCOL(values) == 1L) c(values) else values
}

# A term such as rank(mass) changes with the rows beside it, so the fit's effect
# curve would not apply to it. That shows at the `nodes` that the fit used.
check_same_coding <- function(design, covariates, nodes) {
  fitted <- covariates$design[nodes, , drop = FALSE]
  change <- colSums(abs(design[nodes, , drop = FALSE] - fitted))
  changed <- is.na(change) | change > 1e-8 * colSums(abs(fitted))
  terms <- labels(covariates$terms)[unique(covariates$assign[changed])]
  if (length(terms) > 0L) {
    abort(
      "covariates",
      c(
        "{.code {terms}} cannot be worked out for a node without a curve, since
         the value for one taxon depends on the others.",
        i = "Make it a column of {.arg data}, or centre with {.fn scale}."
      )
    )
  }
}

# The reconstruction of an interaction would ignore the part that is given.
check_interactions <- function(design, nodes, covariates, phylo) {
  order <- c(0L, attr(covariates$terms, "order"))[covariates$assign + 1L]
  known <- !is.na(design[nodes, , drop = FALSE])
  partial <- rowSums(known[, order == 1L, drop = FALSE]) > 0L &
    rowSums(!known[, order > 1L, drop = FALSE]) > 0L
  if (any(partial)) {
    abort(
      "covariates",
      c(
        "Only some covariates are given for
         {.val {node_names(phylo)[nodes[partial]]}}.",
        i = "With an interaction, give all of a node's covariates or none."
      )
    )
  }
}
