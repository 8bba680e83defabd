# `bands` has a row for each distinct node of the request.
new_prediction <- function(bands, request, level, band, class = NULL) {
  if (!is.null(request$rows)) {
    bands <- lapply(bands, function(values) {
      values[request$rows, , drop = FALSE]
    })
  }
  problem <- request$problem
  discounted <- problem$slips$point
  structure(
    c(
      bands,
      result_columns(problem, request$x),
      list(
        node = request$nodes,
        label = node_labels(problem$phylo)[request$nodes],
        period = problem$model$kernel$period,
        level = level,
        type = request$type,
        band = band,
        tree = problem$tree,
        curves = request$curves,
        curve_node = problem$node
      ),
      if (length(discounted) > 0L) list(discounted = discounted),
      if (has_settings(problem$model)) {
        list(held = setdiff(all.vars(within_formula(problem$model)), "taxon"))
      },
      drawn_regimes(problem$model)
    ),
    class = c(class, "pgp_prediction")
  )
}

#' Turn a prediction into a data frame
#'
#' Lays out the means and bands in long form, for your own plots and tables.
#'
#' @param x A `pgp_prediction`.
#' @param row.names,optional,... Unused.
#' @return A data frame with a row for each node and position, and the columns
#'   `node`, `label`, `x`, `mean`, `sd`, `lower` and `upper`. The result of
#'   [pgp_loo()] also has `observed`, and curves with channels have `channel`.
#' @examples
#' tree <- ape::rcoal(5)
#' model <- pgp_model(kernel_matern(1, 0.5), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, model), tree, model)
#' head(as.data.frame(pgp_ancestors(fit)))
#' @export
as.data.frame.pgp_prediction <- function(
  x,
  row.names = NULL, # nolint: object_name_linter.
  optional = FALSE,
  ...
) {
  table <- long_bands(x, x[c("node", "label")])
  if (anyNA(x$x)) `rownames<-`(table[!is.na(table$x), ], NULL) else table
}

band_parts <- c("mean", "sd", "lower", "upper")

with_row_names <- function(result, names) {
  result[band_parts] <- lapply(result[band_parts], `rownames<-`, names)
  result
}

# A result's matrices in long form, after the columns in the list `rows`.
long_bands <- function(result, rows) {
  matrices <- intersect(c(band_parts, "observed"), names(result))
  count <- nrow(result$mean)
  list2DF(c(
    lapply(rows, rep, each = ncol(result$mean)),
    list(x = row_positions(result$x, seq_len(count))),
    lapply(result[intersect("channel", names(result))], rep, count),
    lapply(result[matrices], function(values) c(t(values)))
  ))
}

# The x of one of `rows` after another. A matrix gives each row its own.
row_positions <- function(x, rows) {
  if (is.matrix(x)) c(t(x[rows, , drop = FALSE])) else rep(x, length(rows))
}

#' @export
print.pgp_prediction <- function(x, ...) {
  writeLines(sprintf(
    "Predicted curves for %s at %s, with %s%% %s bands (type \"%s\").",
    count_of(length(x$node), "node"),
    count_positions(x),
    format(100 * x$level),
    x$band,
    x$type
  ))
  writeLines(sprintf("They are on the %s.", scale_label(x)))
  writeLines(describe_slopes(x))
  aside <- unique(x$curves$taxa[x$curves$taxon[x[["discounted"]]]])
  if (length(aside) > 0L) {
    writeLines(paste0("They leave out gross errors in ", some_of(aside), "."))
  }
  shown <- c(6L, 5L)
  writeLines(if (any(dim(x$mean) > shown)) "The first means:" else "Means:")
  corner <- utils::head(x$mean, shown)
  colnames(corner) <- format_number(utils::head(x$x, shown[2L]), 4L)
  print(corner, digits = 3L)
  invisible(x)
}

count_positions <- function(result) {
  channels <- nlevels(result$channel)
  paste0(
    count_of(length(result$x) / max(channels, 1L), "position"),
    if (channels > 0L) paste(" in", count_of(channels, "channel"))
  )
}
