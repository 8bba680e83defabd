// Entries of K as a dense matrix, for routes that diagonalise the tree's side.
#ifndef EVOCURVE_SOLVER_TREE_COVARIANCE_H
#define EVOCURVE_SOLVER_TREE_COVARIANCE_H

#include <vector>

#include "solver/tree_plan.h"

namespace evocurve {

// k_T between `nodes` (rows) and the plan's observed nodes (columns), with its
// derivative with respect to log mu. O(N) for each node of the tree.
Covariance tree_covariance(const TreePlan& plan, const std::vector<int>& nodes);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_TREE_COVARIANCE_H
