#include "linalg/congruence.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace evocurve {

std::optional<Spectrum> decorrelate(const Matrix& covariance) {
  const std::optional<Cholesky> factor = Cholesky::of(covariance);
  if (!factor) return {};
  Matrix root = factor->inverse_root();
  // This bounds the condition number.
  if (!(root.squaredNorm() * covariance.trace() < 1e13)) return {};
  const Vector pivots = root.diagonal().cwiseInverse();
  for (Index j = 0; j < root.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      // Smaller entries change nothing, and their products would be subnormal.
      const double entry = root(i, j) * pivots[j];
      root(i, j) = std::abs(entry) < 1e-40 ? 0 : entry;
    }
  }
  return Spectrum{std::move(root), pivots.cwiseAbs2(),
                  static_cast<int>(covariance.rows())};
}

// A band of columns is read only down to its last entry that is not zero, so
// triangular columns cost a third as much.
Matrix congruence(const Matrix& symmetric, const ConstBlock& columns) {
  const Index count = columns.cols();
  const Index band = 24 * (1 + count / 192);
  Matrix result = Matrix::Zero(count, count);
  Index depth = 0;
  for (Index first = 0; first < count; first += band) {
    const Index width = std::min(band, count - first);
    const auto own = columns.middleCols(first, width);
    Index last = columns.rows();
    while (last > depth && own.row(last - 1).isZero(0)) --last;
    depth = last;
    const Matrix moved =
        times(symmetric.topLeftCorner(depth, depth), own.topRows(depth));
    accumulate(1, moved.transpose(),
               columns.topLeftCorner(depth, first + width),
               result.block(first, 0, width, first + width));
  }
  mirror(result);
  return result;
}

}  // namespace evocurve
