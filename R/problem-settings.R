# A problem whose mean has terms that vary within taxa has `settings`:
#   of_point    the setting of each point. No setting spans two individuals.
#   first       a point of each setting
#   individual  of each setting
#   rows        of each setting, as setting_rows() gives them
#
# Once it is fitted, they also have the shapes that the terms have `shown`,
# and what they add to each reading, as `removed`. src/learn/setting_sizes.h
# describes their `point`, `doubts`, `least` and `squares`. Predictions use the
# readings and the terms. All else reads problem_points(), without the terms.

# The model with its covariates and regimes on the tree, and its settings coded.
# `node` holds the node of each of the curves' taxa.
with_terms <- function(model, placed, phylo, node) {
  curves <- placed$curves
  model <- with_taxon_formula(model, placed$varying)
  data <- placed$data
  check_mean_columns(model, data, curves)
  if (has_settings(model) && !has_covariates(model) && !has_regimes(model)) {
    data <- NULL
  }
  model <- with_regimes(model, data, phylo, node[has_points(curves)])
  if (!has_settings(model)) {
    return(model)
  }
  warn_odd_states(curves[["covariates"]], all.vars(model$mean))
  nodes <- node[curves$taxon]
  frame <- reading_frame(curves, model, nodes)
  with_setting_coding(
    model,
    frame,
    plain_design(model, nodes, phylo),
    placed$varying
  )
}

# match_covariates() words the error where only `data` could have the column.
check_mean_columns <- function(model, data, curves) {
  if (is.numeric(model$mean[[2L]])) {
    return(invisible())
  }
  own <- names(curves[["covariates"]])
  absent <- setdiff(
    all.vars(model$mean),
    c(own_labels, own, names(data), formula_constants(model$mean))
  )
  if ("x" %in% absent) {
    abort(
      "covariates",
      c(
        "The mean cannot name {.field x}, since each of its terms is already a
         curve along x.",
        i = "Write {.code ~sex} for {.code ~sex * x}."
      )
    )
  }
  if (length(absent) > 0L && (has_settings(model) || length(own) > 0L)) {
    abort_no_covariate(absent, curves)
  }
}

abort_no_covariate <- function(absent, curves) {
  abort(
    "covariates",
    c(
      "Neither {.arg data} nor the curves have a column {.field {absent}}.",
      i = if (length(curves[["covariates"]]) > 0L) {
        "The curves have {.field {names(curves$covariates)}}."
      }
    )
  )
}

# The mean's variables and the curves' labels for each reading, at these
# `nodes`.
reading_frame <- function(curves, model, nodes) {
  own <- curves[["covariates"]]
  own <- lapply(
    own[intersect(all.vars(model$mean), names(own))],
    function(values) {
      replace(values, is_unknown(values), NA)
    }
  )
  frame <- list2DF(own, length(nodes))
  of_taxa <- model$covariates$data
  frame[names(of_taxa)] <- of_taxa[
    match(nodes, model$covariates$node),
    ,
    drop = FALSE
  ]
  frame$taxon <- frame$species <- curves$taxa[curves$taxon]
  frame$individual <- curves$individual
  frame
}

# The same for each setting.
setting_frame <- function(problem) {
  curves <- keep_points(problem$curves, problem$settings$first)
  reading_frame(curves, problem$model, problem$node[curves$taxon])
}

# The taxon of each setting, numbered among those that were measured.
setting_taxa <- function(problem) {
  problem_points(problem)$taxon[problem$settings$first]
}

# Each setting's row of all the fixed terms, or its taxon's `usual` one.
setting_design <- function(problem, usual = FALSE) {
  nodes <- problem$node[problem$curves$taxon[problem$settings$first]]
  fixed_rows(
    problem$model$settings,
    plain_design(problem$model, nodes, problem$phylo),
    setting_frame(problem)[!usual]
  )
}

# The design at some nodes, with any regimes as they are there.
plain_design <- function(model, nodes, phylo) {
  if (is.null(model$optimum)) {
    return(mean_design(model, nodes))
  }
  rows <- coded_rows(model$covariates, nodes, phylo)
  rows[match(nodes, model$covariates$node), , drop = FALSE]
}

