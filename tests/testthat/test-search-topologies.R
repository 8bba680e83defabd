test_that("every ranked history is listed once", {
  histories <- lapply(3:6, ranked_histories)
  expect_equal(lengths(histories), c(3, 18, 180, 2700))
  expect_equal(anyDuplicated(histories[[4]]), 0)
  trees <- lapply(histories[[3]], history_tree, LETTERS[1:5], 1)
  expect_length(
    unique(lapply(trees, function(tree) {
      sort(vapply(ape::prop.part(tree), toString, ""))
    })),
    105
  )
})

test_that("each row is the dense likelihood of its tree, in its order", {
  withr::local_seed(1)
  tree <- ape::read.tree(text = "((A:1,B:1):8,(C:5,D:5):4);")
  curves <- pgp_simulate(tree, 0:50, kerr_model(1, 1, 100))
  table <- pgp_topologies(curves, kerr_model(), control = pgp_control(1e-8))
  expect_equal(table$history[1], "((A,B)1,(C,D)2)3")
  expect_true(all(
    table$age_5 >= table$age_6 - 1e-12 &
      table$age_6 >= table$age_7 - 1e-12
  ))
  for (row in c(1, 4, 18)) {
    spec <- list(
      kernel = "se",
      process = "ou",
      sigma = table$sigma[row],
      lambda = table$lambda[row],
      mu = 1,
      specific = 0,
      noise = 0,
      mean = FALSE,
      amplitude = function(x) 1 + 0 * x
    )
    fitted <- ape::read.tree(text = table$newick[row])
    expect_equal(table$loglik[row], dense_on_tree(curves, fitted, spec))
  }
  stars <- table$loglik[table$age_5 - table$age_7 < 1e-10]
  expect_gt(length(stars), 1)
  expect_lt(diff(range(stars)), 1e-4)

  # The wrong order of the right topology would gain by leaving its boundary.
  row <- table[table$history == "((C,D)1,(A,B)2)3", ]
  fit <- pgp_history(row)
  expect_equal(fit$loglik, row$loglik)
  expect_equal(coef(fit)[["age_6"]], coef(fit)[["age_7"]])
  expect_equal(update(fit)$loglik, table$loglik[1])
  expect_output(print(table, n = 2), "16 more")
  expect_error(pgp_history(table, 19), class = "evocurve_error_argument")
})

test_that("names are never read as Newick, and seven taxa are refused", {
  tree <- history_tree(c(5L, 5L, 4L, 0L, 4L), c("a(b):c", "d e", "F"), 2)
  expect_equal(
    ape::read.tree(text = newick_text(tree))$tip.label,
    c("'a(b):c'", "'d e'", "F")
  )
  tree$tip.label <- c("'Homo sapiens'", "Darwin's finch", "\"F\"")
  read <- ape::read.tree(text = newick_text(tree))
  expect_identical(suppressMessages(match_taxa(tree$tip.label, read)), 1:3)
  y <- matrix(1:14, 7, dimnames = list(letters[1:7], 1:2))
  expect_error(pgp_topologies(y), "pgp_search", class = "evocurve_error_size")
})
