#include "learn/centre.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "model/any_matern.h"
#include "observe/constants.h"

namespace evocurve {

std::shared_ptr<const Kernel> with_smoothness(
    const std::shared_ptr<const Kernel>& kernel, double smoothness) {
  if (smoothness == 0) return kernel;
  return std::make_shared<AnyMatern>(smoothness);
}

Centre::Centre(const Span& span, std::shared_ptr<const Kernel> kernel,
               bool free, const Matrix& channels, Vector log_amplitude,
               Vector shape)
    : span_(span),
      kernel_(std::move(kernel)),
      channels_(Matrix::NullaryExpr(shape.size(), channels.cols(),
                                    [&](Index i, Index c) {
                                      return channels(span.layout().channel[i],
                                                      c);
                                    })),
      log_amplitude_(std::move(log_amplitude)),
      shape_(std::move(shape)),
      spanned_shape_(span.coordinates(shape_)),
      places_(Eigen::MatrixXi::Zero(shape_.size(), shape_.size())),
      tabulated_(NAN, NAN),
      at_knots_(Matrix::Zero(shape_.size(), shape_.size())) {
  const Layout& layout = span.layout();
  const int size = layout.size();
  const double rounding = 1e-13 * layout.x.cwiseAbs().maxCoeff() + 1e-300;
  std::unordered_map<std::int64_t, int> numbers;  // by the order of meeting
  std::vector<std::pair<double, int>> met;
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      const double apart = channels_(i, layout.channel[j]) == 0
                               ? 0
                               : std::abs(layout.x[i] - layout.x[j]);
      const auto [entry, added] =
          numbers.try_emplace(static_cast<std::int64_t>(apart / rounding),
                              static_cast<int>(met.size()));
      if (added) met.emplace_back(apart, entry->second);
      places_(i, j) = entry->second;
    }
  }
  std::sort(met.begin(), met.end());
  std::vector<int> ranks(met.size());
  for (const auto& [distance, number] : met) {
    if (distances_.empty() || distance - distances_.back() > rounding)
      distances_.push_back(distance);
    ranks[number] = static_cast<int>(distances_.size()) - 1;
  }
  places_ = places_.unaryExpr([&](int number) { return ranks[number]; });
  table_.setZero(static_cast<Index>(distances_.size()), 3);
  if (free) matern_.emplace(distances_, constants.smoothest);
}

void Centre::set_kernel(const Vector& point) {
  if (point.segment<2>(kLogLength) == tabulated_) return;
  tabulated_ = point.segment<2>(kLogLength);
  const double lambda = std::exp(point[kLogLength]);
  if (matern_) {
    table_ = matern_->at(lambda, std::exp(point[kLogSmoothness]));
    return;
  }
  for (Index k = 0; k < table_.rows(); ++k) {
    const Correlation c = kernel_->apart(distances_[k], lambda);
    table_.row(k) << c.value, c.slope, 0;
  }
}

Vector Centre::amplitude(const Vector& point) const {
  return (point[kPower] * log_amplitude_).array().exp();
}

Matrix Centre::at(const Vector& point) {
  set_kernel(point);
  const Vector sd = std::exp(point[kLogScale] / 2) * amplitude(point);
  const Matrix scaled = sd.asDiagonal() * channels_;
  for (Index j = 0; j < sd.size(); ++j) {
    const auto own = scaled.col(span_.layout().channel[j]);
    for (Index i = j; i < sd.size(); ++i)
      at_knots_(i, j) = sd[j] * own[i] * table_(places_(i, j));
  }
  Matrix result = span_.covariance(at_knots_);
  if (has_heights()) {
    accumulate(std::exp(point[kLogHeight]), spanned_shape_,
               spanned_shape_.transpose(), result);
  }
  return result;
}

Vector Centre::gradient(const Vector& point, const Matrix& adjoint) const {
  const Vector sd = std::exp(point[kLogScale] / 2) * amplitude(point);
  const Matrix scaled = sd.asDiagonal() * channels_;
  const Matrix lower = span_.adjoint_at_knots(adjoint);
  Vector by_distance = Vector::Zero(table_.rows());
  Vector by_position = Vector::Zero(sd.size());
  for (Index j = 0; j < sd.size(); ++j) {
    const auto own = scaled.col(span_.layout().channel[j]);
    for (Index i = j + 1; i < sd.size(); ++i)
      by_distance[places_(i, j)] += 2 * sd[j] * own[i] * lower(i, j);
    const Index below = sd.size() - j - 1;
    const auto products =
        lower.col(j).tail(below).cwiseProduct(at_knots_.col(j).tail(below));
    by_position.tail(below) += products;
    by_position[j] += products.sum() + lower(j, j) * at_knots_(j, j);
  }
  Vector result = Vector::Zero(kHyperparameters);
  result[kLogScale] = by_position.sum();
  result[kLogLength] = by_distance.dot(table_.col(1));
  result[kLogSmoothness] = by_distance.dot(table_.col(2));
  result[kLogHeight] = std::exp(point[kLogHeight]) *
                       inner(spanned_shape_, times(adjoint, spanned_shape_));
  result[kPower] = 2 * by_position.dot(log_amplitude_);
  return result;
}

}  // namespace evocurve