# Completes with_curves(). The sizes stay, for curves that are `renewed`.
with_settings <- function(problem, renewed) {
  model <- problem$model
  if (!has_settings(model) || !renewed) {
    return(problem)
  }
  if (!is.null(model$amplitude) || needs_dense(model)) {
    abort(
      "covariates",
      c(
        "Terms that vary within taxa need the learned covariance.",
        i = "Leave {.arg covariance} and {.arg amplitude} at their defaults,
             and use a kernel and a process that can be pruned."
      )
    )
  }
  curves <- problem$curves
  frame <- reading_frame(curves, model, problem$node[curves$taxon])
  variables <- setting_variables(model$settings)
  if (!all(variables %in% names(frame))) {
    abort_no_covariate(setdiff(variables, names(frame)), curves)
  }
  check_complete(frame[variables], frame$taxon)
  individual <- point_individuals(curves)
  of_point <- number_rows(c(list(curves$taxon, individual), frame[variables]))
  first <- match(seq_len(max(of_point)), of_point)
  design <- plain_design(
    model,
    problem$node[curves$taxon[first]],
    problem$phylo
  )
  kept <- problem$settings[names(problem$settings) %in% c("shown", size_parts)]
  problem$settings <- list(
    of_point = of_point,
    first = first,
    individual = if (is.null(curves$individual)) {
      seq_along(first)
    } else {
      individual[first]
    },
    rows = setting_rows(model$settings, design, frame[first, , drop = FALSE])
  )
  problem$settings[names(kept)] <- kept
  problem
}

# Where individuals are not named, the curve of each setting is one.
individual_curves <- function(problem) {
  curves <- problem$curves
  if (is.null(curves$individual) && length(problem$x) > 1L) {
    curves$individual <- problem$settings$of_point
  }
  curves
}

# The terms' sizes and the covariances along x are improved in turn, until what
# the terms leave has settled. `start` is as for engine_learn().
with_learning <- function(problem, method, start = double()) {
  if (has_settings(problem$model) && is.null(problem$settings$removed)) {
    problem$settings[c("removed", "shown")] <- rough_terms(problem)
  }
  problem <- with_learned(problem, engine_learn(problem, method, start))
  left <- function(learned) {
    errors <- sum(learned$within2, learned$noise2)
    c(errors, sqrt(errors + learned$heritable + learned$specific2))
  }
  for (round in seq_len(if (has_settings(problem$model)) 6L else 0L)) {
    before <- problem$learned
    problem <- with_sized_settings(problem, held = FALSE)
    problem <- with_learned(
      problem,
      engine_learn(problem, method, before$point)
    )
    if (max(abs(log(left(problem$learned) / left(before)))) < 0.05) break
  }
  problem
}

size_parts <- c("point", "doubts", "least", "squares")

# Where each term with a bar is in the sizes' `point`: a column of its `kinds`
# of variance, and its heritable `share`. See src/learn/setting_sizes.h.
size_places <- function(point) {
  blocks <- matrix(seq_along(point)[-1:-4], 5L)
  list(kinds = blocks[-5L, , drop = FALSE], share = blocks[5L, ])
}

with_sized_settings <- function(problem, held) {
  if (has_settings(problem$model)) {
    sized <- engine_fit_settings(problem, held)
    kept <- c("removed", if (!held) size_parts)
    problem$settings[kept] <- sized[kept]
  }
  problem
}

# The problem in which the settings have only these `columns` for covariates.
# They are coded as with_fixed_map() codes them, so the terms' sizes still hold.
with_covariate_columns <- function(problem, columns) {
  own <- problem$settings
  root <- sqrt(proportions(tabulate(own$of_point)))
  columns <- column_basis(unit_columns(root * columns)) / root
  places <- setting_places(problem$model$settings)
  barred <- own$rows[, unlist(places[-1L]), drop = FALSE]
  problem$settings$rows <- cbind(columns, barred)
  problem$model$settings$fixed$map <-
    matrix(0, 0L, ncol(problem$design) + ncol(columns))
  problem
}

removed_terms <- function(problem) {
  problem$settings$removed %||% 0
}

# The curves without the terms.
adjusted_curves <- function(problem) {
  curves <- problem$curves
  if (!is.null(problem$settings$removed)) {
    curves$y <- curves$y - problem$settings$removed
  }
  curves
}

# The problem in which `nodes` are asked about in the settings that are `given`,
# as match_newdata() has them. The others are at the reference.
with_asked_settings <- function(problem, nodes, given) {
  settings <- problem$model$settings
  if (!any(names(given$data) %in% setting_variables(settings))) {
    return(problem)
  }
  frame <- given$data[match(nodes, given$node), , drop = FALSE]
  places <- match(seq_len(node_count(problem$phylo)), nodes)
  problem$model$settings$asked <-
    node_settings(problem, nodes, frame)[places, , drop = FALSE]
  problem
}

# The engine's rows for some `nodes`, each with its row of a `frame`.
node_settings <- function(problem, nodes, frame) {
  frame$taxon <- frame$species <- node_names(problem$phylo)[nodes]
  setting_rows(problem$model$settings, mean_design(problem$model, nodes), frame)
}
