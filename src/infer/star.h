// The likelihood as a function of the three branches at one inner node, with
// the rest of the tree held. Each value costs two joins, whatever the tree's
// size.
#ifndef EVOCURVE_INFER_STAR_H
#define EVOCURVE_INFER_STAR_H

#include "infer/cached_tree.h"

namespace evocurve {

// The times that the optimisers measure their steps by.
struct TimeScale {
  double height;   // about the depth of the tips
  double longest;  // no age or length exceeds it
};

struct Site {
  Joint joint;
  double loglik;  // of the whole tree
};

// Valid until the tree's next move.
class Star {
 public:
  // Where a node meets its sibling.
  static Star at_parent(CachedTree& cache, int node, const TimeScale& scale);
  // Where a detached node would meet the branch above `target`.
  static Star on_branch(CachedTree& cache, int node, int target,
                        const TimeScale& scale);

  // Whether any age lies between the two children and the node above.
  bool feasible() const { return !dated_ || youngest_ <= oldest_; }
  // A joint well inside the branch, and otherwise like `former`.
  Site guess(const Joint& former) const;
  // The best age, or the best three lengths in a tree without dates.
  Site optimise(const Joint& start) const;
  // The same, but the branch that is met keeps its length.
  Site slide(const Joint& start) const;

 private:
  Star(CachedTree& cache, int node, int sibling, int top,
       const TimeScale& scale);

  Joint at_age(double age) const;
  double local(const Joint& joint) const;
  Site site(const Joint& joint, double local_loglik) const;
  // Maximises over one of the lengths, and updates `value` to match.
  void optimise_length(Joint& joint, double Joint::*length,
                       double& value) const;

  const Modes& modes_;
  const Message& own_;
  const Message& sibling_;
  const Message& above_;
  TimeScale scale_;
  bool dated_;
  bool at_root_;
  double own_age_;
  double sibling_age_;
  double youngest_;
  double oldest_;
  double span_;  // from the sibling to the node above
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_STAR_H
