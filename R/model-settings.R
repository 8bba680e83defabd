# Terms of the mean that vary within taxa. A setting is the values that some
# readings have of their variables. With any, `model$settings` holds:
#   taxa       the formula of the other terms, which `model$covariates` codes
#   reference  for each variable, its mean, or the share of each of its values
#   fixed      the coding of all the terms without a bar, with `map`, which
#              turns its rows into those of the engine: the taxa's design, and
#              then columns that are zero at the reference
#   slopes     the coding of the taxa's own slopes, with `centre` and `scale`
#   groups     for each of the groupings' columns: its `name`, the variables it
#              is `by`, its `keys`, and the `column` of a coding `of` it
#   basis      the variables and the design of as many taxa as that has columns
#   asked      rows for a query: see with_asked_settings()
# The engine's row for a setting is that of src/learn/settings.h.

has_settings <- function(model) {
  !is.null(model$settings)
}

# That of all the terms without a bar.
mean_coding <- function(model) {
  model$settings$fixed %||% model$covariates
}

taxon_formula <- function(model) {
  model$settings$taxa %||% model$mean
}

# The model with `settings$taxa`, if any of these `varying` variables are in its
# mean, or it has a bar.
with_taxon_formula <- function(model, varying) {
  formula <- model$mean
  if (length(varying) == 0L && !has_bars(formula)) {
    return(model)
  }
  fixed <- split_bars(formula)$fixed
  own <- uses_any(fixed, varying)
  constant <- attr(stats::terms(formula), "intercept") == 1L
  model$settings$taxa <- formula_of(fixed[!own], formula, constant || any(own))
  model
}

# Completes `model$settings`. `frame` has every variable for each reading, and
# `design` the rows of their taxa.
with_setting_coding <- function(model, frame, design, varying) {
  formula <- model$mean
  parts <- split_bars(formula)
  check_slopes(parts$slopes, varying)
  # Slopes vary about an effect that is estimated.
  lacking <- parts$slopes[!uses_any(parts$slopes, label_variables(parts$fixed))]
  whole <- replace(model, "settings", list(NULL))
  whole$mean <- formula_of(
    c(parts$fixed, lacking),
    formula,
    attr(stats::terms(formula), "intercept") == 1L
  )
  settings <- model$settings
  settings$fixed <- new_coding(
    mean_formula(whole),
    frame,
    frame$taxon,
    "reading"
  )
  settings$slopes <- column_coding(formula_of(parts$slopes, formula), frame)
  settings$groups <- do.call(c, lapply(parts$groups, group_columns, frame))
  check_levels(settings$groups)
  codings <- lapply(settings$groups, `[[`, "of")
  codings <- c(settings[c("slopes", "fixed")], codings)
  coded <- lapply(codings, `[[`, "variables")
  coded$fixed <- intersect(coded$fixed, varying)
  settings$reference <- reference_values(
    frame[unique(unlist(coded))],
    unlist(lapply(codings, function(coding) names(coding$levels)))
  )
  model$settings <- with_fixed_map(settings, frame, design, varying)
  model
}

check_slopes <- function(slopes, varying) {
  fixed <- slopes[!uses_any(slopes, varying)]
  if (length(fixed) > 0L) {
    abort(
      "covariates",
      c(
        "No taxon was measured at more than one value of {.field {fixed}}, so
         none shows a response of its own.",
        i = "Write it without the bar."
      )
    )
  }
}

# A coding whose columns, but the constant, are centred and scaled.
column_coding <- function(formula, frame) {
  coding <- new_coding(formula, frame, frame$taxon, "reading")
  varies <- coding$assign > 0L
  coding$centre <- colMeans(coding$design) * varies
  centred <- sweep(coding$design, 2L, coding$centre)
  coding$scale <- sqrt(colMeans(centred^2))
  coding$design <- NULL
  coding
}

coded_columns <- function(coding, frame) {
  rows <- coded_frame(coding, frame)
  sweep(sweep(rows, 2L, coding$centre), 2L, coding$scale, "/")
}

group_columns <- function(group, frame) {
  check_complete(frame[group$by], frame$taxon)
  of <- column_coding(group$of, frame)
  by <- paste(group$by, collapse = ":")
  keys <- sort(unique(group_keys(group$by, frame)), method = "radix")
  lapply(seq_along(of$scale), function(column) {
    name <- names(of$scale)[[column]]
    name <- if (of$assign[[column]] == 0L) by else paste(name, "|", by)
    list(name = name, by = group$by, keys = keys, of = of, column = column)
  })
}

