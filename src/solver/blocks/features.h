// A curve as r independent standard normal weights. With L L' the kernel's
// matrix on some knots u,
//
//   F(x) = a(x) c(x, u) L^-T,
//
// so F F' is M wherever x or x' is a knot, and falls short of it elsewhere.
#ifndef EVOCURVE_SOLVER_BLOCKS_FEATURES_H
#define EVOCURVE_SOLVER_BLOCKS_FEATURES_H

#include <vector>

#include "linalg/dense.h"
#include "model/kernel.h"

namespace evocurve {

class Features {
 public:
  Features() = default;
  // Leaves out knots that the others determine to working precision. The
  // kernel must outlive the features.
  Features(const Kernel& kernel, const Vector& knots, double lambda);

  Index size() const { return knots_.size(); }

  // F', a column for each position, and a matrix dF' such that dF F' + F dF' is
  // the derivative of F F' with respect to log lambda.
  Covariance at(const Axis& axis) const;
  // The same for very many positions, reusing the memory of `result`.
  void tabulate(const Axis& axis, int threads, Covariance& result) const;

 private:
  const Kernel* kernel_ = nullptr;
  double lambda_ = 0;
  Axis knots_;
  Cholesky factor_;
  Matrix whitened_slope_;  // L^-1 dc(u, u) L^-T
};

Matrix columns_of(const Matrix& matrix, const std::vector<int>& places);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_FEATURES_H
