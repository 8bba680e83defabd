#include "tree/ordered_ages.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

namespace evocurve {
namespace {

// Connected nodes that share one age.
struct Pool {
  double weight = 0;
  double moment = 0;
  double oldest_tip = 0;
  bool absorbed = false;
  // The age and top node of each pool just below.
  std::priority_queue<std::pair<double, int>> below;

  double age() const { return std::max(moment / weight, oldest_tip); }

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
std::vector<double> ordered_ages(const BinaryTree& tree,
                                 const std::vector<double>& wanted,
                                 const std::vector<double>& weight,
                                 const std::vector<bool>& tied) {
  const std::vector<int> order = preorder(tree.shape().parent);
  std::vector<Pool> pools(tree.size());
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    Pool& pool = pools[*node];
    pool.oldest_tip = tree.is_tip(*node)
                          ? tree.age(*node)
                          : std::numeric_limits<double>::lowest();
    if (tree.is_tip(*node)) continue;
    pool.weight = weight[*node];
    pool.moment = weight[*node] * wanted[*node];
    for (const int child : tree.children(*node)) {
      pool.oldest_tip = std::max(pool.oldest_tip, pools[child].oldest_tip);
      if (tree.is_tip(child)) continue;
      if (tied[child]) {
        pool.absorb(pools[child]);
      } else {
        pool.below.emplace(pools[child].age(), child);
      }
    }
    while (!pool.below.empty() && pool.below.top().first > pool.age()) {
      const int oldest = pool.below.top().second;
      pool.below.pop();
      pool.absorb(pools[oldest]);
    }
  }
  std::vector<double> ages = tree.ages();
  for (const int node : order) {
    if (tree.is_tip(node)) continue;
    const Pool& pool = pools[node];
    ages[node] = pool.absorbed ? ages[tree.parent(node)] : pool.age();
  }
  return ages;
}

}  // namespace evocurve
