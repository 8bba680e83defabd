test_that("exact matches come first, then one-to-one loose ones", {
  tree <- star_tree(c("'Homo sapiens'", "Pan_paniscus", "a_b", "A B"))
  expect_silent(nodes <- match_taxa(c("A B", "a_b", "node_5"), tree))
  expect_identical(nodes, c(4L, 3L, 5L))
  expect_message(
    nodes <- match_taxa(c("pan paniscus", "Homo sapiens", "a b", "a_b"), tree),
    "Matched 3 names",
    class = "evocurve_message_taxa"
  )
  expect_identical(nodes, c(2L, 1L, 4L, 3L))
  for (taxa in list(
    "a b",
    c("Homo sapiens", "homo_sapiens"),
    "node_6",
    c("a_b", "node_3"),
    NA_character_,
    "caf\xe9"
  )) {
    expect_error(match_taxa(taxa, tree), class = "evocurve_error_taxa")
  }
})

test_that("unmatched names are listed with near matches, as text", {
  expect_error(
    match_taxa(c("A", "d.txt", "{stop()}"), star_tree(LETTERS[1:4])),
    "\"d.txt\": did you mean \"D\".*\\{stop\\(\\)\\}"
  )
  large <- star_tree(sprintf("Genus_species%d", 1:5000))
  expect_error(match_taxa("Gemus_species4321", large), "Genus_species4321")
  expect_error(match_taxa(letters, large), "26 names.*18 more")
  support <- ape::read.tree(text = "((A:1,B:1)90:1,C:1)90;")
  expect_error(match_taxa("90", support), "several nodes")
})

test_that("nodes are resolved in the order asked", {
  tree <- ape::read.tree(text = "((A:1,B:1)ab:1,(C:1,D:1):1);")
  expect_identical(resolve_nodes(NULL, tree), 1:4)
  expect_identical(resolve_nodes(c(7, 1, 7), tree), c(7L, 1L, 7L))
  expect_identical(resolve_nodes(c("D", "ab", "D"), tree), c(4L, 6L, 4L))
  expect_identical(resolve_nodes(factor(c("D", "B")), tree), c(4L, 2L))
  expect_identical(
    resolve_nodes(list(c("C", "D"), 2:3, "A", c("A", "ab")), tree),
    c(7L, 5L, 1L, 6L)
  )
  for (nodes in list(0, 8, 1.5, NA, TRUE, list(), list(NULL), character())) {
    expect_error(resolve_nodes(nodes, tree), class = "evocurve_error_argument")
  }
})
