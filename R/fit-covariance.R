# The covariance of the estimates, from central differences of the analytic
# gradient. Coordinates on a bound, or that the data leave flat, are held there.
parameter_covariance <- function(fit) {
  names <- fit$estimated
  result <- matrix(NA_real_, length(names), length(names),
                   dimnames = list(names, names))
  sure <- setdiff(names, unsure_parameters(fit))
  if (length(sure) == 0L) {
    return(result)
  }
  objective <- new_objective(local_engine(fit_to_problem(fit)), fit$coordinates,
                             fit$method)
  point <- fit$optimum$point
  room <- pmin(point - objective$lower, objective$upper - point)
  step <- pmin(0.01 / sqrt(diag(fit$optimum$information) + 100), room)
  moving <- which(room > 0)
  if (!is.null(fit$notes$no_signal)) {
    moving <- moving[!names(moving) %in% c("specific", "mu")]
  }
  hessian <- vapply(moving, function(k) {
    shift <- replace(0 * point, k, step[k])
    change <- objective$evaluate(point - shift)$gradient -
      objective$evaluate(point + shift)$gradient
    change[moving] / (2 * step[k])
  }, double(length(moving)))
  root <- tryCatch(chol((hessian + t(hessian)) / 2), error = function(e) NULL)
  if (is.null(root)) {
    return(result)
  }
  values <- fit$values[sure]
  from_engine <- ifelse(sure %in% c("lambda", "mu"), values, 1 / (2 * values))
  slope <- coordinates_to_values(fit$coordinates, point)$slope
  slope <- from_engine * slope[sure, moving, drop = FALSE]
  result[sure, sure] <- slope %*% chol2inv(root) %*% t(slope)
  result
}
