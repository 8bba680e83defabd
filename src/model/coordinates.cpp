#include "model/coordinates.h"

#include <cmath>
#include <utility>

namespace evocurve {
namespace {

// A logged value and the slope of its logarithm, or a square and its slope.
std::pair<double, double> transformed(const ParameterRow& row, double u) {
  const double unit = row.unit;
  const auto rising = [](double square, double log_slope) {
    return std::pair(square, square * log_slope);
  };
  switch (row.transform) {
    case Transform::kLogScale:
      return {unit * std::exp(u), 1};
    case Transform::kRate:
      return {unit / std::expm1(u), 1 / std::expm1(-u)};
    case Transform::kVariance:
      return {unit * u, unit};
    case Transform::kLogVariance:
      return rising(unit * std::exp(u), 1);
    case Transform::kLogSd:
      return rising(unit * unit * std::exp(2 * u), 2);
    case Transform::kFolded:
      return rising(unit * unit * std::pow(std::sinh(u), 4), 4 / std::tanh(u));
    case Transform::kFoldedShare:
      break;
  }
  const double odds = std::pow(std::sinh(u), 4);
  return rising(odds / (1 + odds), 4 / std::tanh(u) / (1 + odds));
}

double inverted(const ParameterRow& row, double value) {
  const double ratio = value / row.unit;
  const auto unfolded = [](double fourth) {
    return std::asinh(std::pow(fourth, 0.25));
  };
  switch (row.transform) {
    case Transform::kLogScale:
    case Transform::kLogVariance:
      return std::log(ratio);
    case Transform::kRate:
      return std::log1p(1 / ratio);
    case Transform::kVariance:
      return ratio;
    case Transform::kLogSd:
      return std::log(ratio / row.unit) / 2;
    case Transform::kFolded:
      return unfolded(ratio / row.unit);
    case Transform::kFoldedShare:
      break;
  }
  return unfolded(value / (1 - value));
}

}  // namespace

Accrual accrual_of(std::shared_ptr<const Process> process, double height) {
  return [process = std::move(process), height](double mu) {
    const Transition whole = process->accrued(height, mu);
    return Accrued{whole.variance, whole.variance > 0
                                       ? whole.variance_slope / whole.variance
                                       : 0};
  };
}

int Coordinates::place_of(int slot) const {
  for (int k = 0; k < size(); ++k) {
    if (rows[k].slot == slot) return k;
  }
  return kNone;
}

Mapped Coordinates::at(const Vector& point) const {
  Mapped result{given, Matrix::Zero(given.size(), size())};
  Vector& values = result.values;
  Matrix& slope = result.slope;
  for (int k = 0; k < size(); ++k) {
    const auto [value, rate] = transformed(rows[k], point[k]);
    values[rows[k].slot] = value;
    slope(rows[k].slot, k) = rate;
  }
  const double total = is_free(kSigma2) ? values[kSigma2] : 0;
  if (is_free(kNoise2)) {
    values[kNoise2] += floor + relative_floor * total;
    slope.row(kNoise2) += relative_floor * slope.row(kSigma2);
  }
  if (shares) {
    const double share = values[kSpecific2];
    values[kSigma2] = total * (1 - share);
    values[kSpecific2] = total * share;
    for (const int column : {place_of(kSigma2), place_of(kSpecific2)}) {
      const double by_total = slope(kSigma2, column);
      const double by_share = total * slope(kSpecific2, column);
      slope(kSigma2, column) = (1 - share) * by_total - by_share;
      slope(kSpecific2, column) = share * by_total + by_share;
    }
  }
  for (const ParameterRow& row : rows) {
    double& value = values[row.slot];
    if (row.accrued) {
      const Accrued accrued = accrual(values[kLogMu]);
      value /= accrued.variance;
      slope.row(row.slot) = slope.row(row.slot) / accrued.variance -
                            value * accrued.log_slope * slope.row(kLogMu);
    }
    if (!row.logged()) value = std::sqrt(value);
  }
  return result;
}

Vector Coordinates::point_of(const Vector& values) const {
  Vector untied = values;
  for (const ParameterRow& row : rows) {
    if (!row.logged()) untied[row.slot] *= values[row.slot];
    if (row.accrued) untied[row.slot] *= accrual(values[kLogMu]).variance;
  }
  if (shares) {
    untied[kSigma2] += untied[kSpecific2];
    untied[kSpecific2] /= untied[kSigma2];
  }
  untied[kNoise2] -=
      floor + (is_free(kSigma2) ? relative_floor * untied[kSigma2] : 0);
  Vector point(size());
  for (int k = 0; k < size(); ++k)
    point[k] = inverted(rows[k], untied[rows[k].slot]);
  return point;
}

// The slope is triangular but for the block that `shares` makes.
double Coordinates::log_jacobian(const Mapped& mapped) const {
  const Matrix& slope = mapped.slope;
  double total = 0;
  for (int k = 0; k < size(); ++k) {
    const int slot = rows[k].slot;
    double pivot = slope(slot, k);
    if (shares && slot == kSpecific2) {
      const int other = place_of(kSigma2);
      pivot -= slope(slot, other) * slope(kSigma2, k) / slope(kSigma2, other);
    }
    if (!rows[k].logged()) pivot /= 2 * std::pow(mapped.values[slot], 2);
    total += std::log(pivot);
  }
  return total;
}

}  // namespace evocurve
