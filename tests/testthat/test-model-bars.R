case <- study_case()

test_that("the curves of taxa and of individuals need not be asked for", {
  mean_of <- function(mean) deparse(pgp_model(mean = mean)$mean)
  expect_identical(mean_of(~ (1 | species)), "~1")
  expect_identical(
    mean_of(~ sex + (1 | taxon / individual) + (1 | study)),
    "~sex + (1 | study)"
  )
})

test_that("x, or a name that no table has, is refused with the remedy", {
  fit <- function(mean) pgp_fit(case$table, case$tree, pgp_model(mean = mean))
  suppressMessages({
    expect_error(fit(~ sex * x), "already a curve along x")
    expect_error(fit(~ (x | taxon)), "already a curve along x")
    expect_error(fit(~Sex), "The curves have sex")
  })
})

test_that("a covariate of taxa may be called x beside a long table's x", {
  data <- data.frame(taxon = case$traits$taxon, x = case$traits$mass)
  table <- case$table[c("taxon", "individual", "x", "y")]
  fit <- function(mean, data) {
    fitted(pgp_fit(table, case$tree, pgp_model(mean = mean), data))
  }
  expect_equal(fit(~x, data), fit(~mass, case$traits))
})

test_that("a question mark among a covariate's numbers is a missing number", {
  table <- transform(case$table, dose = replace(dose, 3, "?"))
  file <- withr::local_tempfile(fileext = ".csv")
  write.csv(table, file, row.names = FALSE)
  for (curves in list(as_curves(table), read_curves(file))) {
    doses <- curves$covariates$dose
    expect_identical(sort(doses), sort(case$table$dose[-3]))
  }
})
