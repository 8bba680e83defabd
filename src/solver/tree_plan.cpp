#include "solver/tree_plan.h"

#include <algorithm>
#include <cmath>

namespace evocurve {

TreePlan::TreePlan(const Structure& structure, const std::vector<int>& observed)
    : structure_(structure),
      step_of_(structure.tree.size()),
      row_of_(structure.tree.size(), kNone),
      rows_(static_cast<int>(observed.size())) {
  add_steps(observed);
  number_joins();
}

void TreePlan::add_steps(const std::vector<int>& observed) {
  const std::vector<int>& parent = structure_.tree.parent;
  std::vector<bool> is_leaf(parent.size(), true);
  for (const int node : parent) {
    if (node != kNone) is_leaf[node] = false;
  }
  for (int row = 0; row < rows_; ++row) row_of_[observed[row]] = row;
  steps_.reserve(parent.size());
  const auto add = [&](int node, int above, int row) {
    const int depth = above == kNone ? 1 : steps_[above].depth + 1;
    steps_.push_back({depth, row, kNone, row != kNone, {1, 0, 0, 0}, 0, {}});
    node_.push_back(node);
    parent_.push_back(above);
    slots_ = std::max(slots_, depth + 1);
  };
  for (const int node : preorder(parent)) {
    const int row = row_of_[node];
    step_of_[node] = size();
    add(node, parent[node] == kNone ? kNone : step_of_[parent[node]],
        is_leaf[node] ? row : kNone);
    if (row != kNone && !is_leaf[node]) add(kNone, step_of_[node], row);
  }
}

// Joins count down as the pass goes up, so the root's contrast is number 0.
void TreePlan::number_joins() {
  int join = rows_;
  for (int index = size() - 1; index > 0; --index) {
    Step& step = steps_[index];
    if (!step.informs) continue;
    Step& above = steps_[parent_[index]];
    if (above.informs) step.join = --join;
    above.informs = true;
  }
}

void TreePlan::set_branches(const Parameters& parameters) {
  const std::vector<double>& lengths = parameters.lengths_on(structure_.tree);
  if (parameters.mu == mu_ && lengths == lengths_ &&
      parameters.ratios == ratios_)
    return;
  const Process& process = *structure_.process;
  const std::vector<Transition> table =
      process.tabulate(structure_.tree, parameters);
  mu_ = parameters.mu;
  lengths_ = lengths;
  ratios_ = parameters.ratios;
  ++version_;
  parallel_runs(size(), 4096, structure_.threads, [&](int begin, int end) {
    for (int index = begin; index < end; ++index) {
      if (node_[index] == kNone) continue;
      steps_[index].branch = !table.empty() ? table[node_[index]]
                             : index == 0
                                 ? process.at_root()
                                 : process.along(lengths[node_[index]], mu_);
    }
  });
  if (root_limit_ > 0) {
    double& root = steps_[0].branch.variance;
    root = std::min(root, root_limit_ * accrued());
  }
  set_loadings();
}

double TreePlan::accrued() const {
  const std::vector<double> all = variances(0);
  return *std::max_element(all.begin(), all.end());
}

std::vector<double> TreePlan::variances(double at_root) const {
  std::vector<double> result(size(), at_root);
  for (int index = 1; index < size(); ++index) {
    const Transition& branch = steps_[index].branch;
    result[index] =
        branch.decay * branch.decay * result[parent_[index]] + branch.variance;
  }
  return result;
}

void TreePlan::set_loadings() {
  std::vector<double> loading(slots_);
  branch_variance_ = 0;
  for (int index = size() - 1; index >= 0; --index) {
    Step& step = steps_[index];
    if (!step.informs) continue;
    step.loading = step.row != kNone ? 1 : loading[step.depth];
    if (index == 0) break;
    branch_variance_ = std::max(branch_variance_, step.branch.variance);
    // A smaller loading changes nothing, and its square would be subnormal.
    const double carried = step.loading * step.branch.decay;
    const double own = std::abs(carried) < 1e-40 ? 0 : carried;
    double& joined = loading[step.depth - 1];
    if (step.join != kNone) step.junction = Junction(joined, own);
    joined = step.join == kNone ? own : step.junction.loading;
  }
}

std::vector<int> TreePlan::places_of(const std::vector<int>& nodes) const {
  std::vector<int> place(size(), kNone);
  for (int i = 0; i < static_cast<int>(nodes.size()); ++i)
    place[step_of_[nodes[i]]] = i;
  return place;
}

Vector TreePlan::prior_variances(const Parameters& parameters,
                                 const Query& query) const {
  const std::vector<double> variance = variances(steps_[0].branch.variance);
  Vector result(query.size());
  for (int target = 0; target < query.size(); ++target) {
    result[target] =
        query.sigma2(parameters) * variance[step_of_[query.nodes[target]]] +
        query.specific2(parameters);
  }
  return result;
}

}  // namespace evocurve
