#include "learn/table.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace evocurve {
namespace {

using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

// Which knots lie among a taxon's points, and not in a gap or beyond their
// ends. Relatives often share a gap, and would then seem alike in it.
Mask covered_knots(const Readings& readings, const Layout& layout, int taxon,
                   const std::vector<int>& nearest) {
  const Knots& knots = layout.knots;
  std::vector<int> cells;
  const Readings::Range range = readings.points_of_taxon(taxon);
  for (int point = range.begin; point < range.end; ++point)
    cells.push_back(readings.cell(point));
  std::sort(cells.begin(), cells.end());
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  const int positions = readings.positions();
  Mask covered = Mask::Constant(layout.size(), false);
  for (auto first = cells.begin(); first != cells.end();) {
    const int channel = *first / positions;
    const auto end =
        std::lower_bound(first, cells.end(), (channel + 1) * positions);
    const auto x = [&](int cell) { return readings.x()[cell % positions]; };
    const double reach = 1.01 * (x(*(end - 1)) - x(*first)) /
                         std::max(static_cast<double>(end - first) - 1, 1.0);
    auto own = covered.segment(Index{channel} * knots.size(), knots.size());
    for (; first != end; ++first) {
      const int knot = nearest[*first % positions];
      own[knot] = true;
      for (int k = knot + 1;
           k < knots.size() && knots.x[k] < x(*first) + reach / 2; ++k)
        own[k] = true;
      for (int k = knot - 1; k >= 0 && knots.x[k] > x(*first) - reach / 2; --k)
        own[k] = true;
    }
  }
  return covered;
}

// One taxon's estimates of the columns, their variances, and their `response`
// to its modes. The response is empty for a whole taxon: it is the loadings.
struct Estimates {
  Vector values;
  Vector variances;
  Matrix response;
  Mask covered;
};

// The conditional mean of the whole curve that the taxon might have had.
Estimates partial_estimates(const Leaves& leaves, int taxon,
                            const Columns& columns) {
  Matrix precision = leaves.precision[taxon];
  Vector shift = leaves.shift.col(taxon);
  regular(blur(columns.variances, columns.spread, precision, shift));
  const Vector total =
      columns.spread * columns.variances.array() + 1 / leaves.copies[taxon];
  const Matrix covariances = columns.loadings * total.asDiagonal();
  Matrix response = times(covariances, precision);
  return {times(covariances, shift), row_dots(response, covariances),
          std::move(response), Mask()};
}

}  // namespace

Table tabulate(const Readings& readings, const Layout& layout,
               const Leaves& leaves, const Columns& columns) {
  const Matrix& loadings = columns.loadings;
  std::vector<int> nearest(readings.partial_taxa() > 0 ? readings.positions()
                                                       : 0);
  for (int k = 0; k < static_cast<int>(nearest.size()); ++k)
    nearest[k] = nearest_place(layout.knots.x, readings.x()[k]);
  std::vector<Estimates> partial(leaves.size());
  const double whole = leaves.size() - readings.partial_taxa();
  Matrix target = whole * loadings;
  Vector count = Vector::Constant(layout.size(), whole);
  for (int taxon = 0; taxon < leaves.size(); ++taxon) {
    if (leaves.is_whole(taxon)) continue;
    Estimates& own = partial[taxon] = partial_estimates(leaves, taxon, columns);
    own.covered = covered_knots(readings, layout, taxon, nearest);
    const Vector counts = own.covered.cast<double>();
    target += counts.asDiagonal() * own.response;
    count += counts;
  }
  target = count.cwiseMax(1).cwiseInverse().asDiagonal() * target;
  const Matrix weighted = target * columns.variances.asDiagonal();
  const Eigen::ArrayXd signal = row_dots(weighted, target).array() + 1e-290;
  const Eigen::ArrayXd sd = signal.sqrt();
  const Vector own_signal =
      times(Matrix(loadings.cwiseAbs2()), columns.variances);
  const Vector own_error = row_dots(loadings, loadings);
  const Eigen::ArrayXd whole_slope =
      row_dots(loadings, weighted).array() / signal;

  Matrix values = times(loadings, leaves.shift);
  Matrix errors(layout.size(), leaves.size());
  for (int taxon = 0; taxon < leaves.size(); ++taxon) {
    auto value = values.col(taxon).array();
    auto error = errors.col(taxon).array();
    const Estimates& own = partial[taxon];
    if (leaves.is_whole(taxon)) {
      const double share = 1 / leaves.copies[taxon];
      value *= share / (whole_slope * sd);
      error = (columns.spread * own_signal + share * own_error).array() /
              (whole_slope.square() * signal);
    } else {
      const Eigen::ArrayXd slope =
          row_dots(own.response, weighted).array() / signal;
      value = own.covered.select(own.values.array() / (slope * sd), 0);
      error = own.covered.select(
          own.variances.array() / (slope.square() * signal), kUnknownCell);
    }
    value = (error < kUnknownCell).select(value, 0);
    error = (error < kUnknownCell)
                .select((error - columns.spread).max(1e-10), kUnknownCell);
  }
  const Vector weights =
      (count.array() > 0)
          .select(own_signal.cwiseProduct(
                      layout.for_each_channel(layout.knots.widths())),
                  0);
  return {values.transpose(), errors.transpose(), weights / weights.sum()};
}

double effective_traits(const Matrix& covariance) {
  return std::pow(covariance.trace(), 2) / covariance.squaredNorm();
}

double effective_traits(const Matrix& scatter, double count,
                        const Matrix& prior, double weight) {
  const double first = std::pow(scatter.trace(), 2);
  const double second = scatter.squaredNorm();
  // Both of its terms are unbiased.
  const double reciprocal =
      count > 1 ? (count * second - first) / ((count + 1) * first - 2 * second)
                : 0;
  const double share = (count - 1) / (count + weight);
  return std::clamp(
      1 / (share * reciprocal + (1 - share) / effective_traits(prior)), 1.0,
      static_cast<double>(scatter.rows()));
}

}  // namespace evocurve
