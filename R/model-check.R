# Users may edit a model, as in `model$mean <- ~diet`, so it is made again.
check_model <- function(model) {
  check_class(model, "pgp_model", "pgp_model() or kerr_model()")
  new_model(unclass(model))
}

shape_names <- c("increasing", "decreasing", "peaked")

model_parts <- c(
  "kernel",
  "process",
  "values",
  "amplitude",
  "mean",
  "mean_basis",
  "channels",
  "family",
  "rate",
  "optimum",
  "ratios",
  "robust"
)

# A fit's `covariates`, `regimes` and `settings` are made anew by the next fit.
new_model <- function(parts) {
  optional <- c("shape", "running", "covariates", "regimes", "settings")
  unknown <- setdiff(names(parts), c(model_parts, optional))
  if (!is.list(parts) || length(unknown) > 0L) {
    abort_edited_model(unknown)
  }
  model <- stats::setNames(parts[model_parts], model_parts)
  check_part(model$kernel, "kernel", "a kernel such as kernel_matern()")
  check_part(model$process, "process", "a process such as process_ou()")
  check_values(model)
  model["amplitude"] <- list(check_amplitude(model$amplitude))
  model$mean <- check_mean(model$mean)
  model$mean_basis <- check_choice(
    model$mean_basis,
    c("auto", "pointwise", "spline"),
    "mean_basis"
  )
  check_channels(model$channels)
  check_family(model$family)
  model <- with_checked_regimes(model)
  check_robust(model)
  if (!is.null(parts[["shape"]])) {
    model$shape <- check_choice(parts[["shape"]], shape_names, "shape")
  }
  if (!is.null(parts[["running"]])) {
    model$running <- check_flag(parts[["running"]], "running")
  }
  class(model) <- "pgp_model"
  model
}

check_part <- function(part, name, maker) {
  check_class(part, paste0("pgp_", name), maker, name)
  if (!is.list(part) || !rlang::is_string(part[["family"]])) {
    abort_edited_model(name)
  }
}

check_values <- function(model) {
  parts <- list(model$kernel$values, model$process$values, model$values)
  own <- c(
    if (model$process$family != "none") "specific",
    if ("within" %in% names(model$values)) "within",
    "noise"
  )
  if (
    !all(vapply(parts, rlang::is_bare_double, NA)) ||
      length(model$values) != length(own) ||
      !all(own %in% names(model$values))
  ) {
    abort_edited_model("values")
  }
  values <- model_values(model)
  scales <- names(which(is_logged(parameter_table())))
  for (name in names(values)[!is.na(values) | is.nan(values)]) {
    value <- values[[name]]
    if (name %in% scales) {
      check_positive(value, name)
    } else if (check_non_negative(value, name) > 1e60) {
      abort_argument(name, "at most 1e60", value)
    }
  }
}

# An estimated amplitude is a list of its `value` at each `x`.
check_amplitude <- function(amplitude) {
  estimated <- is.list(amplitude) && all(c("x", "value") %in% names(amplitude))
  if (is.null(amplitude) || estimated) {
    return(amplitude)
  }
  if (is.function(amplitude)) {
    return(self_contained(amplitude))
  }
  as.double(check_positive(amplitude))
}

abort_edited_model <- function(parts) {
  abort(
    "damaged",
    c(
      "This model has been edited, and cannot be read.",
      x = if (length(parts) > 0L) "Changed: {.field {parts}}.",
      i = "Give each setting to {.fn pgp_model}."
    )
  )
}

check_robust <- function(model) {
  robust <- model$robust
  if (!is.null(robust) && check_flag(robust) && !is.null(model$amplitude)) {
    abort(
      "model",
      c(
        "Only the default model finds outliers, but {.arg amplitude} is given.",
        i = "Leave {.arg amplitude} or {.arg robust} {.code NULL}."
      )
    )
  }
}
