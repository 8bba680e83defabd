#include "tree/ordered_ages.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

#include "tree/topology.h"

namespace evocurve {
namespace {

// Connected nodes that share one age.
struct Pool {
  double weight = 0;
  double moment = 0;
  // The oldest fixed node at or below the top.
  double least = std::numeric_limits<double>::lowest();
  bool fixed = false;
  bool absorbed = false;
  // The age and top node of each pool just below.
  std::priority_queue<std::pair<double, int>> below;

  double age() const {
    return fixed ? least : std::max(moment / weight, least);
  }

  void absorb(Pool& other) {
    weight += other.weight;
    moment += other.moment;
    other.absorbed = true;
    if (other.below.size() > below.size()) below.swap(other.below);
    for (; !other.below.empty(); other.below.pop()) {
      below.push(other.below.top());
    }
  }
};

}  // namespace

// Pools adjacent violators, from the tips up and the oldest first.
std::vector<double> ordered_ages(const std::vector<int>& parent,
                                 const std::vector<double>& wanted,
                                 const std::vector<double>& weight,
                                 const std::vector<bool>& fixed,
                                 const std::vector<bool>& tied) {
  const std::vector<int> order = preorder(parent);
  std::vector<Pool> pools(parent.size());
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    Pool& pool = pools[*node];
    pool.weight += weight[*node];
    pool.moment += weight[*node] * wanted[*node];
    pool.fixed = fixed[*node];
    if (pool.fixed) pool.least = wanted[*node];
    while (!pool.below.empty() && pool.below.top().first > pool.age()) {
      const int oldest = pool.below.top().second;
      pool.below.pop();
      pool.absorb(pools[oldest]);
    }
    if (parent[*node] == kNone) break;
    Pool& above = pools[parent[*node]];
    above.least = std::max(above.least, pool.least);
    if (pool.fixed) continue;
    if (tied[*node]) {
      above.absorb(pool);
    } else {
      above.below.emplace(pool.age(), *node);
    }
  }
  std::vector<double> ages(parent.size());
  for (const int node : order) {
    const Pool& pool = pools[node];
    ages[node] = pool.absorbed ? ages[parent[node]] : pool.age();
  }
  return ages;
}

}  // namespace evocurve
