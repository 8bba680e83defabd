# Splits curves `y`, a row for each row of `design`, into
#   mean      a curve for each column of the design, by least squares
#   scores    k uncorrelated columns of mean square 1
#   loadings  their k curves
#   left_out  what these miss (see left_out_variation)
principal_components <- function(y, design, k) {
  decomposition <- qr(design)
  span <- qr.Q(decomposition)
  along <- crossprod(span, y)
  departures <- y - span %*% along
  total <- norm(departures, "F")^2
  if (total <= 1e-28 * sum(along^2)) {
    abort(
      "constant",
      "The curves all equal their mean, so they have no components."
    )
  }
  shape <- c(nrow(y) - ncol(design), ncol(y))
  most <- if (is.null(k)) most_components(shape) else min(k, shape)
  principal <- engine_principal_axes(departures, most)
  rank <- sum(principal$squares > 1e-12 * total)
  if (is.null(k)) {
    k <- count_components(principal$squares[seq_len(rank)], total, shape)
  } else if (k > rank) {
    abort(
      "argument",
      "{.arg k} is {k}, but the curves vary in only {rank} direction{?s} about
       their mean."
    )
  }
  kept <- seq_len(k)
  size <- sqrt(principal$squares[kept] / nrow(y))
  scores <- principal$scores[, kept, drop = FALSE] / rep(size, each = nrow(y))
  loadings <- size * t(principal$axes[, kept, drop = FALSE])
  leverage <- rowSums(span^2) + rowSums(scores^2) / nrow(y)
  residuals <- departures - engine_product(scores, loadings)
  list(
    mean = qr.coef(decomposition, span) %*% along,
    scores = scores,
    loadings = loadings,
    left_out = left_out_variation(residuals, leverage),
    explained = sum(principal$squares[kept]) / total
  )
}

# The most that a user may ask for.
largest_k <- 50L

# The most that are chosen. Each needs several curves to estimate it.
most_components <- function(shape) {
  min(12L, shape[2L], max(shape[1L] %/% 3L, 1L))
}

# The last component that is larger than white noise could be, given the
# variance that follows it: Tracy and Widom's law at 0.5%, as in Kritchman and
# Nadler (2008). `shape` holds the degrees of freedom and the positions.
count_components <- function(squares, total, shape) {
  place <- seq_along(squares)
  rows <- shape[1L] - place
  columns <- shape[2L] - place
  noise <- pmax(total - cumsum(squares), 0) / pmax(rows * columns, 1)
  edge <- sqrt(rows + 1) + sqrt(columns + 1)
  spread <- edge * (1 / sqrt(rows + 1) + 1 / sqrt(columns + 1))^(1 / 3)
  # The last of all directions has nothing after it to be compared with.
  last <- rows * columns == 0
  clear <- squares > noise * (edge^2 + 2.42 * spread) & !last
  if (any(last) && all(clear[!last])) length(squares) else max(which(clear), 1L)
}

# The variation outside the basis, as a new curve would show it: a residual is
# enlarged by its `leverage`, since the basis was fitted to it. It is white
# `noise`, measured by second differences, and a part with covariance
# crossprod(root), whose correlations are those of a sample of the residuals.
left_out_variation <- function(residuals, leverage) {
  variance <- colMeans((residuals / pmax(1 - leverage, 0.05))^2)
  root <- residuals[evenly(nrow(residuals), 64L), , drop = FALSE]
  white <- 0
  if (ncol(root) > 2L) {
    at <- evenly(ncol(root) - 2L, 128L)
    bends <- root[, at, drop = FALSE] - 2 * root[, at + 1L] + root[, at + 2L]
    white <- stats::median(colMeans(bends^2)) /
      6 /
      max(1 - mean(leverage), 0.05)
  }
  noise <- sqrt(pmin(white, variance))
  scale <- sqrt(pmax(variance - white, 0) / pmax(colSums(root^2), 1e-300))
  list(
    root = unname(root) * rep(scale, each = nrow(root)),
    noise = unname(noise)
  )
}
