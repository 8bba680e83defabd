# Regimes on a problem's tree. Beside its history, `model$regimes$rate` has
#   values     its parameters, NA where they are estimated
#   ratios     every regime's, as the problem now stands
# and `model$regimes$optimum` has
#   coding   a row for each regime, with the columns of the design that it sets;
#            NULL if the design is to stay as it is
#   mu       at which the design now stands
#   effects  under the default model, of those columns on the table
# A fit's problem stands at its estimates.

most_regimes <- 30L

# The model with its regimes and its covariates. `node` holds the nodes that
# have curves.
with_regimes <- function(model, data, phylo, node) {
  warn_odd_states(
    data,
    unlist(lapply(model[c("mean", "rate", "optimum")], all.vars))
  )
  if (!has_regimes(model)) {
    return(with_covariates(model, data, phylo, node))
  }
  if (model$process$family == "none") {
    abort("regimes", "{.arg rate} and {.arg optimum} need a tree.")
  }
  formulas <- Filter(length, model[c("rate", "optimum")])
  model$regimes <- lapply(formulas, regime_history, data, phylo)
  if (!is.null(model$rate)) {
    model$regimes$rate <- with_ratios(model$regimes$rate, model$ratios)
  }
  if (!is.null(model$optimum)) {
    return(with_optima(model, data, phylo, node))
  }
  with_covariates(model, if (has_covariates(model)) data, phylo, node)
}

# The model as pgp_simulate() reads it: with no data, and a mean of its own.
with_simulated_regimes <- function(model, phylo) {
  if (!is.null(model$optimum)) {
    abort(
      "regimes",
      c(
        "{.fn pgp_simulate} has no optimum curves to draw towards.",
        i = "Use {.fn simulate} on a fit that has them."
      )
    )
  }
  plain <- replace(model, "mean", list(~0))
  model$regimes <- with_regimes(plain, NULL, phylo)$regimes
  model
}

regime_history <- function(formula, data, phylo) {
  name <- all.vars(formula)
  if (is_map(formula, phylo)) {
    history <- mapped_history(phylo)
  } else {
    state <- node_states(formula, data, phylo)
    history <- state_history(name, state, phylo)
    history$contrasts <- attr(state, "contrasts")
  }
  check_regime_count(regime_levels(history), name)
  history
}

# Whether a formula stands for the tree's own map.
is_map <- function(formula, phylo) {
  identical(all.vars(formula), "regime") && !is.null(phylo[["maps"]])
}

check_regime_count <- function(levels, name) {
  if (length(levels) < 2L || length(levels) > most_regimes) {
    abort(
      "regimes",
      c(
        "{.field {name}} has {length(levels)} value{?s} on the tree, and regimes
         must number from 2 to {most_regimes}.",
        i = if (length(levels) > 1L) "Group its values, as {.fn cut} does."
      )
    )
  }
}

# A factor with an entry for each node, NA where it is not known. Node labels
# are regimes, as OUwie keeps them, if they are all among those of `data`.
node_states <- function(formula, data, phylo) {
  name <- all.vars(formula)
  labels <- replace(node_labels(phylo), seq_along(phylo$tip.label), NA)
  labelled <- are_regime_labels(labels, phylo)
  if (labelled && name == "regime" && !name %in% names(data)) {
    tips <- seq_along(phylo$tip.label)
    return(as_regimes(replace(labels, tips, labels[node_parents(phylo)[tips]])))
  }
  if (is.null(data)) {
    abort(
      "regimes",
      c(
        "The regimes {.code {deparse1(formula)}} need {.arg data}.",
        i = "Give a data frame with a row for each taxon.",
        i = if (name == "regime") {
          "This tree has no map, and no regimes as its node labels."
        } else {
          "For the map of a {.cls simmap} tree, write {.code ~regime}."
        }
      )
    )
  }
  matched <- match_covariates(data, formula, phylo)
  if (!is.null(dim(matched$data[[name]]))) {
    abort("regimes", "{.field {name}} must be a factor or text, not a matrix.")
  }
  state <- as_regimes(matched$data[[name]])
  check_regime_count(levels(state), name)
  state <- state[match(seq_len(node_count(phylo)), matched$node)]
  if (labelled && all(labels %in% c(NA, levels(state)))) {
    state[is.na(state)] <- labels[is.na(state)]
  }
  state
}

are_regime_labels <- function(labels, phylo) {
  !anyNA(labels[internal_nodes(phylo)]) &&
    anyDuplicated(stats::na.omit(labels)) > 0L &&
    length(unique(labels)) > 2L
}

state_history <- function(name, state, phylo) {
  if (anyNA(state)) {
    history <- halved_history(name, phylo, engine_state_chances(phylo, state))
    c(history, list(known = which(!is.na(state))))
  } else {
    painted_history(name, phylo, state)
  }
}

# The first regime has a ratio of 1, unless another is `given`.
with_ratios <- function(history, given) {
  levels <- regime_levels(history)
  unknown <- setdiff(names(given), levels)
  if (length(unknown) > 0L) {
    abort(
      "regimes",
      "{.arg ratios} names {.val {unknown}}, but the regimes are
       {.val {levels}}."
    )
  }
  values <- as.double(c(double(), given)[levels])
  names(values) <- ratio_names(levels)
  history$ratios <- replace(values, is.na(values), 1)
  history$values <- if (is.na(values[[1L]])) values[-1L] else values
  history
}

