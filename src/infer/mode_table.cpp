#include "infer/mode_table.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solver/point_route.h"

namespace evocurve {
namespace {

double median(Vector values) {
  double* const middle = values.data() + values.size() / 2;
  std::nth_element(values.data(), middle, values.data() + values.size());
  if (values.size() % 2 == 1) return *middle;
  return (*std::max_element(values.data(), middle) + *middle) / 2;
}

}  // namespace

double effective_characters(const ModeTable& table, double accrued) {
  const Vector weights = table.weights();
  double result = 0;
  for (Index j = 0; j < table.size(); ++j) {
    const double signal = table.signal[j] * accrued / 2;
    result +=
        weights[j] *
        (signal / (signal + table.variance.col(j).array())).square().mean();
  }
  return result;
}

void split_shares(const ModeTable& table, double accrued,
                  Eigen::Ref<Vector> result) {
  const Vector weights = table.weights();
  Matrix scores(table.taxa(), table.size());
  double all_noise = 0;
  double all_signal = std::numeric_limits<double>::min();
  for (Index j = 0; j < table.size(); ++j) {
    const double signal = table.signal[j] * accrued;
    const double noise = median(table.variance.col(j));
    const double weight =
        weights[j] * signal / std::pow(0.3 * signal + noise, 2);
    // Where a curve has gaps, a mode that it barely shows is drawn to the mean.
    scores.col(j) =
        std::sqrt(weight) * table.mean.col(j).array() *
        ((signal + noise) / (signal + table.variance.col(j).array())).min(1);
    all_noise += weight * noise;
    all_signal += weight * signal;
  }
  const Vector halves = row_dots(scores, scores) / 2;
  constexpr Index kBlock = 128;
  Index filled = 0;
  for (Index first = 0; first < table.taxa(); first += kBlock) {
    const Index rest = table.taxa() - first;
    const Matrix products =
        times(scores.bottomRows(rest),
              scores.middleRows(first, std::min(kBlock, rest)).transpose());
    for (Index j = 0; j < products.cols(); ++j) {
      const Index below = rest - j - 1;
      result.segment(filled, below) =
          ((halves.tail(below) - products.col(j).tail(below)).array() +
           (halves[first + j] - all_noise)) /
          all_signal;
      filled += below;
    }
  }
}

ModeTable resample_modes(const ModeTable& table,
                         const std::function<Index(Index)>& index) {
  ModeTable result = table;
  for (Index j = 0; j < table.size(); ++j) {
    const Index drawn = index(table.size());
    result.mean.col(j) = table.mean.col(drawn);
    result.variance.col(j) = table.variance.col(drawn);
    result.signal[j] = table.signal[drawn];
  }
  return result;
}

ModeTable mix_columns(const ModeTable& table, double uniform,
                      const NormalSource& normals) {
  const double traits = table.weight.sum();
  const auto sums = static_cast<Index>(traits - uniform);
  const Index count = std::max<Index>(sums, 1);
  const Vector share = (sums > 0 ? 1 / traits : 0) * table.weight;
  const Matrix mixing = share.cwiseSqrt().asDiagonal() *
                        normal_matrix(normals, table.size(), count);
  Vector lacking = Vector::Constant(table.taxa(), sums > 0 ? 0 : table.total);
  Vector variance = Vector::Zero(table.taxa());
  for (Index j = 0; j < table.size(); ++j) {
    for (Index i = 0; i < table.taxa(); ++i) {
      if (table.variance(i, j) > 1e6 * table.total) {
        lacking[i] += share[j] * table.total;
      } else {
        variance[i] += share[j] * table.variance(i, j);
      }
    }
  }
  Matrix mean = times(table.mean, mixing);
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i < table.taxa(); ++i) {
      double error = 0;
      if (lacking[i] > 0) normals(&error, 1);
      mean(i, j) += std::sqrt(lacking[i]) * error;
    }
  }
  return {mean, (variance + lacking).replicate(1, count),
          Vector::Constant(count, table.signal[0]),
          Vector::Constant(count, traits / static_cast<double>(count)),
          table.total};
}

}  // namespace evocurve
