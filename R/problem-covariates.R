# Which of the mean's variables belong to taxa, and which to readings. They are
# looked up in `data`, and then among the curves' own `covariates`.

# A table's columns that the mean names are no part of its curves.
as_model_curves <- function(curves, model) {
  named <- setdiff(all.vars(model$mean), c(own_labels, "x", "y"))
  named <- intersect(named, if (is.data.frame(curves)) names(curves))
  if (length(named) > 0L) {
    as_curves(curves, covariates = named)
  } else {
    as_curves(curves)
  }
}

# The `curves` with every variable that varies within taxa or stands in a bar,
# the `data` with the others, and the names of those that are `varying`.
placed_covariates <- function(curves, model, data) {
  placed <- list(curves = curves, data = data, varying = character())
  variables <- setdiff(all.vars(model$mean), own_labels)
  if (length(variables) == 0L || is.null(c(data, curves[["covariates"]]))) {
    return(placed)
  }
  data <- if (!is.null(data)) as.data.frame(check_frame(data))
  taxon <- row_taxa(data, model$mean, curves)
  barred <- barred_variables(split_bars(model$mean))
  varies <- vapply(data[names(data) %in% variables], varies_within, NA, taxon)
  for (name in names(varies)[varies | names(varies) %in% barred]) {
    curves <- with_looked_up(curves, data, name, taxon, varies[[name]])
  }
  data[intersect(names(varies)[varies], names(curves$covariates))] <- NULL
  own <- curves$covariates[setdiff(
    intersect(variables, names(curves$covariates)),
    names(data)
  )]
  varying <- names(Filter(function(v) varies_within(v, curves$taxon), own))
  constant <- setdiff(names(own), varying)
  data <- with_taxon_columns(data, taxon, own[constant], curves)
  list(curves = curves, data = data, varying = as.character(varying))
}

# The `data` of the taxa, for a `verb` that takes no other terms.
taxon_data <- function(curves, model, data, verb) {
  placed <- placed_covariates(curves, model, data)
  if (length(placed$varying) > 0L || has_bars(model$mean)) {
    abort(
      "covariates",
      c(
        "{.code {verb}} takes only covariates that have one value for each
         taxon.",
        i = "Use {.fn pgp_fit} for treatments, sexes and studies."
      )
    )
  }
  placed$data
}

# The place among the curves' taxa of each row of `data`, or NA. Specimens that
# have names of their own need no taxon's.
row_taxa <- function(data, formula, curves) {
  if (is.null(data)) {
    return(NULL)
  }
  names <- covariate_names(data, formula) %||% rep(NA_character_, nrow(data))
  star <- star_tree(curves$taxa)
  found <- !is.na(names) & names_a_node(names, star)
  taxon <- rep(NA_integer_, nrow(data))
  if (any(found)) {
    taxon[found] <- covariate_nodes(names[found], star)
  } else if (!is.null(individual_column(data)) && !is.null(curves$individual)) {
    taxon <- curves$taxon[match(individual_column(data), curves$individual)]
  }
  replace(taxon, taxon > length(curves$taxa), NA)
}

individual_column <- function(data) {
  column <- find_column(names(data), "individual")
  if (!is.null(column)) as.character(data[[column]])
}

varies_within <- function(values, owner) {
  if (!is.atomic(values) || NCOL(values) > 1L) {
    return(FALSE)
  }
  known <- !is.na(owner) & !is_unknown(values)
  owner <- owner[known]
  values <- values[known]
  any(values != values[match(owner, owner)])
}

# A variable that `varies` within taxa is looked up by individual, where that
# gives it one value.
with_looked_up <- function(curves, data, name, taxon, varies) {
  values <- data[[name]]
  rows <- taxon
  points <- curves$taxon
  if (varies) {
    rows <- paste(taxon, individual_column(data))
    points <- paste(points, curves$individual)
    if (
      is.null(curves$individual) ||
        varies_within(values, replace(rows, is.na(taxon), NA))
    ) {
      return(curves)
    }
  }
  rows[is_unknown(values)] <- NA
  own <- curves[["covariates"]] %||% list2DF(nrow = length(points))
  own[[name]] <- values[match(points, rows)]
  curves$covariates <- own
  curves
}

# `data`, with `columns` of the readings that have one value for each taxon.
with_taxon_columns <- function(data, taxon, columns, curves) {
  if (length(columns) == 0L) {
    return(data)
  }
  if (is.null(data)) {
    data <- data.frame(taxon = curves$taxa)
    taxon <- seq_along(curves$taxa)
  }
  data[names(columns)] <- lapply(columns, function(values) {
    known <- which(!is_unknown(values))
    values[known[match(taxon, curves$taxon[known])]]
  })
  data
}

# As in a regression, whatever lacks a covariate of the mean is left out. If
# half of the taxa or of the readings do, the table is at fault, and
# new_problem() says so.
with_known_covariates <- function(curves, model, data, tree) {
  if (is.numeric(model$mean[[2L]])) {
    return(curves)
  }
  placed <- placed_covariates(curves, model, data)
  curves <- placed$curves
  formula <- taxon_formula(with_taxon_formula(model, placed$varying))
  if (!is.null(placed$data) && !is.numeric(formula[[2L]])) {
    phylo <- if (is.null(tree)) star_tree(curves$taxa) else check_tree(tree)
    found <- match_covariates(placed$data, formula, phylo)
    known <- found$node[stats::complete.cases(found$data)]
    measured <- has_points(curves)
    lacking <- measured & !match_taxa(curves$taxa, phylo) %in% known
    if (any(lacking) && 2L * sum(lacking) < sum(measured)) {
      inform(
        "covariates",
        c(
          "!" = "Left out {.val {curves$taxa[lacking]}}, for want of a
                 covariate."
        )
      )
      curves <- keep_points(curves, which(!lacking[curves$taxon]))
    }
  }
  needed <- c(placed$varying, barred_variables(split_bars(model$mean)))
  with_known_readings(curves, intersect(needed, names(curves[["covariates"]])))
}

with_known_readings <- function(curves, variables) {
  unknown <- lapply(curves$covariates[variables], is_unknown)
  lacking <- Reduce(`|`, unknown, FALSE)
  if (!any(lacking) || 2L * sum(lacking) >= length(lacking)) {
    return(curves)
  }
  inform(
    "covariates",
    c(
      "!" = "Left out {sum(lacking)} reading{?s} of
             {.val {curves$taxa[unique(curves$taxon[lacking])]}}, for want of
             {.field {names(Filter(any, unknown))}}."
    )
  )
  keep_points(curves, which(!lacking))
}
