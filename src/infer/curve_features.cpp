#include "infer/curve_features.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// Pools adjacent violators, so that the values rise. Gives the weighted sum of
// squares that this costs each leading part of them, the empty one first.
Vector make_rising(Eigen::Ref<Vector> values, const Vector& weights) {
  struct Pool {
    double mean;
    double weight;
    Index first;
  };
  std::vector<Pool> pools;
  Vector costs = Vector::Zero(values.size() + 1);
  for (Index k = 0; k < values.size(); ++k) {
    Pool own{values[k], weights[k], k};
    costs[k + 1] = costs[k];
    for (; !pools.empty() && pools.back().mean > own.mean; pools.pop_back()) {
      const Pool& last = pools.back();
      const double weight = last.weight + own.weight;
      const double apart = last.mean - own.mean;
      costs[k + 1] += apart * apart * last.weight * own.weight / weight;
      own = {own.mean + apart * last.weight / weight, weight, last.first};
    }
    pools.push_back(own);
  }
  for (Index end = values.size(); !pools.empty(); pools.pop_back()) {
    const Pool& last = pools.back();
    values.segment(last.first, end - last.first).setConstant(last.mean);
    end = last.first;
  }
  return costs;
}

// How many of the values belong to the rising part of the best peak.
Index rising_part(const Vector& values, const Vector& weights) {
  Vector forwards = values;
  Vector backwards = values.reverse();
  const Vector rise = make_rising(forwards, weights);
  const Vector fall = make_rising(backwards, weights.reverse());
  Index best = 0;
  (rise + fall.reverse()).minCoeff(&best);
  return best;
}

// Each row's greatest `value(k)` for k below `end`, and the
// first `place(row, k)` that has it. That is found by bisecting the running
// maxima, so that the loop over the rows has no branch.
template <class Value, class Place>
void find_greatest(Index end, const Value& value, const Place& place,
                   Eigen::Ref<Vector> greatest, Eigen::Ref<Vector> where) {
  greatest = value(0);
  Eigen::ArrayXXd leading(greatest.size(), end);
  for (Index k = 0; k < end; ++k) {
    greatest = greatest.cwiseMax(value(k));
    leading.col(k) = greatest;
  }
  for (Index row = 0; row < greatest.size(); ++row) {
    Index low = 0;
    for (Index size = end; size > 1; size -= size / 2)
      low += leading(row, low + size / 2 - 1) < greatest[row] ? size / 2 : 0;
    where[row] = place(row, low);
  }
}

}  // namespace

Matrix curve_features(const ConstBlock& curves, const Vector& x, double reach) {
  count_work(10.0 * static_cast<double>(curves.size()));
  const Index size = x.size();
  Matrix result = Matrix::Zero(curves.rows(), kFeatures);
  find_greatest(
      size, [&](Index k) { return curves.col(k); },
      [&](Index row, Index k) {
        if (k == 0 || k == size - 1) return x[k];
        const double rise =
            (curves(row, k) - curves(row, k - 1)) / (x[k] - x[k - 1]);
        const double fall =
            (curves(row, k) - curves(row, k + 1)) / (x[k + 1] - x[k]);
        return (x[k - 1] + x[k] +
                (x[k + 1] - x[k - 1]) * rise / (rise + fall)) /
               2;
      },
      result.col(kPeakHeight), result.col(kPeakPosition));
  std::vector<std::pair<Index, Index>> stretches;
  const double least = std::min(reach, x[size - 1] - x[0]) * (1 - 1e-9);
  for (Index start = 0, end = 0; start < size; ++start) {
    while (end < size && x[end] - x[start] <= least) ++end;
    if (end < size) stretches.emplace_back(start, end);
  }
  result.rightCols(2).setConstant(std::numeric_limits<double>::quiet_NaN());
  if (stretches.empty()) return result;
  find_greatest(
      static_cast<Index>(stretches.size()),
      [&](Index k) {
        const auto [start, end] = stretches[k];
        return (curves.col(end) - curves.col(start)) *
               (1 / (x[end] - x[start]));
      },
      [&](Index /*row*/, Index k) {
        return (x[stretches[k].first] + x[stretches[k].second]) / 2;
      },
      result.col(kSteepestRise), result.col(kSteepestPosition));
  for (Index k = 1; k < x.size(); ++k) {
    const auto left = curves.col(k - 1).array();
    const auto right = curves.col(k).array();
    result.col(kArea).array() += (x[k] - x[k - 1]) / 2 * (left + right);
    result.col(kBreadth).array() +=
        (x[k] - x[k - 1]) *
        ((left.max(right) - result.col(kPeakHeight).array() / 2) /
         ((left - right).abs() + 1e-290))
            .max(0)
            .min(1);
  }
  result.col(kBreadth) = (result.col(kPeakHeight).array() > 0)
                             .select(result.col(kBreadth),
                                     std::numeric_limits<double>::quiet_NaN());
  return result;
}

Vector with_shape(Vector values, const Vector& weights, Shape shape) {
  count_work(20.0 * static_cast<double>(values.size()));
  std::vector<Index> known;
  for (Index k = 0; k < values.size(); ++k) {
    if (std::isfinite(values[k]) && weights[k] > 0) known.push_back(k);
  }
  const auto size = static_cast<Index>(known.size());
  Vector y =
      Vector::NullaryExpr(size, [&](Index k) { return values[known[k]]; });
  const Vector w =
      Vector::NullaryExpr(size, [&](Index k) { return weights[known[k]]; });
  const Index rising = shape == Shape::kPeaked       ? rising_part(y, w)
                       : shape == Shape::kIncreasing ? size
                                                     : 0;
  make_rising(y.head(rising), w);
  y.tail(size - rising) *= -1;
  make_rising(y.tail(size - rising), w.tail(size - rising));
  y.tail(size - rising) *= -1;
  for (Index k = 0; k < size; ++k) values[known[k]] = y[k];
  return values;
}

}  // namespace evocurve
