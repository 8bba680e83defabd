#include "tree/spaced_ages.h"

#include <algorithm>

#include "tree/topology.h"

namespace evocurve {

std::vector<double> spaced_ages(const std::vector<int>& parent,
                                std::vector<double> age,
                                const std::vector<bool>& tied, double gap) {
  const std::vector<int> order = preorder(parent);
  for (auto node = order.rbegin(); node != order.rend() - 1; ++node) {
    double& above = age[parent[*node]];
    above = std::max(above, age[*node] + (tied[*node] ? 0 : gap));
  }
  for (auto node = order.begin() + 1; node != order.end(); ++node) {
    if (tied[*node]) age[*node] = age[parent[*node]];
  }
  return age;
}

}  // namespace evocurve
