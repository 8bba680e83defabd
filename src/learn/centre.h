// The centre of a learned covariance's prior, in the coordinates of a span:
//
//   C(x, x') = scale [a(x) a(x')]^power c(x, x') + height v(x) v(x'),
//
// where c is the kernel, and a and v are those of units.h. Channels are
// independent in the first term unless their correlation is given.
#ifndef EVOCURVE_LEARN_CENTRE_H
#define EVOCURVE_LEARN_CENTRE_H

#include <memory>
#include <optional>
#include <vector>

#include "learn/matern_table.h"
#include "observe/readings.h"

namespace evocurve {

// The coordinates that describe a prior.
enum Hyperparameter : int {
  kLogScale,
  kLogLength,
  kLogSmoothness,
  kLogNoise,  // of its variance
  kLogWeight,
  kLogHeight,
  kPower,
  kLogMeanSize,  // see scatter.h
  kHyperparameters
};

// The Matern kernel of this smoothness or, if that is zero, `kernel` itself.
std::shared_ptr<const Kernel> with_smoothness(
    const std::shared_ptr<const Kernel>& kernel, double smoothness);

class Centre {
 public:
  // If its smoothness is `free`, the kernel is any Matern. The span must
  // outlive it.
  Centre(const Span& span, std::shared_ptr<const Kernel> kernel, bool free,
         const Matrix& channels, Vector log_amplitude, Vector shape);

  bool is_free() const { return matern_.has_value(); }
  const Vector& shape() const { return shape_; }
  bool has_heights() const { return !shape_.isZero(0); }

  Vector amplitude(const Vector& point) const;
  Matrix at(const Vector& point);
  // The gradient of sum(adjoint * C), where C is what at(point) has just given.
  Vector gradient(const Vector& point, const Matrix& adjoint) const;

 private:
  void set_kernel(const Vector& point);

  const Span& span_;
  std::shared_ptr<const Kernel> kernel_;
  std::optional<MaternTable> matern_;  // if the smoothness is free
  Matrix channels_;                    // their correlation with each value
  Vector log_amplitude_;
  Vector shape_;
  Vector spanned_shape_;
  // The kernel is computed once for each distinct distance between knots.
  std::vector<double> distances_;
  Eigen::MatrixXi places_;  // its lower triangle
  // A row for each distance: c, and its slopes in log lambda and smoothness.
  Matrix table_;
  Eigen::Vector2d tabulated_;
  Matrix at_knots_;  // the lower triangle of the last first term
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_CENTRE_H
