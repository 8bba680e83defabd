# Makes the simulated example beside this script: reflectance-like curves for
# 16 made-up species. Run it from this folder.
library(evocurve)
set.seed(4)

tree <- ape::rphylo(16, birth = 0.1, death = 0)
tree <- ape::read.tree(text = ape::write.tree(tree, digits = 6))
tree$tip.label <- sprintf("species_%02d", 1:16)
wavelength <- seq(400, 700, by = 10)
model <- pgp_model(
  kernel_matern(sigma = 0.1, lambda = 60),
  process_ou(12),
  specific = 0.02,
  noise = 0.006
)
peak <- function(x) 0.3 + 0.25 * exp(-((x - 550) / 60)^2)
curves <- as.matrix(pgp_simulate(tree, wavelength, model, mean = peak))

ape::write.tree(tree, "simulated-tree.nwk")
write.csv(
  data.frame(taxon = rownames(curves), round(curves, 4), check.names = FALSE),
  "simulated-curves.csv",
  row.names = FALSE,
  quote = FALSE
)
