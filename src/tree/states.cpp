#include "tree/states.h"

#include <algorithm>
#include <cmath>

namespace evocurve {

StateChances state_chances(const Topology& tree, const std::vector<int>& known,
                           int states, double rate) {
  // The floor lets states differ across a branch of length zero.
  const auto across = [&](int node, const Vector& values) {
    const double lost = std::max(-std::expm1(-rate * tree.length[node]), 1e-12);
    return Vector((1 - lost) * values.array() + lost * values.mean());
  };
  StateChances result{Matrix::Ones(states, tree.size()), -std::log(states)};
  Matrix& chances = result.chances;
  for (int node = 0; node < tree.size(); ++node) {
    if (known[node] != kNone)
      chances.col(node) = Vector::Unit(states, known[node]);
  }
  const std::vector<int> order = preorder(tree.parent);
  for (auto node = order.rbegin(); node + 1 != order.rend(); ++node) {
    auto above = chances.col(tree.parent[*node]);
    above.array() *= across(*node, chances.col(*node)).array();
    const double total = above.sum();
    above /= total;
    result.loglik += std::log(total);
  }
  for (auto node = order.begin() + 1; node != order.end(); ++node) {
    auto own = chances.col(*node);
    const Vector others =
        chances.col(tree.parent[*node]).cwiseQuotient(across(*node, own));
    own.array() *= across(*node, others).array();
    own /= own.sum();
  }
  return result;
}

}  // namespace evocurve
