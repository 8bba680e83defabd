#include "linalg/principal.h"

#include <algorithm>
#include <random>

#include "linalg/factor.h"
#include "linalg/interrupt.h"

namespace evocurve {
namespace {

constexpr int kSpareAxes = 8;
constexpr int kExactOrder = 160;
constexpr int kMostRounds = 40;

// An axis converges as the square of the ratio of the last value to its own.
bool settled(const Vector& now, const Vector& before, int count) {
  for (int axis = 0; axis < count; ++axis) {
    const bool clear = now[axis] > 1.5 * now[now.size() - 1];
    const double allowed = (clear ? 1e-10 : 0.02) * now[axis] + 1e-13 * now[0];
    if (std::abs(now[axis] - before[axis]) > allowed) return false;
  }
  return true;
}

// For data that have no more columns than rows.
Principal of_tall(const Panels& data, const Panels& transposed, int count,
                  int threads) {
  const int order = data.columns();
  const int block =
      order <= kExactOrder ? order : std::min(order, count + kSpareAxes);
  Panels image;
  Panels back;
  if (block == order) {
    multiply(transposed, data, back, threads);
    const Spectrum spectrum = diagonalise(back.matrix());
    const Matrix axes = spectrum.vectors.leftCols(count);
    multiply(data, Panels(axes), image, threads);
    return {axes, image.matrix(), spectrum.values.head(count)};
  }
  Matrix span = arbitrary_columns(order, block);
  Vector before = Vector::Zero(block);
  for (int round = 1;; ++round) {
    check_interrupt();
    span = orthogonalise(span).basis;
    multiply(data, Panels(span), image, threads);
    multiply(transposed, image, back, threads);
    const Matrix moved = back.matrix();
    const Spectrum core = diagonalise(span.transpose() * moved);
    if (round == kMostRounds || settled(core.values, before, count)) {
      const Matrix turn = core.vectors.leftCols(count);
      return {span * turn, product(image.matrix(), turn, threads),
              core.values.head(count)};
    }
    before = core.values;
    span = moved * core.vectors;
  }
}

}  // namespace

Matrix arbitrary_columns(Eigen::Index rows, Eigen::Index columns) {
  std::mt19937 bits;  // NOLINT(cert-msc32-c,cert-msc51-cpp): meant to repeat
  Matrix result(rows, columns);
  std::generate_n(result.data(), result.size(),
                  [&] { return static_cast<double>(bits()) * 0x1p-32 - 0.5; });
  return result;
}

Principal principal_axes(const Eigen::Ref<const Matrix>& data, int count,
                         int threads) {
  const Panels panels(data, threads);
  const Panels transposed = panels.transposed();
  if (data.rows() >= data.cols())
    return of_tall(panels, transposed, count, threads);
  const Principal dual = of_tall(transposed, panels, count, threads);
  const Vector size = dual.squares.cwiseSqrt();
  return {dual.scores * size.cwiseInverse().asDiagonal(),
          dual.axes * size.asDiagonal(), dual.squares};
}

}  // namespace evocurve
