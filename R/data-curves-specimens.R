# Curves that are named by specimen, and the taxa that those belong to.

# Whether `taxon` gives the taxa themselves, and not the name of a column.
is_taxon_map <- function(taxon) {
  !is.null(taxon) &&
    !isFALSE(taxon) &&
    !(rlang::is_string(taxon) && is.null(names(taxon)))
}

# The `taxon` and `individual` of each of `count` rows, as factors, from their
# `names` and any `individual` that they have. Where `map` puts several
# specimens in one taxon, they are its individuals.
specimen_owners <- function(names, count, map, individual = NULL) {
  if (is.null(map)) {
    return(list(taxon = in_order(names), individual = individual))
  }
  taxon <- in_order(mapped_taxa(names, count, map))
  specimen <- in_order(names %||% seq_len(count))
  shared <- anyDuplicated(taxon[!duplicated(specimen)], incomparables = NA) > 0L
  if (shared) {
    individual <- in_order(
      if (is.null(individual)) specimen else paste(specimen, individual)
    )
  }
  list(taxon = taxon, individual = individual)
}

# A factor with levels in order of appearance.
in_order <- function(values) {
  if (is.factor(values)) values else factor(values, unique(values))
}

mapped_taxa <- function(names, count, map) {
  if (is.data.frame(map)) {
    map <- look_up_table(map, names)
  }
  if (!is.function(map) && !is_text(map)) {
    abort_argument("taxon", "text, a look-up table or a function", map)
  }
  by_name <- is.function(map) || !is.null(names(map))
  if (by_name && is.null(names)) {
    abort_unnamed_rows()
  }
  taxa <- if (by_name) {
    distinct <- unique(as.character(names[!is.na(names)]))
    found <- if (is.function(map)) map(distinct) else look_up(map, distinct)
    check_taxon_count(found, length(distinct))[match(names, distinct)]
  } else {
    check_taxon_count(map, count)
  }
  names <- as.character(names %||% seq_len(count))
  lost <- is_blank(taxa) & !is.na(names)
  if (any(lost)) {
    abort(
      "curves",
      c(
        "{.arg taxon} gives no taxon for {.val {unique(names[lost])}}.",
        i = "Give each specimen a taxon, or leave it out of the curves."
      )
    )
  }
  taxa
}

check_taxon_count <- function(taxa, count) {
  if (!is_text(taxa) || length(taxa) != count) {
    abort(
      "argument",
      "{.arg taxon} must give {count} name{?s}, one for each curve, not
       {.obj_type_friendly {taxa}} of length {length(taxa)}."
    )
  }
  as.character(taxa)
}

look_up <- function(map, names) {
  taxa <- as.character(map)
  first <- taxa[match(names(map), names(map))]
  twice <- names(map)[which(taxa != first & names(map) %in% names)]
  if (length(twice) > 0L) {
    abort("argument", "{.arg taxon} puts {.val {twice[1]}} in two taxa.")
  }
  taxa[match(names, names(map))]
}

# A data frame as a vector of taxa named by specimen. The specimens are in the
# column, or the row names, that holds the most of `names`.
look_up_table <- function(frame, names) {
  table <- as_table(check_frame(frame, "taxon"))
  held <- vapply(table$columns, function(cells) sum(names %in% cells), 0L)
  taxon <- find_roles(table$headers, list())[["taxon"]]
  key <- which.max(replace(held, taxon, -1L))
  taxon <- taxon %||% setdiff(which(nzchar(table$headers)), key)
  if (length(taxon) != 1L || taxon == key) {
    abort(
      "argument",
      "A look-up table in {.arg taxon} needs a column of specimens, and one
       called {.field taxon} or {.field species}."
    )
  }
  labels <- function(index) {
    as.character(column_labels(table, index, FALSE, "name"))
  }
  stats::setNames(labels(taxon), labels(key))
}
