# The further columns of a table, which a model's mean may name.

# The curves with those columns as their `covariates`. `rows` holds the row of
# each point.
with_table_covariates <- function(curves, table, indices, rows) {
  plain <- function(cells) {
    is.atomic(cells) && !is.null(cells) && NCOL(cells) == 1L
  }
  indices <- Filter(function(index) plain(table$columns[[index]]), indices)
  indices <- indices[!duplicated(table$headers[indices])]
  if (length(indices) > 0L) {
    columns <- lapply(table$columns[indices], covariate_values, table)
    names(columns) <- table$headers[indices]
    curves$covariates <- list2DF(lapply(columns, `[`, rows))
  }
  curves
}

# A file holds only text, so a column of it is numbers if every known cell is
# one. A "?" makes text of a data frame's numbers too.
covariate_values <- function(cells, table) {
  if (!is.character(cells) || is.null(table$lines) && !"?" %in% cells) {
    return(if (is.matrix(cells)) c(cells) else cells)
  }
  cells[cells %in% c(table$format$na, "?")] <- NA
  numbers <- parse_numbers(cells, table$format)
  if (identical(is.na(numbers), is.na(cells))) numbers else cells
}

# A column that is named for a role, but was not given it, is not kept.
further_columns <- function(table, roles) {
  reserved <- names_role(table$headers, "se") |
    lower_case(table$headers) %in%
      c("taxon", "x", "y", "individual", "channel", "trials")
  named <- roles[names(roles) != "covariates"]
  setdiff(which(nzchar(table$headers) & !reserved), unlist(named))
}

# Names the columns that were not asked for, but look as if they matter.
report_unused <- function(table, roles, measured, curves) {
  unused <- setdiff(which(nzchar(table$headers)), unlist(roles))
  spreads <- unused[names_role(table$headers[unused], "sd")]
  if (length(spreads) > 0L && is.null(curves$se)) {
    inform(
      "unused",
      c(
        i = "Did not use {.val {table$headers[spreads]}}. A standard deviation
             needs the number of readings in each mean, as {.arg n}."
      )
    )
  }
  keys <- unlist(roles[c("taxon", "x", "individual", "channel")])
  counters <- "^(rep(licate)?|copy|point|landmark)s?$"
  unused <- unused[!grepl(counters, lower_case(table$headers[unused]))]
  if (length(unused) == 0L || is.null(roles[["taxon"]])) {
    return(invisible())
  }
  cell <- lapply(table$columns[keys], `[`, measured)
  cell <- data.table::frank(cell, ties.method = "dense")
  parting <- Filter(x = unused, function(index) {
    is_treatment(table$columns[[index]], measured, cell)
  })
  if (length(parting) > 0L) {
    inform(
      "unused",
      c(
        "!" = "Readings that differ in {.val {table$headers[parting]}} share a
               taxon and an x. They are pooled as repeats, unless the model's
               mean names that column.",
        i = "For a treatment, write {.code pgp_model(mean = ~treatment)}, and
             for a study {.code ~(1 | study)}. A column that tells individuals
             apart is named as {.arg individual}."
      )
    )
  }
}

# Whether a column has few values, which tell apart the readings of some `cell`.
is_treatment <- function(column, measured, cell) {
  if (!is.atomic(column) || !is.null(dim(column))) {
    return(FALSE)
  }
  code <- match(column, column)[measured]
  2L * length(unique(code)) <= length(code) &&
    any(code != code[match(cell, cell)])
}
