// Curves whose positions evolve too: y_i(x) = z_i(x + f_i(x)), where z has a
// squared exponential kernel and the shift f has the covariance
//
//   warp^2 k_T(i, j) exp(-(x - x')^2 / (2 warp_lambda^2)).
//
// Averaging over f turns z's correlation along x into
//
//   c = lambda / sqrt(S) exp(-(x - x')^2 / (2 S)),
//   S = lambda^2 + Var(f_i(x) - f_j(x')),
//
// which depends on the two nodes, so the covariance is not separable.
#ifndef EVOCURVE_SOLVER_DENSE_WARPED_H
#define EVOCURVE_SOLVER_DENSE_WARPED_H

#include <vector>

#include "solver/dense/site_covariance.h"

namespace evocurve {

class Warped final : public SiteCovariance {
 public:
  Warped(Structure structure, TreeKernel tree_kernel);

  void prepare(const Parameters& parameters,
               const std::vector<int>& nodes) override;
  double between(const CurveSite& a, const CurveSite& b,
                 Slopes* slopes) const override;

 private:
  Separable across_;  // everything but c
  double lambda_ = 0;
  double warp2_ = 0;
  double warp_lambda_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_DENSE_WARPED_H
