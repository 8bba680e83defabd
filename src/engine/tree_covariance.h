// Entries of K as a dense matrix, for routes that diagonalise the tree's side.
#ifndef EVOCURVE_ENGINE_TREE_COVARIANCE_H
#define EVOCURVE_ENGINE_TREE_COVARIANCE_H

#include <vector>

#include "engine/tree_plan.h"

namespace evocurve {

// k_T between `nodes` (rows) and the plan's observed nodes (columns), with its
// derivative with respect to log mu. O(N) for each node of the tree.
Covariance tree_covariance(const TreePlan& plan, const std::vector<int>& nodes);

}  // namespace evocurve

#endif  // EVOCURVE_ENGINE_TREE_COVARIANCE_H
