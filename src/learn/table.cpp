#include "learn/table.h"

#include <algorithm>
#include <vector>

namespace evocurve {
namespace {

using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

// Which knots lie among a taxon's points, and not in a gap or beyond their
// ends. Relatives often share a gap, and would then seem alike in it.
Mask covered_knots(const Readings& readings, const Layout& layout, int taxon,
                   const std::vector<int>& nearest) {
  std::vector<int> cells;
  const Readings::Range curves = readings.curves_of(taxon);
  for (int curve = curves.begin; curve < curves.end; ++curve) {
    if (curve > curves.begin && readings.follows(curve)) continue;
    const auto [begin, end] = readings.points_of(curve);
    for (int point = begin; point < end; ++point)
      cells.push_back(readings.cell(point));
    const auto own = cells.end() - (end - begin);
    if (!std::is_sorted(own, cells.end())) std::sort(own, cells.end());
    std::inplace_merge(cells.begin(), own, cells.end());
    cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  }
  const int positions = readings.positions();
  Mask covered = Mask::Constant(layout.size(), false);
  for (auto first = cells.begin(); first != cells.end();) {
    const int channel = *first / positions;
    const Knots& knots = layout.own[channel];
    const auto end =
        std::lower_bound(first, cells.end(), (channel + 1) * positions);
    const auto x = [&](int cell) { return readings.x()[cell % positions]; };
    // Half a mean step reaches a knot midway, however that was rounded.
    const double reach = (1 + 1e-6) * (x(*(end - 1)) - x(*first)) /
                         std::max(static_cast<double>(end - first) - 1, 1.0);
    auto own = covered.segment(layout.first[channel], knots.size());
    for (; first != end; ++first) {
      const int knot = nearest[*first];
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
                            const ModeBasis& basis, double spread) {
  Vector shift;
  const ModeMessage message =
      leaves.alone(taxon, spread * basis.variances, shift);
  const Vector total =
      spread * basis.variances.array() + 1 / leaves.copies[taxon];
  const Matrix covariances = basis.loadings * total.asDiagonal();
  // The message is symmetric, so a full one needs no transposes.
  Matrix response =
      message.is_full()
          ? times(covariances, message.precision)
          : Matrix(message.weigh(covariances.transpose()).transpose());
  return {times(covariances, shift), row_dots(response, covariances),
          std::move(response), Mask()};
}

}  // namespace

Table tabulate(const Readings& readings, const Layout& layout,
               const Leaves& leaves, const ModeBasis& basis, double spread) {
  const Matrix& loadings = basis.loadings;
  const int positions = readings.partial_taxa() > 0 ? readings.positions() : 0;
  std::vector<int> nearest;  // to each cell, among its channel's knots
  for (const Knots& knots : layout.own) {
    for (int k = 0; k < positions; ++k)
      nearest.push_back(nearest_place(knots.x, readings.x()[k]));
  }
  std::vector<Estimates> partial(leaves.size());
  const double whole = leaves.size() - readings.partial_taxa();
  Matrix target = whole * loadings;
  Vector count = Vector::Constant(layout.size(), whole);
  for (int taxon = 0; taxon < leaves.size(); ++taxon) {
    if (leaves.is_whole(taxon)) continue;
    Estimates& own = partial[taxon] =
        partial_estimates(leaves, taxon, basis, spread);
    own.covered = covered_knots(readings, layout, taxon, nearest);
    const Vector counts = own.covered.cast<double>();
    add_scaled_rows(counts, own.response, target);
    count += counts;
  }
  target = count.cwiseMax(1).cwiseInverse().asDiagonal() * target;
  const Matrix weighted = target * basis.variances.asDiagonal();
  const Eigen::ArrayXd signal = row_dots(weighted, target).array() + 1e-290;
  const Eigen::ArrayXd sd = signal.sqrt();
  const Vector own_signal =
      times(Matrix(loadings.cwiseAbs2()), basis.variances);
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
      error = (spread * own_signal + share * own_error).array() /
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
                .select((error - spread).max(1e-10), kUnknownCell);
  }
  const Vector weights =
      (count.array() > 0).select(own_signal.cwiseProduct(layout.widths), 0);
  return {layout.padded(values.transpose(), 0),
          layout.padded(errors.transpose(), kUnknownCell),
          layout.padded(weights.transpose() / weights.sum(), 0).transpose()};
}

double effective_traits(const Layout& layout, const ModeBasis& basis) {
  const Matrix root = layout.widths.cwiseSqrt().asDiagonal() * basis.loadings *
                      basis.variances.cwiseSqrt().asDiagonal();
  return std::pow(root.squaredNorm(), 2) / outer_square(root).squaredNorm();
}

}  // namespace evocurve
