test_that("a factor's effect names its baseline", {
  data <- data.frame(
    diet = c("ant", "bee"),
    wet = rep(c(FALSE, TRUE), each = 4),
    mass = c(1, 5, 2, 7, 3, 4, 9, 8)
  )
  labels <- function(formula) effect_labels(new_coding(formula, data, 1:8))
  expect_identical(
    labels(~ diet * wet + log(mass)),
    c(
      "Baseline: diet = ant, wet = FALSE",
      "diet = bee vs ant",
      "wet = TRUE vs FALSE",
      "log(mass)",
      "diet = bee vs ant:wet = TRUE vs FALSE"
    )
  )
  expect_identical(labels(~ 0 + diet), c("diet = ant", "diet = bee"))
  withr::local_options(contrasts = c("contr.sum", "contr.poly"))
  expect_identical(labels(~diet), c("Intercept", "diet1"))
})
