// Factorisations of dense matrices. Eigen's decompositions are slow to compile
// and make large objects, so only factor.cpp includes them.
#ifndef EVOCURVE_LINALG_FACTOR_H
#define EVOCURVE_LINALG_FACTOR_H

#include "linalg/panels.h"

namespace evocurve {

// covariance = vectors * diag(values) * vectors', largest value first.
struct Spectrum {
  Matrix vectors;
  // Positive: a value lost in rounding stands at the size of that rounding.
  Vector values;
  // The leading values that were computed. The others are lost in rounding.
  int rank = 0;
};

// O(n^3), or O(n^2 r) when the numerical rank r is low and `try_low_rank`.
Spectrum diagonalise(const Matrix& covariance, bool try_low_rank = false);

// An n by r matrix F with F F' = covariance, to the rounding error of numbers
// of size `scale`, by pivoted Cholesky. The covariance may be singular.
Matrix covariance_root(const Matrix& covariance, double scale);

// The same, to the rounding error of each variable's own variance. Any further
// rows are covariances of other variables with those, and get rows of F too.
Matrix graded_root(const Matrix& covariance);

// design = basis * triangle, where `basis` has orthonormal columns.
struct Orthogonalised {
  Matrix basis;
  Matrix triangle;
};
Orthogonalised orthogonalise(const Matrix& design);

// Orthonormal columns that span what the columns of `basis` do not.
Matrix complement_of(const Matrix& basis);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_FACTOR_H
