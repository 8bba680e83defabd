// Ages that give every branch some length.
#ifndef EVOCURVE_TREE_SPACED_AGES_H
#define EVOCURVE_TREE_SPACED_AGES_H

#include <vector>

namespace evocurve {

// Raises each node's `age` to at least `gap` above its children's, but each
// `tied` node to its parent's own. Vectors have an entry for each node.
std::vector<double> spaced_ages(const std::vector<int>& parent,
                                std::vector<double> age,
                                const std::vector<bool>& tied, double gap);

}  // namespace evocurve

#endif  // EVOCURVE_TREE_SPACED_AGES_H
