# Installs evocurve, fits the simulated example and plots its ancestors.
# From the top of the source folder: Rscript inst/scripts/demo.R

source(file.path("inst", "scripts", "install.R"))
install_evocurve(".")
library(evocurve)

example <- system.file("extdata", package = "evocurve")
curves <- read_curves(file.path(example, "simulated-curves.csv"))
tree <- ape::read.tree(file.path(example, "simulated-tree.nwk"))

fit <- pgp_fit(curves, tree)
print(summary(fit))

figure <- plot(pgp_ancestors(fit), xlab = "wavelength", ylab = "reflectance")
ggplot2::ggsave("ancestors.png", figure, width = 7, height = 7, dpi = 200)
cat("\nSaved the plot as ", normalizePath("ancestors.png"), "\n", sep = "")
