# The best of the allowed stationary points on every face of the region.
gain_by_enumeration <- function(gradient, curvature, rows, slack) {
  size <- length(gradient)
  faces <- lapply(0:size, utils::combn, x = length(slack), simplify = FALSE)
  gains <- lapply(unlist(faces, recursive = FALSE), function(face) {
    held <- rows[face, , drop = FALSE]
    system <- rbind(
      cbind(curvature, t(held)),
      cbind(held, diag(0, length(face)))
    )
    step <- qr.coef(qr(system), c(gradient, -slack[face]))[seq_len(size)]
    if (isTRUE(all(rows %*% step + slack > -1e-9))) {
      sum(step * (gradient - curvature %*% step / 2))
    }
  })
  max(unlist(gains))
}

test_that("a step is the best allowed, in any units and at any rank", {
  for (seed in 1:20) {
    set.seed(seed)
    gradient <- rnorm(3, sd = 2)
    curvature <- tcrossprod(matrix(rnorm(3 * (2 + seed %% 2)), 3))
    room <- rexp(8) * (runif(8) < 0.7)
    rows <- matrix(sample(c(-1, 1), 6, replace = TRUE), 2)
    unit <- 10^runif(3, -3, 3)
    result <- engine_step(
      gradient / unit,
      curvature / tcrossprod(unit),
      -room[1:3] * unit,
      room[4:6] * unit,
      rows / rep(unit, each = 2),
      room[7:8]
    )
    rows <- rbind(diag(3), -diag(3), rows)
    best <- gain_by_enumeration(gradient, curvature, rows, room)
    step <- result$step / unit
    expect_gt(min(rows %*% step + room), -1e-9)
    expect_lt(abs(sum(step * (gradient - curvature %*% step / 2)) - best), 1e-6)
    expect_lt(abs(result$gain - best), 1e-6)
  }
})
