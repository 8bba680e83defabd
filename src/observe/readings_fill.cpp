// A long curve that lacks a few readings, or has a few twice, says nearly as
// much about its knots as a whole one does. It is made whole from its own least
// squares, which leaves those as they were.
#include <cstdlib>
#include <utility>

#include "observe/modes.h"

namespace evocurve {
namespace {

// How far the information about one knot, and about all, may be from a whole
// curve's.
constexpr double kMostLocalChange = 0.4;
constexpr double kMostChange = 0.05;

}  // namespace

// `whole` is the diagonal of a whole curve's B' B. An amended reading counts as
// missing.
bool Readings::is_nearly_whole(int curve, const Vector& whole) const {
  const Range range = points_of(curve);
  const auto cells = static_cast<int>(stencils_.size());
  if (whole_[curve] || std::abs(range.size() - cells) > kMostChange * cells)
    return false;
  std::vector<int> excess(cells, -1);
  for (int point = range.begin; point < range.end; ++point)
    excess[cell_[point]] += known(point) == 0 ? 1 : 0;
  Vector change = Vector::Zero(columns_);
  for (int cell = 0; cell < cells; ++cell)
    stencils_[cell].spread_squares(std::abs(excess[cell]), change.data());
  return change.sum() <= kMostChange * whole.sum() &&
         (change.array() <= kMostLocalChange * whole.array()).all();
}

Vector Readings::filled(int curve) const {
  Vector sums = Vector::Zero(columns_);
  add_sums(curve, sums.data());
  const Vector values =
      times(regular(Cholesky::of(gram(curve))).inverse(), sums);
  Vector total = Vector::Zero(static_cast<Index>(stencils_.size()));
  Vector count = total;
  const Range range = points_of(curve);
  for (int point = range.begin; point < range.end; ++point) {
    total[cell_[point]] += y_[point];
    ++count[cell_[point]];
  }
  for (Index cell = 0; cell < total.size(); ++cell) {
    total[cell] = count[cell] > 0 ? total[cell] / count[cell]
                                  : stencils_[cell].of(values.data());
  }
  return total;
}

void Readings::fill_small_gaps(const Layout& layout) {
  if (2 * layout.knots.size() > positions() || !given_.isZero(0) ||
      partial_taxa() == 0 || layout.grid.size() != positions() ||
      layout.grid != x_) {
    return;
  }
  Vector whole = Vector::Zero(columns_);
  for (const Stencil& own : stencils_) own.spread_squares(1, whole.data());
  std::vector<int> first{0};
  std::vector<int> cells;
  std::vector<double> y;
  std::vector<double> errors;
  cells.reserve(y_.size() + stencils_.size());
  y.reserve(cells.capacity());
  for (int curve = 0; curve < curves(); ++curve) {
    const auto [begin, end] = points_of(curve);
    if (is_nearly_whole(curve, whole)) {
      const Vector values = filled(curve);
      y.insert(y.end(), values.data(), values.data() + values.size());
      for (int cell = 0; cell < values.size(); ++cell) cells.push_back(cell);
      if (!known_.empty()) errors.resize(y.size());
      whole_[curve] = true;
      copies_[curve] = 1;
    } else {
      y.insert(y.end(), y_.begin() + begin, y_.begin() + end);
      cells.insert(cells.end(), cell_.begin() + begin, cell_.begin() + end);
      if (!known_.empty()) {
        errors.insert(errors.end(), known_.begin() + begin,
                      known_.begin() + end);
      }
    }
    first.push_back(static_cast<int>(y.size()));
  }
  first_point_ = std::move(first);
  cell_ = std::move(cells);
  y_ = std::move(y);
  known_ = std::move(errors);
  source_.clear();
}

}  // namespace evocurve
