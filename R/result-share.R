# The shares of the variance, averaged over x, and the profile of the first.

# The heritable part counts what it builds up from the root to the deepest
# measured node. `values` are those of the fit, or others of the same model.
variance_terms <- function(problem, values, height = problem$height) {
  values <- engine_values(values)
  process <- problem$model$process
  barred <- barred_terms(problem)
  c(
    heritable = values[["sigma"]]^2 *
      accrued_variance(process, values[["mu"]], height)[[1L]],
    values[c("specific", "within")]^2,
    noise = values[["noise"]]^2 / amplitude_power(problem$model, problem$x),
    stats::setNames(barred$variance, rownames(barred))
  )
}

variance_shares <- function(fit) {
  if (is.null(fit$problem$tree)) {
    return(NULL)
  }
  terms <- variance_terms(fit$problem, fit$values)
  proportions(terms)[names(terms) != "within" | has_individuals(fit$problem)]
}

heritable_share <- function(fit) {
  variance_shares(fit)[["heritable"]] %||% NA_real_
}

# Estimated branches would move the height that the share is taken at.
has_share_profile <- function(fit) {
  !is.null(fit$problem$tree) &&
    "sigma" %in% fit$estimated &&
    length(fit$problem$timing$free) == 0L
}

# As new_path(). At a given share, sigma follows from the other parameters.
share_path <- function(fit, engine) {
  terms <- variance_terms(engine$problem, fit$values)
  share <- heritable_share(fit)
  list(
    estimate = share,
    peak = fit$loglik,
    limits = c(0, 1),
    open = FALSE,
    size = max(min(share, 1 - share), 0.02),
    cornered = function(value) FALSE,
    loglik = function(value) {
      if (value == 1) {
        return(-Inf)
      }
      start <- list(values = fit$values, times = engine$problem$timing$times)
      if ("specific" %in% fit$estimated) {
        left <- (1 - value) * sum(terms) - sum(terms[-1:-2])
        start$values[["specific"]] <- sqrt(max(left, 0))
      }
      score <- score_at_share(engine, fit$method, value)
      profile_state(fit, engine, start, "sigma", NA, score)$loglik
    }
  )
}

# As engine_scorer(), with the sigma that gives the others this `share`.
score_at_share <- function(engine, method, share) {
  problem <- engine$problem
  power <- amplitude_power(problem$model, problem$x)
  barred <- barred_terms(problem)$variance
  function(values, order) {
    accrued <- accrued_variance(
      problem$model$process,
      values[["mu"]],
      problem$height
    )
    odds <- share / (1 - share) / accrued[[1L]]
    rates <- c(specific = 1, within = 1, noise = 1 / power) * odds
    sigma2 <- sum(rates * values[names(rates)]^2, odds * barred)
    values[["sigma"]] <- sqrt(sigma2)
    slope <- diag(length(values))
    dimnames(slope) <- list(names(values), names(values))
    slope["sigma", c("sigma", names(rates), "mu")] <-
      c(0, rates, -sigma2 * accrued[[2L]])
    score <- engine_score(engine, values, method, order)
    score$gradient <- crossprod(slope, score$gradient)
    score$information <- crossprod(slope, score$information %*% slope)
    score
  }
}
