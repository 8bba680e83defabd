# An effect is its least-squares curve, plus the basis times what the tree makes
# of it in each weight. Outside the basis it keeps its least-squares error.
#' @export
effects_of.pgp_components <- function( # nolint: object_name_linter.
  result,
  parameter_uncertainty,
  x,
  level,
  band,
  ...
) {
  check_level(level)
  band <- check_choice(band, c("pointwise", "simultaneous"))
  nodes <- measured_nodes(fit_to_problem(result$fits[[1L]]))
  result$left_out$within <- NULL
  request <- components_request(result, nodes, x, "observation", FALSE)
  each <- lapply(
    result$fits,
    pgp_effects,
    parameter_uncertainty = parameter_uncertainty
  )
  weights <- gather_weights(each)
  spread <- sqrt(diag(chol2inv(qr.R(qr(request$problem$design)))))
  mean <- request$mean + weights$mean %*% request$basis
  sd <- sqrt(
    weights$sd^2 %*% request$basis^2 + spread^2 %o% left_out_variance(request)
  )
  dimnames(mean) <- dimnames(sd) <-
    list(NULL, column_names(request$problem, request$x))
  bands <- new_bands(mean, sd, normal_reach(level))
  if (band == "simultaneous") {
    draw <- function(effects, count) {
      rows <- rep(effects, each = count)
      slopes <- weights$sd[rows, , drop = FALSE]
      errors <- (slopes * stats::rnorm(length(slopes))) %*% request$basis +
        spread[rows] * draw_left_out(request, length(rows))
      dim(errors) <- c(count, length(effects), ncol(sd))
      in_sds(errors, sd[effects, ], max(sd))
    }
    request$distinct <- seq_along(spread)
    bands <- simultaneous_bands(bands, draw, request, level)
  }
  root <- Reduce(`|`, lapply(each, `[[`, "root"))
  new_effects(bands, request$problem, request$x, level, band, root)
}
