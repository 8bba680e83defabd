#include "linalg/climb.h"

#include <cmath>
#include <utility>

#include "linalg/dense.h"
#include "linalg/factor.h"
#include "linalg/interrupt.h"
#include "linalg/quadratic.h"

namespace evocurve {
namespace {

constexpr int kMostSteps = 100;
constexpr int kStepsPerHessian = 10;
constexpr double kLongestStep = 2;
constexpr double kDifference = 2e-3;

bool is_held(const Surface& surface, Index k) {
  return surface.lower[k] == surface.upper[k];
}

Vector nudged(Vector point, Index k, double step) {
  point[k] += step;
  return point;
}

// The same eigenvectors with positive values, once the diagonal is 1.
Matrix made_definite(const Matrix& curvature) {
  const Vector scale = (curvature.diagonal().array().abs() + 1e-3).sqrt();
  const Matrix unit = curvature.cwiseQuotient(scale * scale.transpose());
  // diagonalise() takes a covariance, so the values are shifted above zero.
  const double shift = unit.norm() + 1;
  const Spectrum spectrum =
      diagonalise(unit + shift * Matrix::Identity(unit.rows(), unit.rows()));
  const Vector values = (spectrum.values.array() - shift).abs().max(1e-4);
  const Matrix vectors = scale.asDiagonal() * spectrum.vectors;
  return times(Matrix(vectors * values.asDiagonal()), vectors.transpose());
}

// Fills in the curvature, and the gradient if there is none.
void differentiate(const Surface& surface, const Vector& point,
                   Height& height) {
  const Index size = point.size();
  const bool analytic = surface.at(point).gradient.size() > 0;
  Matrix curvature = Matrix::Zero(size, size);
  Vector gain = Vector::Zero(size);
  if (!analytic) height.gradient.setZero(size);
  for (Index k = 0; k < size; ++k) {
    if (is_held(surface, k)) continue;
    const Vector ahead = nudged(point, k, kDifference);
    const Height there = surface.at(ahead);
    if (!std::isfinite(there.value)) continue;
    if (analytic) {
      curvature.col(k) = (height.gradient - there.gradient) / kDifference;
      continue;
    }
    gain[k] = there.value - height.value;
    const double back =
        surface.at(nudged(point, k, -kDifference)).value - height.value;
    height.gradient[k] = (gain[k] - back) / (2 * kDifference);
    curvature(k, k) = -(gain[k] + back) / (kDifference * kDifference);
    for (Index j = 0; j < k; ++j) {
      if (is_held(surface, j)) continue;
      const double both =
          surface.at(nudged(ahead, j, kDifference)).value - height.value;
      curvature(j, k) = curvature(k, j) =
          (gain[j] + gain[k] - both) / (kDifference * kDifference);
    }
  }
  for (Index k = 0; k < size; ++k) {
    if (is_held(surface, k)) curvature.row(k).setZero();
  }
  curvature = curvature.array().isFinite().select(curvature, 0);
  height.curvature = made_definite((curvature + curvature.transpose()) / 2);
}

// Forward differences, less their error under `curvature`.
Vector forward_gradient(const Surface& surface, const Peak& at,
                        const Matrix& curvature) {
  constexpr double kStep = 1e-4;
  Vector gradient = Vector::Zero(at.point.size());
  for (Index k = 0; k < gradient.size(); ++k) {
    if (is_held(surface, k)) continue;
    const double there = surface.at(nudged(at.point, k, kStep)).value;
    gradient[k] =
        (there - at.height.value) / kStep + kStep * curvature(k, k) / 2;
  }
  return gradient;
}

// Powell's damping keeps the curvature positive.
Matrix updated_curvature(const Peak& from, const Peak& to) {
  const Matrix& curvature = from.height.curvature;
  const Vector step = to.point - from.point;
  const Vector expected = times(curvature, step);
  const double predicted = step.dot(expected);
  Vector change = from.height.gradient - to.height.gradient;
  if (step.dot(change) < 0.2 * predicted) {
    const double share = 0.8 * predicted / (predicted - step.dot(change));
    change = share * change + (1 - share) * expected;
  }
  return curvature + change * change.transpose() / step.dot(change) -
         expected * expected.transpose() / predicted;
}

// The first of ever shorter steps that gains, or the last that was tried.
Peak step_from(const Surface& surface, const Peak& from,
               const QuadraticStep& step) {
  Peak next;
  for (const double share : {1.0, 0.4, 0.1, 0.02, 0.002}) {
    next.point = (from.point + share * step.move)
                     .cwiseMax(surface.lower)
                     .cwiseMin(surface.upper);
    next.height = surface.at(next.point);
    if (next.height.value > from.height.value + 0.01 * share * step.gain) break;
  }
  return next;
}

}  // namespace

Peak climb(const Surface& surface, const Vector& start, double tolerance) {
  Peak best{start.cwiseMax(surface.lower).cwiseMin(surface.upper), {}};
  best.height = surface.at(best.point);
  if (!std::isfinite(best.height.value)) return best;
  const bool informed = best.height.curvature.size() > 0;
  for (int count = 0; count < kMostSteps; ++count) {
    check_interrupt();
    if (!informed && count % kStepsPerHessian == 0)
      differentiate(surface, best.point, best.height);
    if (!best.height.gradient.allFinite()) break;
    const QuadraticStep step =
        maximise({best.height.gradient, best.height.curvature,
                  (surface.lower - best.point).cwiseMax(-kLongestStep),
                  (surface.upper - best.point).cwiseMin(kLongestStep),
                  Matrix(0, start.size()), Vector()});
    if (!(step.gain > tolerance)) break;
    Peak next = step_from(surface, best, step);
    if (!(next.height.value > best.height.value)) break;
    if (next.height.gradient.size() == 0) {
      next.height.gradient =
          forward_gradient(surface, next, best.height.curvature);
    }
    if (!informed) next.height.curvature = updated_curvature(best, next);
    best = std::move(next);
  }
  return best;
}

Vector variances_at(const Surface& surface, const Peak& peak) {
  Height height = surface.at(peak.point);
  if (height.curvature.size() == 0) differentiate(surface, peak.point, height);
  height.curvature.diagonal() =
      (1 + 1e-10) * height.curvature.diagonal().array() + 1.0 / 25;
  const std::optional<Cholesky> factor = Cholesky::of(height.curvature);
  const Vector variances = factor ? Vector(factor->inverse().diagonal())
                                  : Vector::Constant(peak.point.size(), 25);
  return (surface.lower.array() == surface.upper.array()).select(0, variances);
}

}  // namespace evocurve
