library(testthat)
library(evocurve)

test_check("evocurve")
