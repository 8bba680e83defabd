# What each column of the mean's design stands for, in words: a factor's effect
# names the level that it is measured from.
effect_labels <- function(covariates) {
  if (is.null(covariates)) {
    return("Mean curve")
  }
  columns <- paste0(":", colnames(covariates$design), ":")
  labels <- columns
  baselines <- character()
  for (name in rownames(attr(covariates$terms, "factors"))) {
    levels <- treatment_levels(covariates, gsub("^`|`$", "", name))
    pieces <- paste0(":", name, levels, ":", recycle0 = TRUE)
    for (term in split(seq_along(columns), covariates$assign)) {
      in_term <- function(piece) any(grepl(piece, columns[term], fixed = TRUE))
      used <- vapply(pieces, in_term, NA)
      versus <- if (sum(!used) == 1L) paste(" vs", levels[!used])
      for (k in which(used)) {
        words <- paste0(":", name, " = ", levels[[k]], versus, ":")
        labels[term] <- sub(pieces[[k]], words, labels[term], fixed = TRUE)
      }
    }
    baselines <- c(baselines, paste(name, "=", levels[1L], recycle0 = TRUE))
  }
  labels <- gsub("^:|:$", "", labels)
  intercept <- if (length(baselines) > 0L) {
    paste("Baseline:", toString(baselines))
  } else {
    "Intercept"
  }
  replace(labels, covariates$assign == 0L, intercept)
}

# The levels of a variable that is coded against its first, or NULL. R keeps no
# levels for a logical one.
treatment_levels <- function(covariates, name) {
  if (identical(covariates$contrasts[[name]], "contr.treatment")) {
    covariates$levels[[name]] %||% c("FALSE", "TRUE")
  }
}
