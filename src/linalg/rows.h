// Products with a diagonal matrix, which Eigen does one entry at a time.
#ifndef EVOCURVE_LINALG_ROWS_H
#define EVOCURVE_LINALG_ROWS_H

#include "linalg/dense.h"

namespace evocurve {

// result = kept * result + diag(scales) * matrix. With `kept` zero, the result
// is not read.
void add_scaled_rows(const Eigen::Ref<const Vector>& scales,
                     const ConstBlock& matrix, Block result, double kept = 1);

// diag(scales) * matrix.
Matrix scaled_rows(const Vector& scales, const ConstBlock& matrix);

// H * right, for an H with H + H' = `square`, at half the cost of times(). Only
// the lower triangle of the square is read.
Matrix half_times(const ConstBlock& square, const ConstBlock& right);

// The diagonal of rows * square * rows', for a symmetric `square`.
Vector sandwich_diagonal(const Matrix& rows, const ConstBlock& square);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_ROWS_H
