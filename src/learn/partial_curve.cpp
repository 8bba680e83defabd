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
  const double weight = many ? 1 : units();
  sum.diagonal().array() += missing ? weight : 0;
  accumulate(missing ? -weight : weight, top, top.transpose(), sum,
             Fill::kLower);
  if (!many) return;
  mirror(precision);
  result += units() * precision;
}

Matrix WhiteEvidence::scores(const Vector& mean, double& total) const {
  if (!missing) {
    const Matrix residuals =
        values.colwise() - times(columns.transpose(), mean).col(0);
    total += residuals.squaredNorm();
    return times(columns, residuals);
  }
  Matrix residuals = Matrix::Zero(columns.rows(), values.cols());
  residuals.topRows(mean.size()) = values.colwise() - mean;
  accumulate(-1, columns, times(columns.transpose(), residuals), residuals);
  total += residuals.squaredNorm();
  return residuals.topRows(mean.size());
}

double WhiteEvidence::add_gradient(const Matrix& mean_variance,
                                   Matrix& sum) const {
  if (precision.size() > 0) {
    Matrix lost = times(precision, mean_variance);
    lost.diagonal().array() -= 1;
    accumulate(units(), lost, precision, sum, Fill::kLower);
    return -units() * inner(lost, precision);
  }
  const auto top = columns.topRows(sum.rows());
  const Matrix spread = times(mean_variance, top);
  // The terms in V are the symmetric part of lost V'.
  Matrix lost = missing ? Matrix(top - 2 * spread) : Matrix(-top);
  accumulate(1, top, times(top.transpose(), spread), lost);
  accumulate(missing ? units() / 2 : units(), lost, top.transpose(), sum,
             Fill::kLower);
  if (!missing) return -units() * inner(lost, top);
  accumulate(units() / 2, top, lost.transpose(), sum, Fill::kLower);
  sum.diagonal().array() -= units();
  return units() * (static_cast<double>(sum.rows()) - mean_variance.trace() -
                    inner(lost, top));
}

PartialCurve::PartialCurve(const ReducedCurves& sampled,
                           std::vector<Readings::Range> units,
                           bool has_individuals)
    : sampled_(sampled), units_(std::move(units)) {
  const Readings& readings = sampled.readings;
  for (int curve = units_[0].begin; curve < units_[0].end; ++curve) {
    copies_ += readings.copies(curve);
    const auto [begin, end] = readings.points_of(curve);
    for (int point = begin; point < end; ++point)
      has_known_errors_ = has_known_errors_ || readings.known(point) > 0;
  }
  for (const Readings::Range& unit : units_) {
    const std::optional<Shortfall>& lacking = sampled.shortfalls[unit.begin];
    if (lacking && unit.size() == 1 && !has_individuals)
      shortfalls_.push_back(&*lacking);
  }
}

bool PartialCurve::precedes(const Readings& readings, Readings::Range a,
                            Readings::Range b) {
  if (a.size() != b.size()) return a.size() < b.size();
  for (int place = 0; place < a.size(); ++place) {
    const Readings::Range first = readings.points_of(a.begin + place);
    const Readings::Range second = readings.points_of(b.begin + place);
    if (first.size() != second.size()) return first.size() < second.size();
    for (int i = first.begin, j = second.begin; i < first.end; ++i, ++j) {
      const std::pair own(readings.cell(i), readings.known(i));
      const std::pair other(readings.cell(j), readings.known(j));
      if (own != other) return own < other;
    }
  }
  return false;
}

// Many readings give way to as few as have the same `products` with their
// weights. Their values had these `squares`.
Matrix PartialCurve::condensed(const Matrix& products, double squares) {
  const Index size = products.cols();
  const std::optional<Cholesky> plain =
      Cholesky::of(products.topRows(size), 1e-6);
  Matrix result = plain ? Matrix(products.rows(), size) : graded_root(products);
  if (plain) {
    result << plain->root(),
        plain->whitened(products.bottomRows(products.rows() - size));
  }
  squares_ += squares - result.bottomRows(products.rows() - size).squaredNorm();
  return result;
}

