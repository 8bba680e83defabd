// Passes over a tree that several threads share. The preorder is cut into a
// fixed number of runs. A step whose descendants all lie in its own run belongs
// to that run's part, and the few others to one last part. Sums that are kept
// by part therefore do not depend on the number of threads.
#ifndef EVOCURVE_SOLVER_BLOCKS_WALK_H
#define EVOCURVE_SOLVER_BLOCKS_WALK_H

#include <functional>
#include <vector>

#include "solver/tree_plan.h"

namespace evocurve {

class Walk {
 public:
  using Visitor = std::function<void(int step, int part)>;

  Walk(const TreePlan& plan, int threads);

  int parts() const { return runs_ + 1; }
  // Whether the step belongs to the last part.
  bool spans(int step) const { return step / length_ != last_[step] / length_; }
  // Those of its children that have data at or below them.
  const std::vector<int>& children(int step) const { return children_[step]; }

  // Visits every step: after its children, or before them.
  void up(const Visitor& visit) const;
  void down(const Visitor& visit) const;

 private:
  void each_run(bool upward, const Visitor& visit) const;
  int size() const { return static_cast<int>(last_.size()); }

  // The last of each step's descendants, which follow it without a break.
  std::vector<int> last_;
  std::vector<std::vector<int>> children_;
  int length_;  // of a run
  int runs_;
  int threads_;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_WALK_H
