# Tables of covariates, and the nodes that their rows belong to.

# The variables of `formula` as `data`, and the `node` of each row. A table may
# cover more taxa than the tree does.
match_covariates <- function(data, formula, phylo) {
  if (is.null(data)) {
    abort(
      "covariates",
      c(
        "The mean {.code {deparse1(formula)}} needs {.arg data}.",
        i = "Give {.fn pgp_fit} a data frame with a row for each taxon."
      )
    )
  }
  data <- as.data.frame(check_frame(data))
  names <- covariate_names(data, formula)
  if (is.null(names)) {
    abort(
      "covariates",
      c(
        "{.arg data} does not say which taxon each row belongs to.",
        i = "Give it row names, or a column called {.field taxon}. Rows are
             never matched to tips by position."
      )
    )
  }
  variables <- all.vars(formula)
  absent <- setdiff(variables, c(names(data), formula_constants(formula)))
  if (length(absent) > 0L || !any(variables %in% names(data))) {
    abort(
      "covariates",
      c(
        "{.arg data} has no column {.field {setdiff(variables, names(data))}}.",
        i = "Its columns are {.field {names(data)}}. From outside it, a formula
             takes only functions and single values."
      )
    )
  }
  used <- names_a_node(names, phylo)
  rows_by_node(
    data[used, intersect(variables, names(data)), drop = FALSE],
    covariate_nodes(names[used], phylo),
    phylo
  )
}

# The names in a formula that need no column. C() reads some itself, as in
# C(diet, sum).
formula_constants <- function(formula) {
  codings <- c("sum", "treatment", "helmert", "poly", "SAS")
  c(names(environment(formula)), if ("C" %in% called_names(formula)) codings)
}

# The name of each row, or NULL if the table has none.
covariate_names <- function(data, formula) {
  key <- which(lower_case(names(data)) %in% c("taxon", "species"))
  if (length(key) > 0L) {
    return(as.character(data[[key[[1L]]]]))
  }
  if (is.character(attr(data, "row.names"))) {
    return(rownames(data))
  }
  if (
    length(data) > 0L &&
      is_text(data[[1L]]) &&
      !names(data)[[1L]] %in% all.vars(formula)
  ) {
    as.character(data[[1L]])
  }
}

names_a_node <- function(names, phylo) {
  labels <- node_names(phylo)
  found <- names %in% labels | !is.na(numbered_node(names, length(labels)))
  if (!all(found)) {
    free <- setdiff(labels, names)
    found[!found] <- name_key(names[!found]) %in% name_key(free)
  }
  found
}

covariate_nodes <- function(names, phylo) {
  distinct <- unique(names)
  match_taxa(distinct, phylo)[match(names, distinct)]
}

# A node may have several rows if they agree, as in a long table of curves.
rows_by_node <- function(data, node, phylo) {
  first <- match(node, node)
  for (name in names(data)) {
    check_covariate(data[[name]], name)
    if (is_text(data[[name]])) {
      data[[name]][is_unknown(data[[name]])] <- NA
    }
    values <- as.matrix(data[[name]])
    repeated <- values[first, , drop = FALSE]
    differs <- is.na(values) != is.na(repeated) | values != repeated
    clash <- unique(node[rowSums(differs, na.rm = TRUE) > 0L])
    if (length(clash) > 0L) {
      abort(
        "covariates",
        c(
          "{.field {name}} has several values for
           {.val {node_names(phylo)[clash]}}.",
          i = "A covariate of individuals needs a column {.field individual} in
               both {.arg data} and the curves. One of single readings is a
               column of the curves' own table. To predict those, use
               {.fn augment}."
        )
      )
    }
  }
  kept <- !duplicated(node)
  data <- data[kept, , drop = FALSE]
  rownames(data) <- NULL
  list(data = data, node = node[kept])
}