// Of the curve at this place in each unit. The values are taken about the
// average, which keeps their digits.
Matrix PartialCurve::columns_of(int place, const Vector& average,
                                const Matrix& within_root) {
  const Readings& readings = sampled_.readings;
  const Readings::Range range = readings.points_of(units_[0].begin + place);
  const Index size = within_root.rows();
  const auto count = static_cast<Index>(units_.size());
  const bool few = range.size() <= size + 1;
  Matrix result = Matrix::Zero(size + count, few ? range.size() : size);
  Band band(few ? 0 : average.size());
  Matrix sums = Matrix::Zero(few ? 0 : average.size(), count);
  double squares = 0;
  Eigen::ArrayXd variances(range.size());
  for (int k = 0; k < range.size(); ++k) {
    const Stencil& stencil = readings.stencil(range.begin + k);
    variances[k] = noise2_ + readings.known(range.begin + k);
    const double weight = 1 / variances[k];
    if (few) {
      sampled_.span.spread(stencil, std::sqrt(weight), result.col(k).data());
    } else {
      add_to_band(stencil, weight, band);
    }
    const double level = stencil.of(average.data());
    for (Index unit = 0; unit < count; ++unit) {
      const int first = readings.points_of(units_[unit].begin + place).begin;
      const double y = readings.y(first + k) - level;
      if (few) {
        result(size + unit, k) = std::sqrt(weight) * y;
      } else {
        stencil.spread(weight * y, sums.col(unit).data());
        squares += weight * y * y;
      }
    }
  }
  log_det_ += variances.log().sum();
  if (!few) {
    result << sampled_.span.precision(band),
        sampled_.span.sums(sums).transpose();
    result = condensed(result, squares);
  }
  if (within_root.cols() == 0) return result;
  Matrix own =
      outer_square(times(result.topRows(size).transpose(), within_root));
  own.diagonal().array() += 1;
  const Cholesky factor = regular(Cholesky::of(std::move(own)));
  log_det_ += factor.log_det();
  return factor.whitened(std::move(result));
}

void PartialCurve::set_noise(double noise2, const Vector& average,
                             const Matrix& error, const Matrix& within_root) {
  const double before = std::exchange(noise2_, noise2);
  if (!shortfalls_.empty()) return;
  if (!has_known_errors_ && within_root.cols() == 0 && columns_.size() > 0) {
    columns_ *= std::sqrt(before / noise2);
    squares_ *= before / noise2;
    log_det_ += sampled_.readings.points_of(units_[0].begin).size() *
                std::log(noise2 / before);
    return;
  }
  const Index size = error.rows();
  const auto count = static_cast<Index>(units_.size());
  log_det_ = squares_ = 0;
  columns_.resize(size + count, 0);
  for (int place = 0; place < units_[0].size(); ++place) {
    const Matrix more = columns_of(place, average, within_root);
    columns_.conservativeResize(Eigen::NoChange, columns_.cols() + more.cols());
    columns_.rightCols(more.cols()) = more;
  }
  if (columns_.cols() > size + 1) {
    columns_ = condensed(times(columns_, columns_.topRows(size).transpose()),
                         columns_.bottomRows(count).squaredNorm());
  }
  const auto weights = columns_.topRows(size);
  columns_.bottomRows(count).rowwise() +=
      times(sampled_.average.transpose(), weights).row(0);
  unshared_ = Matrix::Identity(columns_.cols(), columns_.cols());
  accumulate(-1.0 / copies_, weights.transpose(), times(error, weights),
             unshared_, Fill::kLower);
}

std::optional<WhiteEvidence> PartialCurve::as_shortfall(
    const Cholesky& factor) const {
  const Shortfall& lacking = *shortfalls_[0];
  const Index size = lacking.values.size();
  Matrix columns(size + lacking.rest_root.cols(), lacking.reach.rows());
  columns.topRows(size) =
      std::sqrt(noise2_) * factor.whitened(lacking.reach).transpose();
  columns.bottomRows(lacking.rest_root.cols()) = lacking.rest_root.transpose();
  Matrix system = Matrix::Zero(columns.cols(), columns.cols());
  accumulate(1, columns.transpose(), columns, system, Fill::kLower);
  const std::optional<Cholesky> own = Cholesky::of(std::move(system));
  if (!own) return {};
  Matrix values(units_.size(), size);
  double squares = 0;
  for (Index unit = 0; unit < values.rows(); ++unit) {
    values.row(unit) = shortfalls_[unit]->values;
    squares += shortfalls_[unit]->squares / noise2_;
  }
  const auto df = static_cast<double>(
      sampled_.readings.points_of(units_[0].begin).size() - size);
  return WhiteEvidence{
      true, own->whitened(std::move(columns)),
      factor.whitened(std::move(values)).transpose(),
      static_cast<double>(units_.size()) *
          (df * std::log(noise2_) + factor.log_det() + own->log_det()),
      squares};
}

std::optional<WhiteEvidence> PartialCurve::whitened(const Cholesky& factor,
                                                    const Matrix& upper) const {
  if (!shortfalls_.empty()) return as_shortfall(factor);
  const Index size = upper.rows();
  const Index count = columns_.rows() - size;
  Matrix weights = triangle_times(upper, columns_.topRows(size));
  Matrix covariance = unshared_;
  accumulate(1, weights.transpose(), weights, covariance, Fill::kLower);
  const std::optional<Cholesky> own = Cholesky::of(std::move(covariance));
  if (!own) return {};
  Matrix columns(columns_.rows(), columns_.cols());
  columns << weights, columns_.bottomRows(count);
  columns = own->whitened(std::move(columns));
  return WhiteEvidence{
      false, columns.topRows(size), columns.bottomRows(count).transpose(),
      static_cast<double>(count) * (log_det_ + own->log_det()), squares_};
}

}  // namespace evocurve
