# The mean curve is a design, with a row for each node, times a curve for each
# of its columns. With covariates, `model$covariates` holds:
#   data    the variables of the formula, with a row for each of `node`
#   terms, levels, contrasts   what turns such rows into rows of the design
#   design  a row for every node, NA where it has no curve
#   assign  the term of each column, 0 for the intercept

check_mean <- function(mean) {
  if (!inherits(mean, "formula") || length(mean) != 2L) {
    abort_argument("mean", "a one-sided formula, such as ~1 or ~diet", mean)
  }
  terms <- in_formula(stats::terms(mean), mean)
  if (!is.null(attr(terms, "offset"))) {
    abort(
      "argument",
      "{.arg mean} cannot have an offset. Subtract it from the curves."
    )
  }
  idle <- is_idle_bar(labels(terms))
  if (all(idle)) {
    mean <- if (attr(terms, "intercept") == 1L) ~1 else ~0
    environment(mean) <- baseenv()
  } else {
    if (any(idle)) {
      intercept <- attr(terms, "intercept") == 1L
      mean <- formula_of(labels(terms)[!idle], mean, intercept)
    }
    environment(mean) <- formula_needs(mean)
  }
  mean
}

# Gives R's own complaint about a formula a class.
in_formula <- function(code, formula) {
  tryCatch(code, error = function(error) {
    abort(
      "covariates",
      c(
        "The mean {.code {deparse1(formula)}} cannot be evaluated.",
        x = "{conditionMessage(error)}"
      )
    )
  })
}

has_covariates <- function(model) {
  !is.numeric(taxon_formula(model)[[2L]]) || !is.null(model$optimum)
}

# `node` holds the nodes that have curves.
with_covariates <- function(model, data, phylo, node) {
  if (!has_covariates(model)) {
    if (!is.null(data)) {
      abort(
        "argument",
        c(
          "{.arg data} is given, but the mean has no covariate.",
          i = "Name them, as in {.code pgp_model(mean = ~ diet + log(mass))}."
        )
      )
    }
    return(model)
  }
  formula <- taxon_formula(model)
  covariates <- match_covariates(data, formula, phylo)
  names <- node_names(phylo)[node]
  rows <- match(node, covariates$node)
  if (anyNA(rows)) {
    abort(
      "covariates",
      c(
        "{.arg data} has no row for {.val {names[is.na(rows)]}}.",
        i = "Every taxon with a curve needs its covariates. Add the rows, or
             leave those curves out."
      )
    )
  }
  coding <- new_coding(formula, covariates$data[rows, , drop = FALSE], names)
  design <- coding$design
  coding$design <- design[
    match(seq_len(node_count(phylo)), node),
    ,
    drop = FALSE
  ]
  model$covariates <- c(covariates, coding)
  model
}

# `data` has a row for each taxon with a curve, or for each reading: `unit` says
# which. `taxa` names them.
new_coding <- function(formula, data, taxa, unit = "taxon") {
  data <- data[intersect(all.vars(formula), names(data))]
  check_complete(data, taxa)
  frame <- in_formula(
    stats::model.frame(
      formula,
      data,
      na.action = stats::na.pass,
      drop.unused.levels = TRUE
    ),
    formula
  )
  check_complete(frame, taxa)
  check_varying(frame, unit)
  terms <- attr(frame, "terms")
  design <- in_formula(stats::model.matrix(terms, frame), formula)
  check_estimable(design, unit)
  rownames(design) <- NULL
  list(
    terms = terms,
    variables = names(data),
    levels = stats::.getXlevels(terms, frame),
    contrasts = attr(design, "contrasts"),
    assign = attr(design, "assign"),
    design = design
  )
}

check_complete <- function(frame, taxa) {
  for (name in names(frame)) {
    values <- as.matrix(frame[[name]])
    bad <- rowSums(is.na(values) | is.infinite(values)) > 0L
    if (any(bad)) {
      abort(
        "covariates",
        c(
          "{.field {name}} is missing or not finite for
           {.val {unique(taxa[bad])}}.",
          i = "Every taxon with a curve needs its covariates. Give the values,
               or leave those curves out."
        )
      )
    }
  }
}

check_varying <- function(frame, unit) {
  constant <- names(frame)[vapply(frame, function(v) NROW(unique(v)), 0) < 2]
  if (length(constant) > 0L) {
    abort(
      "covariates",
      "{.field {constant}} {?is/are} the same for every
       {counted_units[[unit]][[1]]}. Drop {cli::qty(constant)}{?it/them} from
       the mean."
    )
  }
}

counted_units <- list(
  taxon = c("taxon with a curve", "taxa that have curves"),
  reading = c("reading", "readings")
)

check_estimable <- function(design, unit = "taxon") {
  units <- counted_units[[unit]][[2L]] # nolint: object_usage_linter.
  if (nrow(design) <= ncol(design)) {
    abort(
      "covariates",
      c(
        "The mean has {ncol(design)} effect curves, so it needs more than the
         {nrow(design)} {units}.",
        i = "Use fewer terms, or check that no numbers are held as text."
      )
    )
  }
  factored <- qr(design)
  aliased <- colnames(design)[factored$pivot[-seq_len(factored$rank)]]
  if (length(aliased) > 0L) {
    abort(
      "covariates",
      c(
        "The effect{?s} of {.field {aliased}} cannot be told from the others.",
        i = "Among the {units}, one column of the design is a combination of the
             rest. Drop a term, or merge levels."
      )
    )
  }
}

# The rows of a coding for a `frame` of its variables, none of which is missing.
coded_frame <- function(coding, frame) {
  formula <- stats::formula(coding$terms)
  frame <- in_formula(
    stats::model.frame(
      coding$terms,
      frame,
      xlev = coding$levels,
      na.action = stats::na.pass
    ),
    formula
  )
  rows <- stats::model.matrix(
    coding$terms,
    frame,
    contrasts.arg = coding$contrasts
  )
  if (!all(is.finite(rows))) {
    abort(
      "covariates",
      "{.code {deparse1(formula)}} is not finite at those values."
    )
  }
  rows
}

mean_design <- function(model, nodes) {
  if (is.null(model$covariates)) {
    return(matrix(1, length(nodes), !identical(taxon_formula(model)[[2L]], 0)))
  }
  design <- model$covariates$design[nodes, , drop = FALSE]
  if (anyNA(design)) {
    abort(
      "covariates",
      "The covariates of a node without a curve are unknown here. Use
       {.fn predict} or {.fn pgp_draws}."
    )
  }
  design
}

# Which columns add up to a constant, and so are whole curves.
constant_columns <- function(design) {
  columns <- abs(qr.coef(qr(design), rep(1, nrow(design))) - 1) < 1e-6
  unname(columns & all(abs(design %*% columns - 1) < 1e-6))
}
