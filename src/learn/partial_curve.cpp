#include "learn/partial_curve.h"

#include <cmath>
#include <utility>

#include "linalg/factor.h"

namespace evocurve {

void WhiteEvidence::add_precision(Matrix& result) {
  const auto top = columns.topRows(result.rows());
  const bool many = 2 * top.cols() > top.rows();
  if (many) precision.setZero(top.rows(), top.rows());
  Matrix& sum = many ? precision : result;
  sum.diagonal().array() += missing ? 1 : 0;
  accumulate(missing ? -1 : 1, top, top.transpose(), sum, Fill::kLower);
  if (!many) return;
  mirror(precision);
  result += precision;
}

Vector WhiteEvidence::score(const Vector& mean, double& squares) const {
  if (!missing) {
    const Vector residuals = values - times(columns.transpose(), mean);
    squares += residuals.squaredNorm();
    return times(columns, residuals);
  }
  Vector residuals = Vector::Zero(columns.rows());
  residuals.head(mean.size()) = values - mean;
  accumulate(-1, columns, times(columns.transpose(), residuals), residuals);
  squares += residuals.squaredNorm();
  return residuals.head(mean.size());
}

double WhiteEvidence::add_gradient(const Matrix& mean_variance,
                                   Matrix& sum) const {
  if (precision.size() > 0) {
    const Matrix spread = times(precision, mean_variance);
    sum -= precision;
    accumulate(1, spread, precision, sum, Fill::kLower);
    return precision.trace() - inner(spread, precision);
  }
  const auto top = columns.topRows(sum.rows());
  const Matrix spread = times(mean_variance, top);
  // The terms in V are the symmetric part of lost V'.
  Matrix lost = missing ? Matrix(top - 2 * spread) : Matrix(-top);
  accumulate(1, top, times(top.transpose(), spread), lost);
  accumulate(missing ? 0.5 : 1, lost, top.transpose(), sum, Fill::kLower);
  if (!missing) return -inner(lost, top);
  accumulate(0.5, top, lost.transpose(), sum, Fill::kLower);
  sum.diagonal().array() -= 1;
  return static_cast<double>(sum.rows()) - mean_variance.trace() -
         inner(lost, top);
}

PartialCurve::PartialCurve(const ReducedCurves& sampled, Readings::Range curves,
                           int copies, bool has_individuals)
    : sampled_(sampled), curves_(curves), copies_(copies) {
  const std::optional<Shortfall>& lacking = sampled.shortfalls[curves.begin];
  if (lacking && curves.size() == 1 && !has_individuals) lacking_ = &*lacking;
}

// A long curve's readings give way to as few as have the same products. Those
// are taken about the average, which keeps their digits.
Matrix PartialCurve::columns_of(int curve, const Matrix& within_root) {
  const Readings& readings = sampled_.readings;
  const Readings::Range range = readings.points_of(curve);
  const Index size = within_root.rows();
  const Vector average = sampled_.span.values(sampled_.average);
  const bool few = range.size() <= size + 1;
  Matrix result = Matrix::Zero(size + 1, few ? range.size() : size + 1);
  Band band(few ? 0 : average.size());
  Vector sums = Vector::Zero(average.size());
  for (int point = range.begin; point < range.end; ++point) {
    const Stencil& stencil = readings.stencil(point);
    const double variance = noise2_ + readings.known(point);
    const double y = readings.y(point) - stencil.of(average.data());
    log_det_ += std::log(variance);
    plain_ = plain_ && readings.known(point) == 0;
    if (few) {
      auto column = result.col(point - range.begin);
      sampled_.span.spread(stencil, 1 / std::sqrt(variance), column.data());
      column[size] = y / std::sqrt(variance);
    } else {
      add_to_band(stencil, 1 / variance, band);
      stencil.spread(y / variance, sums.data());
      result(size, size) += y * y / variance;
    }
  }
  if (!few) {
    result.topLeftCorner(size, size) = sampled_.span.precision(band);
    result.row(size).head(size) = sampled_.span.sums(sums).transpose();
    mirror(result);
    result = graded_root(result);
  }
  result.row(size) += times(sampled_.average.transpose(), result.topRows(size));
  if (within_root.cols() == 0) return result;
  Matrix own =
      outer_square(times(result.topRows(size).transpose(), within_root));
  own.diagonal().array() += 1;
  const Cholesky factor = regular(Cholesky::of(std::move(own)));
  log_det_ += factor.log_det();
  plain_ = false;
  return factor.whitened(std::move(result));
}

void PartialCurve::set_noise(double noise2, const Matrix& error,
                             const Matrix& within_root) {
  const double before = std::exchange(noise2_, noise2);
  if (lacking_ != nullptr) return;
  if (plain_ && columns_.size() > 0) {
    columns_ *= std::sqrt(before / noise2);
    log_det_ += sampled_.readings.points_of(curves_.begin).size() *
                std::log(noise2 / before);
    return;
  }
  const Index size = error.rows();
  log_det_ = 0;
  columns_.resize(size + 1, 0);
  for (int curve = curves_.begin; curve < curves_.end; ++curve) {
    const Matrix more = columns_of(curve, within_root);
    columns_.conservativeResize(Eigen::NoChange, columns_.cols() + more.cols());
    columns_.rightCols(more.cols()) = more;
  }
  if (columns_.cols() > size + 1)
    columns_ = graded_root(outer_square(columns_));
  const auto weights = columns_.topRows(size);
  unshared_ = Matrix::Identity(columns_.cols(), columns_.cols());
  accumulate(-1.0 / copies_, weights.transpose(), times(error, weights),
             unshared_, Fill::kLower);
}

std::optional<WhiteEvidence> PartialCurve::whitened(const Cholesky& factor,
                                                    const Matrix& upper) const {
  const Index size = upper.rows();
  if (lacking_ != nullptr) {
    Matrix columns(size + lacking_->rest_root.cols(), lacking_->reach.rows());
    columns.topRows(size) =
        std::sqrt(noise2_) * factor.whitened(lacking_->reach).transpose();
    columns.bottomRows(lacking_->rest_root.cols()) =
        lacking_->rest_root.transpose();
    const std::optional<Cholesky> own =
        Cholesky::of(outer_square(columns.transpose()));
    if (!own) return {};
    const auto df = static_cast<double>(
        sampled_.readings.points_of(curves_.begin).size() - size);
    return WhiteEvidence{
        true, own->whitened(std::move(columns)),
        factor.whitened(lacking_->values.transpose()).transpose(),
        df * std::log(noise2_) + lacking_->squares / noise2_ +
            factor.log_det() + own->log_det()};
  }
  Matrix columns(size + 1, columns_.cols());
  auto weights = columns.topRows(size);
  weights = triangle_times(upper, columns_.topRows(size));
  columns.row(size) = columns_.row(size);
  Matrix covariance = unshared_;
  accumulate(1, weights.transpose(), weights, covariance, Fill::kLower);
  const std::optional<Cholesky> own = Cholesky::of(std::move(covariance));
  if (!own) return {};
  columns = own->whitened(std::move(columns));
  return WhiteEvidence{false, columns.topRows(size),
                       columns.row(size).transpose(),
                       log_det_ + own->log_det()};
}

}  // namespace evocurve
