// The nearest ages that leave no branch negative.
#ifndef EVOCURVE_TREE_ORDERED_AGES_H
#define EVOCURVE_TREE_ORDERED_AGES_H

#include <vector>

#include "tree/binary_tree.h"

namespace evocurve {

// Minimises the sum of weight * (age - wanted)^2 over the inner nodes, such
// that no node is older than its parent and each `tied` node is as old. Tips
// keep the tree's ages. Vectors have an entry for each node. O(N log^2 N).
std::vector<double> ordered_ages(const BinaryTree& tree,
                                 const std::vector<double>& wanted,
                                 const std::vector<double>& weight,
                                 const std::vector<bool>& tied);

}  // namespace evocurve

#endif  // EVOCURVE_TREE_ORDERED_AGES_H
