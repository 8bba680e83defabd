# A `tuning` is that of src/infer/mcmc.h. All chains share it. It is renewed
# from their pooled draws at the end of each window of the warm-up.
first_tuning <- function(fit, target) {
  size <- length(target$mode$centre)
  free <- sum(target$dating$role == age_roles[["free"]])
  cheap <- if (on_grid_route(fit$problem)) 2 else 0.5
  tuning <- list(
    rate = c(
      fresh = size > 0L,
      walk = size > 0L,
      rescale = size > 0L,
      cheap_walk = cheap * (size > 1L),
      stretch = free > 0L,
      tree_run = free > 0L
    ) +
      0,
    step = c(
      fresh = 1,
      walk = 2 / sqrt(size),
      rescale = 1,
      cheap_walk = 2.2 / sqrt(size),
      stretch = 1 / sqrt(free),
      tree_run = sweep_length(target$dating)
    ),
    drift = double(size)
  )
  with_proposal(tuning, target$mode$centre, target$mode$covariance)
}

# How many local moves the tree should make for each draw.
sweep_length <- function(dating) {
  sum(dating$role == age_roles[["free"]]) *
    if (isTRUE(dating$rearrange)) 40 else 20
}

with_proposal <- function(tuning, centre, covariance) {
  tuning$centre <- centre
  tuning$root <- if (length(centre) > 0L) t(chol(covariance)) else covariance
  tuning
}

# The proposal, moved towards the moments of `points`, a column for each draw.
# The old one counts as twenty draws.
fitted_proposal <- function(tuning, points) {
  share <- ncol(points) / (ncol(points) + 20)
  centre <- rowMeans(points)
  with_proposal(
    tuning,
    centre,
    share *
      tcrossprod(points - centre) /
      ncol(points) +
      (1 - share) * tcrossprod(tuning$root)
  )
}

retuned <- function(run) {
  trace <- joined_trace(run)
  pieces <- unlist(run$pieces, recursive = FALSE)
  total <- function(name) Reduce(`+`, lapply(pieces, `[[`, name))
  tuning <- fitted_proposal(run$tuning, trace$point)
  accepted <- stats::setNames(
    (total("accepted") + 0.3) / (total("tried") + 1),
    names(tuning$rate)
  )

  # On a Gaussian, a step in proportion to qnorm(a / 2) is accepted at rate a.
  walks <- c("walk", "cheap_walk", "stretch")
  factor <- stats::qnorm(c(0.3, 0.3, 0.4) / 2) /
    stats::qnorm(accepted[walks] / 2)
  tuning$step[walks] <- tuning$step[walks] * clamp(factor, 0.2, 3)
  if (nrow(trace$point) > 0L) {
    # The worse the proposal fits, the more tries a draw needs.
    effort <- clamp(0.55 / accepted[["fresh"]], 1, 3)
    tuning$rate[c("fresh", "walk", "rescale")] <- c(
      effort,
      min(effort - 0.9, 1),
      2 * effort - 1.9
    )
  }
  if (is.null(run$target$dating)) {
    return(tuning)
  }
  depth <- drop(trace$depth) - mean(trace$depth)
  tuning$drift <- drop(trace$point %*% depth) / max(sum(depth^2), 1e-300)
  retuned_runs(tuning, accepted[["tree_run"]], sweep_length(run$target$dating))
}

# After the last window, a draw gets up to four times the moves, so that about
# three are worth an independent one. Ages count only on a fixed topology.
with_effort <- function(run) {
  trace <- joined_trace(run)
  dating <- run$target$dating
  aged <- which(dating$role == age_roles[["free"]] & !isTRUE(dating$rearrange))
  watched <- rbind(
    trace$point,
    trace$loglik,
    trace$depth,
    trace$age[aged, , drop = FALSE]
  )
  sizes <- apply(watched, 1L, function(values) {
    suppressWarnings(posterior::ess_bulk(matrix(
      rank(values),
      ncol = length(run$states)
    )))
  })
  tuning <- run$tuning
  tuning$rate <- tuning$rate *
    clamp(ncol(watched) / min(sizes, Inf, na.rm = TRUE) / 3, 1, 4)
  tuning
}

# Where the guide is rough, the engine checks the tree after fewer moves.
retuned_runs <- function(tuning, accepted, sweep) {
  factor <- if (accepted < 0.25) {
    0.2
  } else if (accepted > 0.6) {
    3
  } else {
    1
  }
  moves <- clamp(ceiling(factor * tuning$step[["tree_run"]]), 1, sweep)
  tuning$step[["tree_run"]] <- moves
  tuning$rate[["tree_run"]] <- min(sweep / moves / max(accepted, 0.4), 6)
  tuning
}
