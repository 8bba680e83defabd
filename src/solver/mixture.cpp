#include "solver/mixture.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace evocurve {
namespace {

// variance = kept * variance + own * the part's + far * its shift^2.
struct Blend {
  double kept;
  double own;
  double far;
};

void blend(const Moments& part, const Blend& shares, int threads,
           Moments& result) {
  parallel_for(result.mean.count(), threads, [&](int panel, int /*thread*/) {
    const Lanes* centre = result.mean.panel(panel);
    const Lanes* mean = part.mean.panel(panel);
    Lanes* total = result.variance.panel(panel);
    const Lanes* variance = shares.own > 0 ? part.variance.panel(panel) : total;
    vectorised([&] {
      for (int row = 0; row < result.mean.rows(); ++row) {
        const Lanes shift = mean[row] - centre[row];
        total[row] = shares.kept * total[row] + shares.own * variance[row] +
                     shares.far * (shift * shift);
      }
    });
  });
}

}  // namespace

// The variance is a running weighted mean. The short steps come first, since
// they share what it starts from.
bool mix(const Predictor& predict, const Vector& weights,
         const Vector& leverages, int threads, Moments& result) {
  const auto count = static_cast<int>(weights.size());
  Moments part;
  const bool typical =
      leverages[count - 1] == 0 && predict(count - 1, false, part);
  const auto has_own = [&](int k) { return !typical && leverages[k] == 1; };
  double weight = weights[0];
  for (int k = 1; k < count; ++k) weight += has_own(k) ? 0 : weights[k];
  if (!predict(0, typical || weight == 0, result)) return false;
  if (typical) {
    std::swap(result.variance, part.variance);
  } else if (weight == 0) {
    result.variance = Panels(result.mean.rows(), result.mean.columns());
    result.variance.set_zero();
  }
  for (int k = 1; k < count; ++k) {
    if (has_own(k) || weights[k] == 0 || !predict(k, true, part)) continue;
    blend(part, {1, 0, leverages[k] * weights[k] / weight}, threads, result);
  }
  for (int k = 1; k < count; ++k) {
    if (!has_own(k) || !predict(k, false, part)) continue;
    weight += weights[k];
    const double share = weights[k] / weight;
    blend(part, {1 - share, share, share}, threads, result);
  }
  return weight > 0 || predict(0, false, result);
}

std::vector<int> sort_in_preorder(const Topology& tree, Query& query) {
  if (query.settings.size() > 0) return {};
  const std::vector<int> places = preorder_places(tree.parent, query.nodes);
  const Query given = query;
  for (int row = 0; row < query.size(); ++row) {
    query.nodes[row] = given.nodes[places[row]];
    query.design.row(row) = given.design.row(places[row]);
  }
  return inverse(places);
}

void write_bands(const Moments& moments, const std::vector<int>& source,
                 double quantile, int threads, Bands& bands) {
  constexpr int kRun = 128;
  const int rows = moments.mean.rows();
  parallel_for(moments.mean.count(), threads, [&](int panel, int /*thread*/) {
    const int last = std::min(moments.mean.columns(), (panel + 1) * kLanes);
    for (int begin = 0; begin < rows; begin += kRun) {
      for (int column = panel * kLanes; column < last; ++column) {
        for (int row = begin; row < std::min(rows, begin + kRun); ++row) {
          const int from = source.empty() ? row : source[row];
          const double mean = bands.mean(row, column) =
              moments.mean(from, column);
          // Rounding can leave a variance of zero just below it.
          const double variance = std::max(moments.variance(from, column), 0.0);
          const double sd = bands.sd(row, column) = std::sqrt(variance);
          bands.lower(row, column) = mean - quantile * sd;
          bands.upper(row, column) = mean + quantile * sd;
        }
      }
    }
  });
}

}  // namespace evocurve
