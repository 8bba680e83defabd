# The terms of a mean that have a bar, as lme4 writes them.

# The names by which a formula means the curves' own labels.
own_labels <- c("taxon", "species", "individual")

# The `fixed` terms' labels, those of the `slopes` that each taxon has, and
# `groups`. Each of those has the variables that it is `by`, and the formula
# `of` what its levels have.
split_bars <- function(formula) {
  labels <- labels(in_formula(stats::terms(formula), formula))
  barred <- is_barred(labels)
  bars <- do.call(
    c,
    lapply(labels[barred], function(label) {
      bar <- str2lang(label)
      of <- side_formula(bar[[2L]], formula)
      lapply(grouping_variables(bar[[3L]], formula), function(by) {
        list(by = by, of = of)
      })
    })
  )
  by <- vapply(bars, function(bar) paste(bar$by, collapse = ":"), "")
  terms_of <- function(names) {
    own <- lapply(bars[by %in% names], function(bar) stats::terms(bar$of))
    unique(as.character(unlist(lapply(own, attr, "term.labels"))))
  }
  if (length(terms_of("individual")) > 0L) {
    abort(
      "covariates",
      "An individual cannot have its own slope of
       {.field {terms_of('individual')}}. A taxon or a study can."
    )
  }
  list(
    fixed = labels[!barred],
    slopes = terms_of(c("taxon", "species")),
    groups = as.list(bars[!by %in% own_labels])
  )
}

is_barred <- function(labels) {
  vapply(lapply(labels, str2lang), rlang::is_call, NA, c("|", "||"))
}

# Every model has a curve for each taxon and for each individual.
is_idle_bar <- function(labels) {
  labels %in%
    paste("1 |", c(own_labels, "taxon/individual", "taxon:individual"))
}

side_formula <- function(side, formula) {
  stats::as.formula(call("~", side), environment(formula))
}

# As in lme4, site/plot stands for site and site:plot.
grouping_variables <- function(side, formula) {
  if (!all(called_names(side) %in% c(":", "/", "(")) || is.numeric(side)) {
    abort(
      "covariates",
      "A bar must be followed by a column's name, as in {.code (1 | study)},
       not by {.code {deparse1(side)}}."
    )
  }
  labels <- labels(stats::terms(side_formula(side, formula)))
  lapply(labels, function(label) all.vars(str2lang(label)))
}

has_bars <- function(formula) {
  any(c("|", "||") %in% all.names(formula)) &&
    length(split_bars(formula)$fixed) < length(labels(stats::terms(formula)))
}

# The variables that a mean's bars need for each reading.
barred_variables <- function(parts) {
  of_groups <- lapply(parts$groups, function(group) {
    c(group$by, all.vars(group$of))
  })
  unique(c(label_variables(parts$slopes), unlist(of_groups)))
}

label_variables <- function(labels) {
  as.character(unlist(lapply(lapply(labels, str2lang), all.vars)))
}

# Which of the terms with these `labels` use any of the `variables`.
uses_any <- function(labels, variables) {
  vapply(labels, function(term) any(label_variables(term) %in% variables), NA)
}

# The formula of some of the terms of another.
formula_of <- function(labels, formula, intercept = TRUE) {
  if (length(labels) == 0L) {
    return(side_formula(as.double(intercept), formula))
  }
  barred <- is_barred(labels)
  labels[barred] <- paste0("(", labels[barred], ")")
  stats::reformulate(labels, NULL, intercept, environment(formula))
}
