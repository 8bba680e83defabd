# The default model's modes are the columns of its table (src/learn/table.h).
# Each has its own `weight`, and they are exact whatever the curves' gaps.

# The problem with other curves, for their table alone.
tabulated <- function(problem, curves) {
  problem$node <- seq_along(curves$taxa)
  with_curves(problem, curves)
}

table_modes <- function(curves, basis) {
  problem <- tabulated(basis$problem, curves)
  learned <- problem$learned
  rows <- match(seq_along(curves$taxa), problem$measured)
  list(
    mean = learned$values[rows, , drop = FALSE],
    variance = learned$errors[rows, , drop = FALSE] + basis$values$specific^2,
    weight = learned$weights,
    total = learned$spread * learned$unit^2
  )
}

# Columns are correlated, so they cannot be resampled. The curves are worth as
# many independent traits as the weights add up to, and a replicate has one
# fewer random sums of the columns: so few traits vary less about their own mean
# than about the truth, and one alone would support whatever it showed. What a
# taxon lacks of a sum is drawn as its error. With no sum, it lacks everything.
resample_columns <- function(modes) {
  traits <- sum(modes$weight)
  sums <- max(floor(traits - stats::runif(1L)), 0)
  count <- max(sums, 1)
  share <- min(sums, 1) * modes$weight / traits
  mixing <- sqrt(share) *
    matrix(stats::rnorm(length(share) * count), ncol = count)
  unknown <- modes$variance > 1e6 * modes$total
  lacking <- modes$total * (drop(unknown %*% share) + 1 - min(sums, 1))
  variance <- drop(replace(modes$variance, unknown, 0) %*% share) + lacking
  modes$mean <- modes$mean %*% mixing +
    stats::rnorm(length(variance) * count, sd = sqrt(lacking))
  modes$variance <- matrix(variance, length(variance), count)
  modes$signal <- rep(modes$signal[[1L]], count)
  modes$weight <- rep(traits / count, count)
  modes
}
