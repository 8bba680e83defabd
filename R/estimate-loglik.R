#' The log-likelihood of a fully specified model
#'
#' Nothing is estimated but the mean curve. An omitted `specific`, `within` or
#' `noise` is 0, an omitted `amplitude` is 1, omitted `channels` are
#' independent, and the kernel's and the process's parameters must be given.
#'
#' With \eqn{V} the covariance of the \eqn{m} values, \eqn{X} the design of the
#' \eqn{q} parameters of the mean, and \eqn{r} the generalised least squares
#' residuals, \eqn{-2} times the log-likelihood is
#' \deqn{m \log 2\pi + \log |V| + r' V^{-1} r}
#' for ML. REML has \eqn{m - q} for \eqn{m}, and adds
#' \eqn{\log |X' V^{-1} X|}. The two agree under `mean = ~0`.
#'
#' @inheritParams pgp_fit
#' @param tree An ape `phylo` with branch lengths, or `NULL` for independent
#'   curves.
#' @return One number.
#' @examples
#' tree <- ape::rcoal(10)
#' model <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), model)
#' pgp_loglik(curves, tree, model)
#' @export
pgp_loglik <- function(
  curves,
  tree,
  model,
  method = c("REML", "ML"),
  data = NULL
) {
  method <- check_choice(method, c("REML", "ML"))
  curves <- as_curves(curves)
  names <- levels(curves$channel)
  if (!is.null(names) && is.null(check_model(model)$channels)) {
    model$channels <- `colnames<-`(diag(length(names)), names)
  }
  model <- check_model(model)
  model$amplitude <- model$amplitude %||% 1
  data <- taxon_data(curves, model, data, "pgp_loglik()")
  family <- new_family(model, curves)
  tree <- required_tree(tree)
  problem <- working_problem(family, curves, tree, model, data = data)
  problem <- with_model(problem, specified_model(problem$model))
  values <- model_values(problem$model)
  problem <- with_enough_knots(problem, values)
  sites <- NULL
  if (length(site_points(family)) > 0L) {
    check_site_route(problem)
    sites <- settle_sites(problem, values, family)
    problem <- with_readings(problem, sites$y, sites$se)
  }
  exact_loglik(local_engine(problem), values, method) +
    if (is.null(family)) 0 else log_factor(family, sites)
}

exact_loglik <- function(engine, values, method) {
  loglik <- engine_score(engine, values, method, derivatives = FALSE)$loglik
  unless_singular(if (is.finite(loglik)) loglik, engine, values)
}
