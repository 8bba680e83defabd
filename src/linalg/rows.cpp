#include "linalg/rows.h"

#include <algorithm>

#include "linalg/loose.h"

namespace evocurve {

void add_scaled_rows(const Eigen::Ref<const Vector>& scales,
                     const ConstBlock& matrix, Block result, double kept) {
  vectorised([&] {
    const double* by = scales.data();
    const double old = kept;
    for (Index j = 0; j < matrix.cols(); ++j) {
      const double* from = matrix.col(j).data();
      double* to = result.col(j).data();
      each_run(scales.size(), [&](Index row, Index height) EVOCURVE_INLINED {
        Lanes value = load(by + row, 1, height) * load(from + row, 1, height);
        if (old != 0) value += old * load(to + row, 1, height);
        store(value, to + row, height);
      });
    }
  });
}

Matrix scaled_rows(const Vector& scales, const ConstBlock& matrix) {
  Matrix result(matrix.rows(), matrix.cols());
  add_scaled_rows(scales, matrix, result, 0);
  return result;
}

Matrix half_times(const ConstBlock& square, const ConstBlock& right) {
  constexpr Index kBand = 2 * Index{kLanes};
  Matrix result = Matrix::Zero(square.rows(), right.cols());
  Matrix corner;
  for (Index row = 0; row < square.rows(); row += kBand) {
    const Index height = std::min(kBand, square.rows() - row);
    corner =
        square.block(row, row, height, height).triangularView<Eigen::Lower>();
    corner.diagonal() /= 2;
    auto part = result.middleRows(row, height);
    accumulate(1, square.block(row, 0, height, row), right.topRows(row), part);
    accumulate(1, corner, right.middleRows(row, height), part);
  }
  return result;
}

// Each band of columns needs only its part of the lower triangle.
Vector sandwich_diagonal(const Matrix& rows, const ConstBlock& square) {
  constexpr Index kBand = 18;
  Matrix half = Matrix::Zero(rows.rows(), rows.cols());
  for (Index first = 0; first < square.cols(); first += kBand) {
    const Index width = std::min(kBand, square.cols() - first);
    Matrix band = square.block(first, first, square.rows() - first, width);
    band.bottomRows(band.rows() - width) *= 2;
    accumulate(1, rows.rightCols(band.rows()), band,
               half.middleCols(first, width));
  }
  return row_dots(half, rows);
}

}  // namespace evocurve
