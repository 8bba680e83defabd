# The real data sets are not part of the package. EVOCURVE_DATA names a folder
# that holds them.
real_means <- function(name) {
  folder <- file.path(Sys.getenv("EVOCURVE_DATA"), name)
  testthat::skip_if_not(dir.exists(folder), "no real data")
  list(
    y = as.matrix(read_curves(file.path(folder, "curves.csv"))),
    tree = ape::read.tree(file.path(folder, "tree.nwk"))
  )
}
