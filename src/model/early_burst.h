// Brownian motion whose rate at time t since the root is exp(-t / mu):
//   k_T = mu (1 - exp(-u / mu)), for a common ancestor at time u.
#ifndef EVOCURVE_MODEL_EARLY_BURST_H
#define EVOCURVE_MODEL_EARLY_BURST_H

#include <cmath>
#include <vector>

#include "model/process.h"

namespace evocurve {

class EarlyBurst final : public TimedProcess {
 public:
  std::vector<Transition> tabulate(const Topology& tree,
                                   double mu) const override {
    std::vector<Transition> result(tree.size(), Transition{0, 0, 0, 0});
    std::vector<double> depth(tree.size());
    for (const int node : preorder(tree.parent)) {
      if (tree.parent[node] == kNone) continue;
      const double from = depth[tree.parent[node]];
      const double length = tree.length[node];
      depth[node] = from + length;
      const double rate = std::exp(-from / mu);
      const double variance = rate * accrued(length, mu);
      const double slope =
          variance * (1 + from / mu) - rate * length * std::exp(-length / mu);
      result[node] = {1, variance, 0, slope};
    }
    return result;
  }

  double accrued(double height, double mu) const override {
    return -mu * std::expm1(-height / mu);
  }
};

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_EARLY_BURST_H
