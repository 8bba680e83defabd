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

test_that("Open Tree numbers and the encoding of accents are ignored", {
  tips <- c("Aus_bus_ott482913", "Be\u0301", "C_c_ott1", "C_c_ott2")
  tree <- star_tree(c(tips, "Morus_(genus_in_Opisthokonta)_ott7"))
  expect_message(
    nodes <- match_taxa(c("B\u00e9", "Aus bus", "Morus", "c c ott2"), tree),
    "Matched 4 names"
  )
  expect_identical(nodes, c(2L, 1L, 5L, 4L))
  expect_error(match_taxa("C_c", tree), class = "evocurve_error_taxa")
})

test_that("unmatched names are listed for both sides", {
  expect_error(
    match_taxa(c("Aus", "Bus.01"), star_tree(c("Aus", "Bus", "Cus"))),
    "\"Bus.01\".*2 tips of the tree: \"Bus\" and \"Cus\".*specimens"
  )
})

test_that("a node's support is not its name", {
  tree <- ape::read.tree(text = "(((A:1,B:1)97:1,C:1)0.9/85:1,D:1);")
  expect_error(match_taxa(c("A", "97"), tree), "support.*node_7")
  expect_identical(node_names(tree)[5:7], paste0("node_", 5:7))
  years <- lineage(c(`1990` = 0, `2000` = 10))
  expect_identical(match_taxa(c("1990", "2000"), years), 2:1)
})
