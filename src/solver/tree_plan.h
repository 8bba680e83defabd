// The part of pruning that all series share: the order of the steps, and every
// number that depends only on the tree, its lengths and mu.
#ifndef EVOCURVE_SOLVER_TREE_PLAN_H
#define EVOCURVE_SOLVER_TREE_PLAN_H

#include <vector>

#include "solver/message.h"
#include "solver/route.h"

namespace evocurve {

// One node and the branch above it. Data at a node that has children hang from
// it as one more child, on a branch that changes nothing, so only leaves have
// data. A pass keeps one working value for each depth, in slot `depth`; the
// parent's is in the slot before, and slot 0 stands above the root.
struct Step {
  int depth;
  int row;       // of the data at this leaf, or kNone
  int join;      // the contrast made with its siblings; kNone if it leads them
  bool informs;  // whether there are data at or below it
  Transition branch;
  double loading;     // of its message, at the foot of the branch
  Junction junction;  // its siblings' message first, its own second
};

class TreePlan {
 public:
  // `observed` holds the node of each row of data.
  TreePlan(const Structure& structure, const std::vector<int>& observed);

  // From now on the root's variance is at most this multiple of the most that
  // any node accrues below it.
  void limit_root(double multiple) { root_limit_ = multiple; }
  // Brings the steps up to date with mu, the lengths and the ratios.
  void set_branches(const Parameters& parameters);
  // Counts the times that they have changed.
  int version() const { return version_; }
  Rates rates(int step) const {
    return step == 0 ? Rates{0, 0}
                     : structure_.process->rates(steps_[step].branch, mu_);
  }

  // In preorder. Passes towards the root read them backwards.
  const std::vector<Step>& steps() const { return steps_; }
  int size() const { return static_cast<int>(steps_.size()); }
  int nodes() const { return structure_.tree.size(); }
  int rows() const { return rows_; }
  int slots() const { return slots_; }

  int step_of(int node) const { return step_of_[node]; }
  const Transition& above(int node) const {
    return steps_[step_of_[node]].branch;
  }
  int row_of(int node) const { return row_of_[node]; }
  // That of a step's branch, as set_branches() last had it. Zero at the root.
  double length(int step) const {
    return step == 0 || node_[step] == kNone ? 0 : lengths_[node_[step]];
  }
  int parent_of(int step) const { return parent_[step]; }

  // For each step, its place among `nodes`, or kNone.
  std::vector<int> places_of(const std::vector<int>& nodes) const;

  // The largest variance gained along one branch.
  double branch_variance() const { return branch_variance_; }
  // The most that any node accrues below the root.
  double accrued() const;
  // The variance of each queried node's h and s, where a = 1.
  Vector prior_variances(const Parameters& parameters,
                         const Query& query) const;

 private:
  void add_steps(const std::vector<int>& observed);
  void number_joins();
  void set_loadings();
  std::vector<double> variances(double at_root) const;  // at each step

  const Structure& structure_;
  std::vector<Step> steps_;
  std::vector<int> node_;    // of each step, or kNone for hung data
  std::vector<int> parent_;  // of each step
  std::vector<int> step_of_;
  std::vector<int> row_of_;
  int rows_;
  int slots_ = 0;
  double root_limit_ = 0;  // zero for none
  double mu_ = -1;
  std::vector<double> lengths_;
  std::vector<double> ratios_;
  int version_ = 0;
  double branch_variance_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_TREE_PLAN_H
