# How sure the components' heritable shares are. The rotation is fitted to the
# same curves, and picks out the most and the least heritable mixtures even of
# weights that all evolve alike. So the shares are averaged over rotations, as
# src/infer/unmixing.h describes.

# The prior's weight, beside 1 for each other component that evolves in some
# way.
fresh_rates <- 2

# The `shares` of the weights that `unmixing` gives, as 201 quantiles (rows) of
# each, and their `overlap`.
share_posterior <- function(unmixing, rates) {
  k <- ncol(unmixing)
  rates$forms <- apply(rates$forms, 2L, simplify = FALSE, function(form) {
    c(crossprod(unmixing, matrix(form, k) %*% unmixing))
  })
  rates$forms <- do.call(cbind, rates$forms)
  sweeps <- clamp(4000 %/% k, 200, 1000)
  posterior <- engine_sample_unmixing(rates, share_grid(rates), sweeps)
  if (length(posterior$shares) > 0L) {
    posterior$shares <-
      apply(posterior$shares, 2L, stats::quantile, 0:200 / 200)
    lapply(posterior, unname)
  }
}

# The cell of shares that each point of the grid stands for, and its prior. A
# fifth of that is on a share of exactly 0, and the rest is flat.
share_grid <- function(rates) {
  share <- 1 - rates$nugget
  inner <- sort(unique(share[share > 0]))
  edges <- c(0, 0, inner[-1L] - diff(inner) / 2, 1)
  cell <- match(share, c(0, inner))
  prior <- c(0.2, 0.8 * diff(edges)[-1L])
  list(
    lowest = edges[cell],
    highest = edges[cell + 1L],
    prior = fresh_rates * proportions(prior[cell])
  )
}

# Each share's median and interval. Without a posterior, as when they were saved
# by version 0.1.0, there are only the estimates.
share_table <- function(fit, level) {
  tails <- c(0.5, interval_tails(level))
  table <- if (is.null(fit[["posterior"]])) {
    cbind(vapply(fit$fits, heritable_share, 0), NA, NA)
  } else {
    interpolate_rows(t(fit$posterior$shares), 0:200 / 200, tails)
  }
  `colnames<-`(table, c("heritable_share", "share_lower", "share_upper"))
}

# Two weights that may be turned at will have an overlap of a quarter, and one
# of a tenth is a turn of about 15 degrees. Returns the sets of components that
# reach it. Among many, each spreads its overlap over all of them.
alike_components <- function(fit) {
  overlap <- fit[["posterior"]]$overlap
  if (is.null(overlap)) {
    return(list())
  }
  diag(overlap) <- 0
  mixed <- rowSums(overlap) > 0.1
  linked <- outer(mixed, mixed) * (overlap >= apply(overlap, 1L, max) / 2)
  linked <- linked + t(linked) + diag(length(mixed))
  for (step in seq_len(ceiling(log2(length(mixed))))) {
    linked <- sign(linked %*% linked)
  }
  sets <- split(seq_along(mixed), max.col(linked > 0, "first"))
  unname(sets[lengths(sets) > 1L])
}
