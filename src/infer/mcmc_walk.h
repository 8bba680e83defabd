// Local Metropolis-Hastings moves of a dated tree, on cached messages.
#ifndef EVOCURVE_INFER_MCMC_WALK_H
#define EVOCURVE_INFER_MCMC_WALK_H

#include <vector>

#include "infer/cached_tree.h"
#include "infer/mcmc_ages.h"
#include "infer/mcmc_random.h"

namespace evocurve {

// The target is the prior times the modes' likelihood to the power `heat`. Each
// move is chosen at random, so any number of them is reversible. The root stays
// the same node.
class TreeWalk {
 public:
  TreeWalk(CachedTree& cache, const AgePrior& prior, double heat,
           Random& random);

  // Only ages move unless `rearrange`. Returns the change in the modes'
  // log-likelihood, times the heat.
  double run(int moves, bool rearrange);

 private:
  double heated() { return heat_ > 0 ? heat_ * cache_.loglik() : 0; }
  // Whether to keep the move that has just been made.
  bool keep(double log_hastings);

  double gather(double chance);

  void move_age();
  void move_group();
  void interchange();
  void regraft();
  int wander(int branch);

  CachedTree& cache_;
  const BinaryTree& tree_;
  const AgePrior& prior_;
  double heat_;
  Random& random_;
  double density_;
  std::vector<int> group_;
  std::vector<double> former_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MCMC_WALK_H
