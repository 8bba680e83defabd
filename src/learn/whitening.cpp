#include "learn/whitening.h"

#include <algorithm>
#include <cmath>

#include "linalg/factor.h"

namespace evocurve {
namespace {

constexpr Index kLeadingModes = 10;

// Under a prior worth w curves, the mean squared correlation between the modes
// of m curves is about 1 / w + 1 / m. Only what was seen adds to either term.
double weight_behind(double mean_square, const Scatter& scatter) {
  const double seen = std::pow(1 - scatter.missing, 2);
  return 1 / std::max(mean_square / seen - 1 / scatter.count, 1e-4);
}

// White noise in many positions fits any kernel and raises its weight, so the
// leading modes are judged apart: these `vectors` should be uncorrelated.
double leading_weight(const Matrix& vectors, const Scatter& scatter) {
  const Matrix sum = times(vectors.transpose(), times(scatter.sum, vectors));
  const Vector unit = sum.diagonal().cwiseAbs().cwiseSqrt().cwiseInverse();
  const auto size = static_cast<double>(sum.rows());
  const double squares =
      (unit.asDiagonal() * sum * unit.asDiagonal()).squaredNorm();
  return weight_behind((squares - size) / (size * (size - 1)), scatter);
}

// Modes down to the reciprocal of this, as a share of the first, count alike.
double reach_of(double weight) { return std::pow(weight / 10, 3) - 1; }

}  // namespace

double attested_weight(const Shrunk& shrunk) {
  return weight_behind(1 / shrunk.centre.weight + 1 / shrunk.scatter.count,
                       shrunk.scatter);
}

Matrix trusted_whitening(const Shrunk& shrunk, const Matrix& error,
                         const Vector& width) {
  const double weight = attested_weight(shrunk);
  if (reach_of(weight) <= 0) return {};
  const Vector root = width.cwiseSqrt();
  const Spectrum spectrum =
      diagonalise(root.asDiagonal() * shrunk.kernel * root.asDiagonal());
  const Matrix vectors = root.asDiagonal() * spectrum.vectors;
  const double leading = leading_weight(
      vectors.leftCols(std::min(kLeadingModes, width.size())), shrunk.scatter);
  const double reach = reach_of(std::min(weight, leading));
  if (!(reach > 0)) return {};
  const Eigen::ArrayXd kept =
      spectrum.values.array() + spectrum.values[0] / reach;
  const Eigen::ArrayXd noise =
      vectors.cwiseProduct(times(error, vectors)).colwise().sum();
  // A mode that its errors swamp is damped, not raised.
  const Vector gain = (kept[0] * kept).sqrt() / (kept + 2 * noise);
  return root.cwiseInverse().asDiagonal() *
         times(Matrix(spectrum.vectors * gain.asDiagonal()),
               vectors.transpose());
}

}  // namespace evocurve
