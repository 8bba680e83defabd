#include "observe/weights.h"

#include <vector>

#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// The mean value of these points in each of so many groups.
template <class Group, class Value>
Eigen::ArrayXd means_by(Readings::Range points, Index groups,
                        const Group& group, const Value& value) {
  count_work(10.0 * points.size());
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(groups);
  Eigen::ArrayXd counts = sums;
  for (int point = points.begin; point < points.end; ++point) {
    const Index own = group(point);
    sums[own] += value(point);
    ++counts[own];
  }
  return sums / counts.max(1);
}

}  // namespace

bool Weights::follows(int curve) const {
  if (!readings_.follows(curve)) return false;
  const Readings::Range points = readings_.points_of(curve);
  return weights_.size() == 0 ||
         weights_.segment(points.begin, points.size()) ==
             weights_.segment(points.begin - points.size(), points.size());
}

void Weights::update(const Eigen::ArrayXd& variance,
                     const Eigen::ArrayXd& least) {
  const Readings::Range all{0, readings_.size()};
  const Index count = stretch_count(readings_);
  std::vector<Index> stretches(readings_.grid_cells().size());  // of each cell
  for (int cell = 0; cell < static_cast<int>(stretches.size()); ++cell)
    stretches[cell] = stretch_of(readings_, cell);
  const auto stretch = [&](int point) {
    return stretches[readings_.cell(point)];
  };
  const auto channel = [&](int point) { return readings_.channel(point); };

  const Eigen::ArrayXd known = means_by(
      all, readings_.channels(), channel,
      [&](int point) { return (*this)[point] * readings_.known(point); });
  const Eigen::ArrayXd noise = (variance - known).max(least).max(1e-6 * known);
  weights_.resize(all.size());
  for (int curve = 0; curve < readings_.curves(); ++curve) {
    const Readings::Range points = readings_.points_of(curve);
    const Eigen::ArrayXd own = means_by(points, count, stretch, [&](int point) {
      return readings_.known(point);
    });
    for (int point = points.begin; point < points.end; ++point)
      weights_[point] = 1 / (1 + own[stretch(point)] / noise[channel(point)]);
  }
  const Eigen::ArrayXd usual =
      means_by(all, count, stretch, [&](int point) { return weights_[point]; });
  for (int point = 0; point < all.size(); ++point)
    weights_[point] /= usual[stretch(point)];
}

}  // namespace evocurve