# Each text is a level as it stands. This names those of the `variables` that
# were probably not meant as one.
warn_odd_states <- function(data, variables) {
  for (name in intersect(variables, if (is.data.frame(data)) names(data))) {
    if (!is_text(data[[name]])) {
      next
    }
    states <- setdiff(as.character(data[[name]]), c("", "?", NA))
    plain <- trimws(lower_case(states))
    number <- !is.na(suppressWarnings(as.double(plain)))
    faults <- list(
      "differ only in case or spaces" = plain %in% plain[duplicated(plain)],
      "may stand for several states" = grepl("&", plain, fixed = TRUE),
      "is text among numbers, so every number is a level too" = !number &
        sum(number) > 2L * sum(!number)
    )
    for (fault in names(Filter(any, faults))) {
      warn(
        "covariates",
        c(
          "In {.field {name}}, {.val {states[faults[[fault]]]}} {fault}.",
          i = "Each is taken as a level of its own. Correct the table, or write
               {.val ?} or {.code NA} where a regime is unknown."
        )
      )
    }
  }
}

check_covariate <- function(values, name) {
  if (!typeof(values) %in% c("logical", "integer", "double", "character")) {
    abort(
      "covariates",
      "{.field {name}} must hold numbers, text or logical values, not be
       {.obj_type_friendly {unclass(values)}}."
    )
  }
}

newdata_variables <- function(model) {
  union(names(model$covariates$data), setting_variables(model$settings))
}

newdata_names <- function(newdata, model) {
  covariate_names(newdata, call("+", model$mean, model$optimum))
}

# The same for the `newdata` of a prediction at `nodes`. Rows without names go
# with those nodes in order.
match_newdata <- function(newdata, model, nodes, phylo) {
  if (!has_covariates(model) && !has_settings(model)) {
    abort("argument", "{.arg newdata} is given, but the mean has no covariate.")
  }
  newdata <- as.data.frame(check_frame(newdata))
  names <- newdata_names(newdata, model)
  variables <- newdata_variables(model)
  if (!any(variables %in% names(newdata))) {
    abort(
      "covariates",
      "{.arg newdata} has none of the columns {.field {variables}}."
    )
  }
  if (!is.null(names)) {
    nodes <- covariate_nodes(names, phylo)
  } else if (nrow(newdata) %in% c(1L, length(nodes))) {
    newdata <- newdata[
      rep_len(seq_len(nrow(newdata)), length(nodes)),
      ,
      drop = FALSE
    ]
  } else {
    abort(
      "covariates",
      "{.arg newdata} must have one row, a row for each of the {length(nodes)}
       node{?s}, or a column {.field taxon}, but it has {nrow(newdata)} row{?s}
       without names."
    )
  }
  rows_by_node(newdata[intersect(variables, names(newdata))], nodes, phylo)
}

# A blank cell or a "?" is a missing value, not a level.
is_unknown <- function(values) {
  is.na(values) | if (is_text(values)) values %in% c("", "?") else FALSE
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
    if (!is.null(levels)) {
      frame[[name]] <- factor(values, levels)
    }
    coded <- as.matrix(frame[[name]])
    lost <- is.na(coded) & !is.na(values) | is.infinite(coded) | is.nan(coded)
    row <- which(rowSums(lost) > 0L & covariates$node %in% wanted)[1L]
    if (!is.na(row)) {
      abort(
        "covariates",
        c(
          "{.field {name}} is {.val {as.vector(values[row])}} for
           {.val {node_names(phylo)[covariates$node[row]]}}, and the fit has no
           effect for that value.",
          i = if (!is.null(levels)) {
            "The taxa with curves have {.val {levels}}."
          },
          i = "Give another in {.arg newdata}, or leave it out of {.arg nodes}."
        )
      )
    }
  }
  design <- stats::model.matrix(
    terms,
    frame,
    contrasts.arg = covariates$contrasts
  )
  replace(design, !is.finite(design), NA)
}
