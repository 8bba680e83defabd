// Turns the lists that R/engine-search.R builds into the search's types.
#ifndef EVOCURVE_BIND_SEARCH_H
#define EVOCURVE_BIND_SEARCH_H

#include <Rcpp.h>

#include "infer/mode_table.h"
#include "infer/search.h"

namespace evocurve::bind {

ModeTable mode_table(const Rcpp::List& list);
Modes modes(const Rcpp::List& list);
BinaryTree binary_tree(const Rcpp::List& list);
Rcpp::List wrap(const BinaryTree& tree, double loglik);

}  // namespace evocurve::bind

#endif  // EVOCURVE_BIND_SEARCH_H
