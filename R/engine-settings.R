# Terms that vary within taxa, as src/bind_settings.cpp reads them.

settings_data <- function(problem) {
  coding <- problem$model$settings
  if (is.null(coding)) {
    return(NULL)
  }
  own <- problem$settings
  list(
    of_point = as.integer(own$of_point),
    y = problem$curves$y,
    individual = as.integer(own$individual),
    rows = own$rows,
    slopes = length(slope_names(coding)),
    levels = level_counts(coding$groups),
    shown_at = own$shown$x,
    shown = own$shown$shapes,
    least = own$shown$least,
    odds = own$shown$odds,
    point = as.double(own$point)
  )
}

# The `point` of the terms' sizes with its `doubts`, the `loglik` there, and
# what is `removed` from each reading. The sizes are estimated unless they are
# `held`.
engine_fit_settings <- function(problem, held) {
  local_ticker("Fitting the terms within taxa")
  sized <- cpp_fit_settings(
    learning_structure(problem),
    engine_data(problem),
    learns_on_tree(problem),
    held
  )
  sized %||%
    abort(
      "singular",
      c(
        "The readings do not determine the effects that vary within taxa.",
        i = "Leave {.arg mean_basis} at {.val auto}."
      )
    )
}

# The rows of a query at these `nodes`, which may carry their own. Only a new
# reading has a part from a level that was not measured.
query_settings <- function(model, nodes, type) {
  coding <- model$settings
  if (is.null(coding)) {
    return(diag(0))
  }
  places <- setting_places(coding)
  rows <- attr(nodes, "settings") %||% coding$asked[nodes, , drop = FALSE]
  if (is.null(rows)) {
    rows <- matrix(0, length(nodes), sum(lengths(places)))
    constant <- vapply(
      coding$groups,
      function(group) {
        group$of$assign[[group$column]] == 0L
      },
      NA
    )
    rows[, places$weights[constant]] <- 1
  }
  if (type != "observation") {
    rows[, places$weights] <- rows[, places$weights] *
      (rows[, places$levels] > 0)
  }
  rows
}
