// The nearest ages that leave no branch negative.
#ifndef EVOCURVE_TREE_ORDERED_AGES_H
#define EVOCURVE_TREE_ORDERED_AGES_H

#include <vector>

namespace evocurve {

// Minimises the sum of weight * (age - wanted)^2 such that no node is older
// than its parent, each `tied` node is as old, and each `fixed` one has the age
// wanted. Vectors have an entry for each node. O(N log^2 N).
std::vector<double> ordered_ages(const std::vector<int>& parent,
                                 const std::vector<double>& wanted,
                                 const std::vector<double>& weight,
                                 const std::vector<bool>& fixed,
                                 const std::vector<bool>& tied);

}  // namespace evocurve

#endif  // EVOCURVE_TREE_ORDERED_AGES_H
