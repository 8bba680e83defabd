#include "learn/column_profile.h"

#include <algorithm>
#include <cmath>

#include "linalg/interrupt.h"
#include "solver/tree_pass.h"

namespace evocurve {
namespace {

constexpr int kMostScaleRounds = 12;
constexpr double kLeastScale = 1e-6;

// One column's likelihood at some scale, with its derivative and its average
// information in that scale.
struct Slope {
  double loglik;
  double gradient;
  double information;
};

Slope slope_of(const SeriesScore& score, int lane, double signal,
               double nugget) {
  const auto at = [&](const Lanes& values) { return values.data()[lane]; };
  const auto along = [&](const Directed& values) {
    return signal * at(values[kSignal]) + nugget * at(values[kNugget]);
  };
  return {-at(score.log_det + score.design_log_det + score.quadratic) / 2,
          (along(score.energy) - along(score.trace)) / 2,
          (signal * along(score.gram[kSignal]) +
           nugget * along(score.gram[kNugget])) /
              2};
}

// Moves the scale to the peak of -m (log t + q / t) / 2, where t is the scale
// plus a constant, and q and the constant match the slope. That is exact if the
// errors are zero or the taxa unrelated. Returns the gain in log-likelihood.
double step(const Slope& slope, double contrasts, double& scale,
            double& total) {
  const double g = slope.gradient;
  const double root =
      std::sqrt(g * g + 2 * contrasts * std::max(slope.information, 1e-100));
  const double from = contrasts / std::max(root - g, 1e-100);
  const double peak = from * (1 + 2 * g * from / contrasts);
  const double next = std::clamp(scale + peak - from,
                                 std::max(scale / 30, kLeastScale), scale * 30);
  total = std::max(from + next - scale, from / 30);
  scale = next;
  return contrasts * (std::log(from / total) + peak / from - peak / total) / 2;
}

}  // namespace

ColumnProfiles column_profiles(const TreePlan& plan, const Matrix& design,
                               const Table& table, const Vector& signal,
                               const Vector& nugget) {
  const int rows = plan.rows();
  const auto terms = static_cast<int>(design.cols());
  const Panels values(table.values);
  const Panels errors(table.errors);
  const Matrix blank(signal.size(), values.columns());
  ColumnProfiles result{blank, blank, blank};
  Series<TreePass> series(TreePass(plan), design);
  Panels scratch(rows, 3 * kLanes);
  series.pass.row_nuggets = scratch.panel(0);
  const auto score_at = [&](int panel, Index pair, const Lanes& scale) {
    count_work(400.0 * rows);
    SeriesScore score;
    vectorised([&] {
      for (int row = 0; row < rows; ++row)
        scratch.panel(0)[row] = errors.panel(panel)[row] + nugget[pair] * scale;
      score =
          series.regress(signal[pair] * scale, Lanes{}, values.panel(panel));
      series.differentiate(score, scratch.panel(1), scratch.panel(2));
      series.restrict_traces(terms, score);
    });
    return score;
  };
  for (int panel = 0; panel < values.count(); ++panel) {
    const int lanes = std::min(kLanes, values.columns() - panel * kLanes);
    Lanes scales = Lanes::all(1);
    for (Index pair = 0; pair < signal.size(); ++pair) {
      bool moving = true;
      for (int round = 0; moving && round < kMostScaleRounds; ++round) {
        const SeriesScore score = score_at(panel, pair, scales);
        moving = false;
        for (int lane = 0; lane < lanes; ++lane) {
          const int column = panel * kLanes + lane;
          const Slope slope = slope_of(score, lane, signal[pair], nugget[pair]);
          double scale = scales.data()[lane];
          const double gain =
              step(slope, rows - terms, scale, result.total(pair, column));
          result.loglik(pair, column) = slope.loglik + gain;
          result.scale(pair, column) = scale;
          scales.set(lane, scale);
          moving = moving || gain > 0.05;
        }
      }
    }
  }
  return result;
}

}  // namespace evocurve
