#include "tree/topology.h"

namespace evocurve {

std::vector<int> preorder(const std::vector<int>& parent) {
  const int size = static_cast<int>(parent.size());
  std::vector<int> first_child(size, kNone);
  std::vector<int> next_sibling(size, kNone);
  int node = kNone;
  for (int child = size - 1; child >= 0; --child) {
    if (parent[child] == kNone) {
      node = child;
    } else {
      next_sibling[child] = first_child[parent[child]];
      first_child[parent[child]] = child;
    }
  }
  std::vector<int> order;
  order.reserve(size);
  while (node != kNone) {
    order.push_back(node);
    if (first_child[node] != kNone) {
      node = first_child[node];
      continue;
    }
    while (node != kNone && next_sibling[node] == kNone) node = parent[node];
    if (node != kNone) node = next_sibling[node];
  }
  return order;
}

std::vector<int> preorder_places(const std::vector<int>& parent,
                                 const std::vector<int>& nodes) {
  std::vector<int> place(parent.size(), kNone);
  for (int i = 0; i < static_cast<int>(nodes.size()); ++i) place[nodes[i]] = i;
  std::vector<int> result;
  result.reserve(nodes.size());
  for (const int node : preorder(parent)) {
    if (place[node] != kNone) result.push_back(place[node]);
  }
  return result;
}

std::vector<int> inverse(const std::vector<int>& permutation) {
  std::vector<int> result(permutation.size());
  for (int i = 0; i < static_cast<int>(result.size()); ++i)
    result[permutation[i]] = i;
  return result;
}

}  // namespace evocurve
