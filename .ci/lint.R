# Lints the package and this folder. The package must be installed.

# The tests' and benchmarks' helpers are loaded so that lintr knows their names.
library(testthat)
helpers <- new.env(parent = asNamespace("evocurve"))
invisible(source_test_helpers("tests/testthat", helpers))
source("inst/bench/common.R", helpers)
attach(helpers, warn.conflicts = FALSE)

# Measuring complexity takes over half of lintr's time. An expression with four
# branches or fewer cannot pass the limit of 15, and is not measured.
branches <- c(
  "if", "&&", "||", "for", "while", "repeat", "break", "next", "return",
  "function", "\\"
)
complexity <- lintr::cyclocomp_linter()
linters <- lintr::linters_with_defaults(
  cyclocomp_linter = lintr::Linter(function(expression) {
    if (sum(expression$parsed_content$text %in% branches) > 4L) {
      complexity(expression)
    }
  })
)

lints <- c(
  lintr::lint_package(linters = linters),
  lintr::lint_dir(".ci", linters = linters)
)
print(lints)
quit(status = as.integer(length(lints) > 0L))
