# Completes coordinates_to_values(). The coordinates are the logarithms of
# warp_lambda, and of the shift accrued over the tree's height, each over the
# `span` of x.
warp_values <- function(values, slope, point, span, accrued) {
  if (is.na(values[["warp_lambda"]])) {
    values[["warp_lambda"]] <- span * exp(point[["warp_lambda"]])
    slope["warp_lambda", "warp_lambda"] <- 1
  }
  if (is.na(values[["warp"]])) {
    values[["warp"]] <- span * exp(point[["warp"]]) / sqrt(accrued[1L])
    slope["warp", c("warp", "mu")] <- values[["warp"]]^2 *
      c(2, -accrued[2L] * slope["mu", "mu"])
  }
  list(values = values, slope = slope)
}

# What diagnose() says when the shift is too small to show, or is the same at
# all x. On the scale of warp^2, a standard error of 0.4 in log warp is 80%.
note_warp <- function(best) {
  if (!any(c("warp", "warp_lambda") %in% names(best$point))) {
    return(NULL)
  }
  error <- coordinate_errors(best)
  if (isTRUE(error["warp"] > 0.4)) {
    new_note(
      "warp",
      unsure = c("warp", "warp_lambda"),
      "warp cannot be told from zero: the curves show no clear shift."
    )
  } else if (isTRUE(best$point["warp_lambda"] > log(10))) {
    new_note(
      "warp",
      unsure = "warp_lambda",
      c(
        "warp_lambda is far above the range of x: each curve shifts as a whole."
      )
    )
  }
}
