#include "observe/layout.h"

#include "observe/band.h"

namespace evocurve {
namespace {

template <class Wanted>
Vector entries_where(const Vector& values, const Wanted& wanted) {
  Vector result(values.size());
  Index count = 0;
  for (Index k = 0; k < values.size(); ++k) {
    if (wanted(k)) result[count++] = values[k];
  }
  return result.head(count);
}

}  // namespace

void add_square(const Stencil& stencil, double weight, Matrix& precision) {
  for (int k = 0; k < 4; ++k) {
    if (stencil.weight[k] == 0) continue;
    stencil.spread(weight * stencil.weight[k],
                   precision.col(stencil.knot[k]).data());
  }
}

void Layout::arrange() {
  first = {0};
  for (int c = 0; c < channels(); ++c) {
    const auto is_knot = [&](Index k) {
      const bool has = cells.size() == 0 ||
                       cells(nearest_place(grid, knots.x[k]), c) == kKnot;
      if (has) rows.push_back(c * knots.size() + static_cast<int>(k));
      return has;
    };
    own.push_back({entries_where(knots.x, is_knot), knots.period});
    first.push_back(first.back() + own[c].size());
  }
  x.resize(size());
  channel.resize(size());
  widths.resize(size());
  for (int c = 0; c < channels(); ++c) {
    x.segment(first[c], own[c].size()) = own[c].x;
    channel.segment(first[c], own[c].size()).setConstant(c);
    widths.segment(first[c], own[c].size()) = own[c].widths();
  }
}

Vector Layout::grid_of(int c) const {
  return entries_where(grid, [&](Index k) { return is_read(k, c); });
}

// The knots lie on the grid, so B has the rows of the identity among its own.
Matrix Layout::noise_shape() const {
  const Matrix whole = unbanded(*this, whole_band(*this));
  return whole.isIdentity(0) ? whole : Cholesky::of(whole).value().inverse();
}

Matrix Layout::held(const Matrix& table) const {
  return Matrix::NullaryExpr(size(), table.cols(), [&](Index i, Index j) {
    return table(rows[i], j);
  });
}

Matrix Layout::interpolated(const Matrix& values) const {
  if (cells.size() == 0) return values;
  Matrix result(knots.size() * channels(), values.cols());
  for (int row = 0; row < result.rows(); ++row) {
    const Stencil at = stencil(row / knots.size(), knots.x[row % knots.size()]);
    for (Index j = 0; j < values.cols(); ++j)
      result(row, j) = at.of(values.col(j).data());
  }
  return result;
}

Matrix Layout::padded(const Matrix& columns, double filler) const {
  Matrix result = Matrix::Constant(columns.rows(),
                                   Index{knots.size()} * channels(), filler);
  for (int k = 0; k < size(); ++k) result.col(rows[k]) = columns.col(k);
  return result;
}

}  // namespace evocurve
