#include "learn/matern_table.h"

#include <algorithm>
#include <cmath>

#include "linalg/special.h"

namespace evocurve {
namespace {

// What has fallen by so much in its logarithm is lost in rounding.
constexpr double kFallen = 40;
constexpr Index kRunLength = 128;
// Later runs would take over 100 MB, so they are computed afresh each time.
constexpr Index kKeptRuns = 1024;

}  // namespace

// The weights' peak has the width 1 / sqrt(nu).
MaternTable::MaternTable(const std::vector<double>& distances, double smoothest)
    : size_(static_cast<Index>(distances.size())),
      step_(std::min(0.6 / std::sqrt(smoothest), 0.2)) {
  const Eigen::Map<const Vector> all(distances.data(), size_);
  for (Index row = 1; row < size_; row += kRunLength) {
    const double reaching = 2 * std::log(all[row]) - std::log(2 * kFallen);
    if (row == 1) least_ = reaching;
    runs_.push_back({all.segment(row, std::min(kRunLength, size_ - row)),
                     static_cast<Index>((reaching - least_) / step_),
                     Matrix()});
  }
}

// A row for each length that counts: its weight, and the slopes of that.
Matrix MaternTable::weights(double lambda, double nu) const {
  const double centre = 2 * std::log(lambda);
  const double top = centre + std::log(2 + 1.5 * kFallen / nu);
  const double level = nu * std::log(nu) - std::lgamma(nu) + std::log(step_);
  const double drift = std::log(nu) + 1 - mean_log_gamma(nu);
  Matrix result = Matrix::Zero(
      static_cast<Index>(std::max((top - least_) / step_, 0.0)), 3);
  for (Index k = 0; k < result.rows(); ++k) {
    const double z = log_square(k) - centre;
    const double ratio = std::exp(z);
    const double height = level + nu * (z - ratio);
    if (height < -kFallen) continue;
    const double weight = std::exp(height);
    result.row(k) << weight, 2 * nu * (ratio - 1) * weight,
        nu * (z - ratio + drift) * weight;
  }
  return result;
}

Matrix MaternTable::at(double lambda, double nu) {
  const Matrix all = weights(lambda, nu);
  Matrix result = Matrix::Zero(size_, 3);
  result(0, 0) = 1;
  for (Index k = 0; k < static_cast<Index>(runs_.size()); ++k) {
    auto& [distances, first, gaussians] = runs_[k];
    const Index count = all.rows() - first;
    if (count <= 0) break;
    const Index known = gaussians.cols();
    if (known < count) gaussians.conservativeResize(distances.size(), count);
    for (Index j = known; j < count; ++j) {
      const auto apart = distances * std::exp(-log_square(first + j) / 2);
      gaussians.col(j) = (-apart.array().square() / 2).max(-2 * kFallen).exp();
    }
    accumulate(1, gaussians.leftCols(count), all.bottomRows(count),
               result.middleRows(1 + k * kRunLength, distances.size()));
    if (k >= kKeptRuns) gaussians.resize(0, 0);
  }
  return result;
}

}  // namespace evocurve
