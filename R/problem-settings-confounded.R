# Studies that share no taxon, even through other studies, may differ because of
# themselves or because of their taxa. The covariance that is learned for taxa
# can absorb either, so the likelihood cannot choose. If half is put down to the
# studies, a taxon's error has the same variance whichever it really is.

# For each term with a bar, its `least` variance, the `count` of its curves that
# can be told from taxa's, and their `odds` against the rest. `values` has a row
# for each setting.
confounding <- function(problem, values) {
  own <- problem$settings
  settings <- problem$model$settings
  taxon <- setting_taxa(problem)
  means <- qr.resid(qr(problem$design), rowsum(values, taxon) / tabulate(taxon))
  places <- setting_places(settings)$levels
  groups <- Map(settings$groups, places, f = function(group, place) {
    count <- length(group$keys)
    if (group$of$assign[[group$column]] > 0L) {
      return(c(0, count, 0))
    }
    sets <- linked_taxa(taxon, own$rows[, place])
    least <- squares_between(means, sets) / (count - 1) / 2
    lost <- floor(max(sets)^2 / length(sets))
    c(least, count - lost, lost)
  })
  slopes <- rep(c(0, nrow(means), 0), length(slope_names(settings)))
  all <- matrix(c(slopes, unlist(groups), double()), 3L)
  list(least = all[1L, ], count = all[2L, ], odds = all[2L, ] / all[3L, ])
}

# Numbers the sets of taxa that are joined through their levels.
linked_taxa <- function(taxon, level) {
  lowest <- function(values, by) {
    sorted <- order(values, decreasing = TRUE)
    replace(integer(max(by)), by[sorted], values[sorted])
  }
  set <- seq_len(max(taxon))
  for (round in seq_along(set)) {
    joined <- lowest(lowest(set[taxon], level)[level], taxon)
    if (identical(joined, set)) {
      break
    }
    set <- joined[joined]
  }
  match(set, unique(set))
}

# The sum of squares between the `sets` of the rows of `means`, in an average
# column. What unrelated taxa would give by chance is taken out, as far as the
# sets hold enough taxa to show it.
squares_between <- function(means, sets) {
  sizes <- tabulate(sets)
  centres <- rowsum(means, sets) / sizes
  within <- sum((means - centres[sets, , drop = FALSE])^2) / length(sets)
  between <- sum(scale(centres, scale = FALSE)^2)
  max(between - within * mean(1 / sizes) * (length(sizes) - 1), 0) / ncol(means)
}

# Names the groupings that owe over a fifth of their variance to that rule.
note_confounded <- function(problem) {
  own <- problem$settings
  if (length(own$least) == 0L) {
    return(NULL)
  }
  kinds <- size_places(own$point)$kinds
  estimated <- apply(kinds, 2L, function(at) sum(exp(own$point[at])))
  names <- group_names(problem$model$settings)
  names <- names[utils::tail(4 * own$least > estimated, length(names))]
  if (length(names) > 0L) {
    new_note(
      "confounded",
      c(
        "The levels of",
        some_of(names),
        "share few taxa or none, so they are hard to tell from their taxa. At",
        "least half of what separates them is put down to the levels, and the",
        "taxa's bands are wide."
      )
    )
  }
}