# The regime is coded as any factor of the mean is. A node's row is then the
# regimes' rows, by the weights of their optima.
with_optima <- function(model, data, phylo, node) {
  history <- model$regimes$optimum
  state <- node_regimes(history)
  absent <- setdiff(levels(state), state[node])
  if (length(absent) > 0L) {
    abort(
      "regimes",
      c(
        "No taxon with a curve is in the regime{?s} {.val {absent}}.",
        i = "An optimum needs one. Merge that regime with another."
      )
    )
  }
  table <- node_table(data, list(taxon_formula(model)), phylo)
  table[[history$name]] <- structure(state, contrasts = history$contrasts)
  plain <- replace(
    model,
    c("mean", "settings"),
    list(mean_formula(model), NULL)
  )
  given <- union(node, attr(table, "given"))
  covariates <- with_covariates(plain, table[given, ], phylo, node)$covariates
  history$coding <- covariates$design[
    node[match(levels(state), state[node])],
    covariates$assign <= 1L,
    drop = FALSE
  ]
  history$mu <- model$process$values[["mu"]]
  if (is.na(history$mu)) {
    history$mu <- max(node_depths(phylo), 1e-100)
  }
  model$regimes$optimum <- history
  model$covariates <- covariates
  model$covariates$design <- with_optimum_rows(covariates$design, model)
  check_estimable(model$covariates$design[node, , drop = FALSE])
  model
}

# A row for every node, named by `taxon`, with the variables of `formulas` from
# `data`. Its attribute `given` holds the nodes that `data` has a row for.
node_table <- function(data, formulas, phylo) {
  table <- data.frame(taxon = node_names(phylo))
  for (formula in formulas) {
    if (length(all.vars(formula)) > 0L) {
      matched <- match_covariates(data, formula, phylo)
      rows <- match(seq_len(nrow(table)), matched$node)
      table[names(matched$data)] <- matched$data[rows, , drop = FALSE]
      attr(table, "given") <- matched$node
    }
  }
  table
}

# `design` has a row for every node. Those that `newdata` has put in a regime
# are `settled` at its optimum.
with_optimum_rows <- function(design, model) {
  optimum <- model$regimes$optimum
  if (is.null(optimum$coding)) {
    return(design)
  }
  rows <- optimum_weights(optimum, optimum$mu) %*% optimum$coding
  moved <- setdiff(seq_len(nrow(rows)), model$covariates$settled)
  design[moved, seq_len(ncol(rows))] <- rows[moved, ]
  design
}

# The nodes whose regime is among the covariates that were `given`.
settled_nodes <- function(model, given) {
  name <- model$regimes$optimum$name
  if (!is.null(name)) given$node[!is.na(given$data[[name]])]
}

has_optima <- function(model) {
  !is.null(model$regimes$optimum$coding)
}

# Whether the design changes with an estimated mu.
design_moves <- function(model) {
  has_optima(model) && is.na(model$process$values[["mu"]])
}

check_regimes_held <- function(model) {
  if (design_moves(model) || anyNA(model$regimes$rate$values)) {
    abort(
      "regimes",
      c(
        "The rates of regimes cannot be sampled, nor {.arg mu} with optima.",
        i = "Hold them, by {.arg ratios} or {.code process_ou(mu)}. The fit's
             own intervals and bands allow for their uncertainty."
      )
    )
  }
}

# The problem as it stands at these parameters.
problem_at <- function(problem, values) {
  model <- problem$model
  if (!is.null(model$regimes$rate)) {
    own <- names(values)[is_ratio(names(values))]
    problem$model$regimes$rate$ratios[own] <- values[own]
  }
  if (design_moves(model) && values[["mu"]] != model$regimes$optimum$mu) {
    problem <- with_optima_at(problem, values[["mu"]])
  }
  problem
}

with_optima_at <- function(problem, mu) {
  problem$model$regimes$optimum$mu <- mu
  optimum <- problem$model$regimes$optimum
  own <- seq_len(ncol(optimum$coding))
  weights <- optimum_weights(optimum, mu)[measured_nodes(problem), ]
  rows <- weights %*% optimum$coding
  moved <- problem$design[, own] - rows
  problem <- with_table_moved(problem, moved %*% optimum$effects)
  problem$design[, own] <- rows
  # Rows that stand for no node, as those of effects do, have no regime.
  if (!is.null(problem$model$covariates$node)) {
    problem$model$covariates$design <- with_optimum_rows(
      problem$model$covariates$design,
      problem$model
    )
  }
  problem
}

# The table is about the mean that was learned, and so moves with the design.
with_table_effects <- function(problem) {
  if (!design_moves(problem$model)) {
    return(problem)
  }
  own <- seq_len(ncol(problem$model$regimes$optimum$coding))
  columns <- problem$design[, own]
  level <- problem
  level$design[, own] <- rep(colMeans(columns), each = nrow(columns))
  about <- engine_retabulate(problem)
  moved <- engine_retabulate(level)$values - about$values
  centred <- columns - level$design[, own]
  centred[, apply(abs(centred), 2L, max) < 1e-12] <- 0
  effects <- vapply(
    seq_len(ncol(moved)),
    function(j) {
      weights <- 1 / (about$errors[, j] + about$unit^2)
      stats::lm.wfit(centred, moved[, j], weights)$coefficients
    },
    double(length(own))
  )
  problem$model$regimes$optimum$effects <- replace(effects, is.na(effects), 0)
  problem
}

# A prediction's `regime`, that of the branch above each node; or NULL.
drawn_regimes <- function(model) {
  history <- model$regimes$optimum %||% model$regimes$rate
  if (!is.null(history)) list(regime = node_regimes(history))
}
