#include "learn/kernel_shape.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace evocurve {

double Stage::shortest() const {
  const Knots& knots = layout.knots;
  const double span =
      period > 0 ? std::min(period, knots.span()) : knots.span();
  return std::log(std::isnan(lambda) ? span / (knots.size() - 1) / 10 : lambda);
}

double Stage::longest() const {
  return std::log(std::isnan(lambda) ? 20 * layout.knots.span() : lambda);
}

double Stage::mean_variance(const Vector& diagonal) const {
  return layout.for_each_channel(layout.knots.widths()).dot(diagonal) /
         layout.channels();
}

Vector smooth_log_amplitude(const Layout& layout, const Vector& squares,
                            const Vector& count) {
  // As a share of the range of x. A window holds some 40 points or more.
  const double bandwidth = std::max(0.03, 16 * layout.channels() / count.sum());
  const Knots& knots = layout.knots;
  const int size = knots.size();
  Matrix weights = Matrix::Zero(size, size);
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      const double apart =
          knots.distance(knots.x[i], knots.x[j]) / (bandwidth * knots.span());
      if (apart < 8)
        weights(i, j) = weights(j, i) = std::exp(-apart * apart / 2);
    }
  }
  const auto smoothed = [&](const Vector& values) {
    const Matrix sums =
        times(weights,
              Eigen::Map<const Matrix>(values.data(), size, layout.channels()));
    return Eigen::ArrayXd(Eigen::Map<const Vector>(sums.data(), sums.size()));
  };
  // Where few curves were measured, the pooled variance makes up their number.
  const Eigen::ArrayXd seen = smoothed(count);
  const Eigen::ArrayXd lacking =
      (std::min(seen.maxCoeff() / 4, 10.0) - seen).max(0);
  const double pooled = squares.sum() / count.sum() + 1e-290;
  const Eigen::ArrayXd variance =
      (smoothed(squares) + lacking * pooled) / (seen + lacking) + 1e-6 * pooled;
  return (variance / variance.mean()).log() / 2;
}

Matrix across_channels(const Matrix& channels, const Matrix& block) {
  Matrix result(channels.rows() * block.rows(), channels.cols() * block.cols());
  for (Index j = 0; j < channels.cols(); ++j) {
    for (Index i = 0; i < channels.rows(); ++i) {
      result.block(i * block.rows(), j * block.cols(), block.rows(),
                   block.cols()) = channels(i, j) * block;
    }
  }
  return result;
}

KernelShape::KernelShape(const Stage& stage, Vector log_amplitude)
    : stage_(stage), log_amplitude_(std::move(log_amplitude)) {}

void KernelShape::set_lambda(double lambda) {
  if (lambda == lambda_) return;
  lambda_ = lambda;
  const Vector& x = stage_.layout.knots.x;
  correlation_ = stage_.kernel.within({x, Vector::Ones(x.size())}, lambda);
  if (stage_.channels.size() == 1) return;
  correlation_ = {across_channels(stage_.channels, correlation_.value),
                  across_channels(stage_.channels, correlation_.slope)};
}

Matrix KernelShape::scaled(const Matrix& correlation, double power) const {
  const Vector amplitude = (power * log_amplitude_).array().exp();
  return amplitude.asDiagonal() * correlation * amplitude.asDiagonal();
}

Matrix KernelShape::at(double lambda, double power) {
  set_lambda(lambda);
  return scaled(correlation_.value, power);
}

Matrix KernelShape::slope(double lambda, double power) {
  set_lambda(lambda);
  return scaled(correlation_.slope, power);
}

}  // namespace evocurve
