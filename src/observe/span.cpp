#include "observe/span.h"

#include "linalg/rows.h"
#include "observe/modes.h"

namespace evocurve {

Span::Span(const Layout& layout, const Matrix& columns) : layout_(layout) {
  if (columns.size() == 0 || columns.cols() >= layout.size()) return;
  const Band whole = whole_band(layout);
  rows_ = columns.transpose();
  rows_ = regular(Cholesky::of(precision(whole))).whitened(columns).transpose();
  analysis_ = times_band(rows_, layout, whole).transpose();
}

Matrix Span::values(const Matrix& coordinates) const {
  return is_all() ? coordinates : times(rows_.transpose(), coordinates);
}

Matrix Span::coordinates(const Matrix& values) const {
  return is_all() ? values : times(analysis_.transpose(), values);
}

Matrix Span::sums(const Matrix& at_knots) const {
  return is_all() ? at_knots : times(rows_, at_knots);
}

Matrix Span::sums_at_knots(const Matrix& sums) const {
  return is_all() ? sums : times(analysis_, sums);
}

void Span::spread(const Stencil& stencil, double weight, double* sums) const {
  if (is_all()) return stencil.spread(weight, sums);
  for (int k = 0; k < 4; ++k) {
    Eigen::Map<Vector>(sums, size()) +=
        (weight * stencil.weight[k]) * rows_.col(stencil.knot[k]);
  }
}

Matrix Span::precision(const Band& band) const {
  if (is_all()) return unbanded(layout_, band);
  Matrix result = Matrix::Zero(size(), size());
  accumulate(1, times_band(rows_, layout_, band), rows_.transpose(), result,
             Fill::kLower);
  mirror(result);
  return result;
}

Matrix Span::covariance(const Matrix& at_knots) const {
  if (!is_all()) {
    const Matrix half = coordinates(half_times(at_knots, analysis_));
    return half + half.transpose();
  }
  Matrix result = at_knots;
  mirror(result);
  return result;
}

Matrix Span::adjoint_at_knots(const Matrix& adjoint) const {
  if (is_all()) return adjoint;
  Matrix result = Matrix::Zero(layout_.size(), layout_.size());
  accumulate(1, sums_at_knots(adjoint), analysis_.transpose(), result,
             Fill::kLower);
  return result;
}

Vector Span::variances(const Matrix& covariance) const {
  if (is_all()) return covariance.diagonal();
  return sandwich_diagonal(rows_.transpose(), covariance);
}

Matrix Span::noise_shape() const {
  return is_all() ? layout_.noise_shape() : Matrix::Identity(size(), size());
}

}  // namespace evocurve
