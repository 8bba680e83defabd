// A rooted tree with branch lengths, and the order in which to walk it.
#ifndef EVOCURVE_TREE_TOPOLOGY_H
#define EVOCURVE_TREE_TOPOLOGY_H

#include <vector>

namespace evocurve {

inline constexpr int kNone = -1;

// Nodes are ape's numbers less one. Any number of children is allowed.
struct Topology {
  std::vector<int> parent;     // kNone at the root
  std::vector<double> length;  // of the branch above each node

  int size() const { return static_cast<int>(parent.size()); }
};

// Every node, each followed at once by all its descendants.
std::vector<int> preorder(const std::vector<int>& parent);

// The places in `nodes`, which are distinct, in the order of preorder().
std::vector<int> preorder_places(const std::vector<int>& parent,
                                 const std::vector<int>& nodes);

// The permutation that undoes `permutation`.
std::vector<int> inverse(const std::vector<int>& permutation);

}  // namespace evocurve

#endif  // EVOCURVE_TREE_TOPOLOGY_H
