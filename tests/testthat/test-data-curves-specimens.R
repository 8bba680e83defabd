test_that("specimens become individuals, however their taxa are given", {
  y <- rbind(a.1 = c(`1` = 1, `2` = 2), b.1 = 3:4, a.2 = 5:6)
  taxa <- c("a", "b", "a")
  expected <- data.frame(
    taxon = taxa,
    x = rep(c(1, 2), each = 3),
    y = c(y),
    individual = factor(rownames(y), rownames(y))
  )
  maps <- list(
    taxa,
    factor(taxa),
    c(z = "z", a.2 = "a", a.1 = "a", b.1 = "b"),
    data.frame(site = "s", species = rev(taxa), id = rev(rownames(y))),
    data.frame(who = taxa, what = rownames(y)),
    data.frame(who = taxa, row.names = rownames(y)),
    function(name) sub("[.].*", "", name)
  )
  layouts <- list(y, data.frame(y), data.frame(wl = 1:2, t(y)))
  for (map in maps) {
    for (data in layouts) {
      expect_identical(as.data.frame(as_curves(data, taxon = map)), expected)
    }
  }
  long <- data.frame(specimen = rownames(y), expected[c("x", "y")])
  for (map in c(maps[-(1:2)], list(rep(taxa, 2)))) {
    expect_identical(as.data.frame(as_curves(long, taxon = map)), expected)
  }
  expect_identical(
    as_curves(unname(y), 1:2, taxon = taxa)$individual,
    factor(rep(1:3, 2))
  )
  renamed <- as_curves(y, taxon = toupper)
  expect_identical(renamed$taxa, c("A.1", "B.1", "A.2"))
  expect_null(renamed$individual)
})

test_that("a specimen without one taxon is named", {
  y <- rbind(p = c(`1` = 1, `2` = 2), q = 3:4)
  expect_refused <- function(taxon, pattern, data = y) {
    expect_error(
      as_curves(data, taxon = taxon),
      pattern,
      class = "evocurve_error"
    )
  }
  expect_refused(c(p = "A"), "no taxon for \"q\"")
  expect_refused(c(p = "A", q = "B", p = "C"), "\"p\" in two taxa")
  expect_refused(c("A", "B", "C"), "2 names")
  expect_refused(function(name) "A", "2 names")
  expect_refused(1:2, "look-up table")
  expect_refused(data.frame(a = "p", b = "A", c = "B"), "called taxon")
  expect_refused(toupper, "no row names", `rownames<-`(y, NULL))
})
