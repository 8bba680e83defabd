test_that("taxa are linked through any chain of studies", {
  taxon <- c(5, 4, 4, 3, 3, 2, 1, 6, 6, 7)
  study <- c(1, 1, 2, 2, 3, 3, 4, 4, 5, 6)
  expect_identical(linked_taxa(taxon, study), c(1L, 2L, 2L, 2L, 2L, 1L, 3L))
})

test_that("bands cover when each taxon has its own study, biased or not", {
  model <- pgp_model(mean = ~ (1 | study))
  for (bias in c(0, 1.5)) {
    covered <- vapply(1:8, FUN.VALUE = 0, function(seed) {
      set.seed(seed)
      tree <- ape::rphylo(20, 1, 0)
      truth <- pgp_model(kernel_matern(1, 0.5), process_ou(1), noise = 0)
      curves <- as.matrix(pgp_simulate(tree, 0:5 / 5, truth))
      table <- expand.grid(study = 1:20, individual = 1:2, x = 0:5 / 5)
      table$taxon <- tree$tip.label[table$study]
      table$y <- curves[cbind(table$study, 1 + round(5 * table$x))] +
        bias * rnorm(20)[table$study] +
        rnorm(240, sd = 0.1)
      fit <- pgp_fit(table, tree, model)
      expect_named(fit$notes["confounded"], "confounded")
      bands <- predict(fit, 1:20)
      mean(bands$lower < curves & curves < bands$upper)
    })
    expect_gt(mean(covered), 0.87)
  }
})

test_that("studies that cross the taxa are given nothing by that rule", {
  case <- study_case()
  fit <- suppressMessages(
    pgp_fit(case$table, case$tree, pgp_model(mean = ~ (1 | study)))
  )
  expect_identical(fit$problem$settings$least, 0)
  expect_null(fit$notes$confounded)
})
