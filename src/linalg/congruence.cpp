#include "linalg/congruence.h"

namespace evocurve {

std::optional<Spectrum> decorrelate(const Matrix& covariance) {
  const std::optional<Cholesky> factor = Cholesky::of(covariance);
  if (!factor) return {};
  Matrix root = factor->inverse_root();
  // This bounds the condition number.
  if (!(root.squaredNorm() * covariance.trace() < 1e13)) return {};
  const Vector pivots = root.diagonal().cwiseInverse();
  root *= pivots.asDiagonal();
  // Smaller entries change nothing, and their products would be subnormal.
  return Spectrum{(root.array().abs() < 1e-40).select(0, root),
                  pivots.cwiseAbs2(), static_cast<int>(covariance.rows())};
}

Matrix congruence(const Matrix& symmetric, const ConstBlock& columns) {
  Matrix result = Matrix::Zero(columns.cols(), columns.cols());
  accumulate(1, columns.transpose(), times(symmetric, columns), result,
             Fill::kLower);
  mirror(result);
  return result;
}

}  // namespace evocurve
