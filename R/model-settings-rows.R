# The rows of a model's settings: see model-settings.R.

# The coding of all the fixed terms, for taxa with these rows of the `design` in
# the `given` settings. It is linear in those rows, so it also serves ancestors,
# whose covariates are only estimated.
fixed_rows <- function(settings, design, given) {
  basis <- settings$basis
  weights <- design %*% solve(basis$design)
  parts <- lapply(seq_len(ncol(weights)), function(k) {
    weights[, k] *
      averaged_rows(settings$reference, given, function(frame) {
        frame[names(basis$data)] <- basis$data[
          rep(k, nrow(frame)),
          ,
          drop = FALSE
        ]
        coded_frame(settings$fixed, frame)
      })
  })
  Reduce(`+`, parts)
}

# `code(frame)` for each of the `given` rows, averaged over the reference's
# values of whatever they lack.
averaged_rows <- function(reference, given, code) {
  given <- given[intersect(names(given), names(reference))]
  # Most rows are alike.
  same <- if (length(given) > 0L) number_rows(given) else rep(1L, nrow(given))
  frame <- given[match(seq_len(max(same)), same), , drop = FALSE]
  row <- seq_len(nrow(frame))
  share <- rep(1, nrow(frame))
  for (name in names(reference)) {
    usual <- reference[[name]]
    values <- checked_setting(frame[[name]], usual$values, name) %||%
      rep(NA, length(row))
    copies <- rep(
      seq_along(row),
      ifelse(is.na(values), length(usual$shares), 1L)
    )
    lacking <- is.na(values)[copies]
    frame <- list2DF(lapply(frame, `[`, copies), length(copies))
    filled <- rep_len(usual$values, length(copies))
    filled[lacking] <- usual$values
    filled[!lacking] <- values[copies][!lacking]
    frame[[name]] <- filled
    row <- row[copies]
    share <- share[copies]
    share[lacking] <- share[lacking] * usual$shares
  }
  rowsum(share * code(frame), row)[same, , drop = FALSE]
}

# The `values` of a variable in the form of the fit's `own`.
checked_setting <- function(values, own, name) {
  if (all(is_unknown(values))) {
    return(NULL)
  }
  if (length(own) == 1L && is.numeric(values)) {
    return(c(values))
  }
  found <- own[match(values, own)]
  odd <- !is_unknown(values) & is.na(found)
  if (any(odd)) {
    abort(
      "covariates",
      c(
        "{.field {name}} is {.val {as.vector(values[odd][1])}}, and the fit has
         no effect for that value.",
        i = if (length(own) > 1L) {
          "The readings have {.val {as.vector(own)}}."
        } else {
          "It must be a number."
        }
      )
    )
  }
  found
}

# Numbers the distinct rows of a data frame, in their sorted order.
number_rows <- function(frame) {
  data.table::frank(as.list(frame), ties.method = "dense")
}

# The engine's rows for taxa with these rows of the `design`, in the `given`
# settings. A level that is not given, or was never measured, is 0.
setting_rows <- function(settings, design, given) {
  fixed <- fixed_rows(settings, design, given) %*% settings$fixed$map
  columns <- function(coding) {
    averaged_rows(
      settings$reference[coding$variables],
      given,
      function(frame) {
        coded_columns(coding, frame)
      }
    )
  }
  levels <- lapply(settings$groups, function(group) {
    if (!all(group$by %in% names(given))) {
      return(double(nrow(design)))
    }
    match(group_keys(group$by, given), group$keys, nomatch = 0L)
  })
  weights <- lapply(settings$groups, function(group) {
    columns(group$of)[, group$column]
  })
  unname(cbind(
    fixed[, -seq_len(ncol(design)), drop = FALSE],
    columns(settings$slopes)[, -1L, drop = FALSE],
    do.call(cbind, c(levels, weights))
  ))
}