group_keys <- function(by, frame) {
  do.call(paste, c(unname(frame[by]), sep = ":"))
}

# Over all the groupings. Their solution costs the cube of this.
most_levels <- 2000L

level_counts <- function(groups) {
  vapply(groups, function(group) length(group$keys), 0L)
}

check_levels <- function(groups) {
  counts <- level_counts(groups)
  names <- vapply(groups, `[[`, "", "name") # nolint: object_usage_linter.
  if (any(counts < 2L)) {
    abort(
      "covariates",
      "{.field {names[counts < 2]}} is the same for every reading. Drop it from
       the mean."
    )
  }
  if (sum(counts) > most_levels) {
    abort(
      "size",
      c(
        "{.field {names}} {?has/have} {sum(counts)} levels, and the limit is
         {most_levels}.",
        i = "If each level is one curve, name it as {.arg individual} in
             {.fn as_curves}."
      )
    )
  }
}

# `factors` are the terms that have levels, such as factor(code).
reference_values <- function(frame, factors) {
  Map(frame, names(frame), f = function(values, name) {
    if (is.numeric(values) && !name %in% label_variables(factors)) {
      return(list(values = mean(values), shares = 1))
    }
    distinct <- unique(values)
    list(
      values = distinct,
      shares = tabulate(match(values, distinct)) / length(values)
    )
  })
}

with_fixed_map <- function(settings, frame, design, varying) {
  whole <- settings$fixed$design
  settings$fixed$design <- whole[0L, , drop = FALSE]
  taxa <- seq_len(ncol(design))
  first <- qr(t(design))$pivot[taxa]
  own <- setdiff(settings$fixed$variables, varying)
  settings$basis <- list(
    data = frame[first, own, drop = FALSE],
    design = design[first, , drop = FALSE]
  )
  factored <- qr(cbind(design, whole))
  if (factored$rank > ncol(whole) || !any(constant_columns(whole))) {
    abort(
      "covariates",
      "A mean with terms that vary within taxa needs an intercept."
    )
  }
  added <- factored$pivot[seq_len(ncol(whole))][-taxa] - ncol(design)
  settings$fixed$whole <- constant_columns(whole)
  check_margins(settings, frame, design, whole)
  usual <- fixed_rows(settings, design, frame[0L])
  extra <- (whole - usual)[, added, drop = FALSE]
  extra <- sqrt(nrow(extra)) * qr.Q(qr(extra))
  settings$fixed$map <- qr.solve(whole, cbind(design, extra))
  rownames(settings$fixed$map) <- colnames(whole)
  settings
}

check_margins <- function(settings, frame, design, whole) {
  apart <- abs(fixed_rows(settings, design, frame) - whole)
  off <- colSums(apart) > 1e-6 * colSums(abs(whole))
  terms <- labels(settings$fixed$terms)[unique(settings$fixed$assign[off])]
  if (length(terms) > 0L) {
    abort(
      "covariates",
      c(
        "{.code {terms}} needs the taxa's own part of it in the mean too.",
        i = "Write {.code sex * diet} for {.code sex + sex:diet}."
      )
    )
  }
}

slope_names <- function(settings) {
  names(settings$slopes$scale)[-1L]
}

group_names <- function(settings) {
  vapply(settings$groups, `[[`, "", "name")
}

# The places in such a row of its `covariates`, `slopes`, `levels` and
# `weights`.
setting_places <- function(settings) {
  counts <- c(
    covariates = ncol(settings$fixed$map) - ncol(settings$basis$design),
    slopes = length(slope_names(settings)),
    levels = length(settings$groups),
    weights = length(settings$groups)
  )
  split(seq_len(sum(counts)), factor(rep(names(counts), counts), names(counts)))
}

# The variables that a query may give for them.
setting_variables <- function(settings) {
  by <- unlist(lapply(settings$groups, `[[`, "by"))
  setdiff(c(names(settings$reference), by), own_labels)
}

# The terms of a mean that stay when the taxa's own covariates go.
within_formula <- function(model) {
  terms <- labels(stats::terms(model$mean))
  of_taxa <- c(all.vars(taxon_formula(model)), all.vars(model$optimum))
  formula_of(terms[!uses_any(terms, of_taxa)], model$mean)
}
