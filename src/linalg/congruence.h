// A covariance in another basis, which need not be orthogonal.
#ifndef EVOCURVE_LINALG_CONGRUENCE_H
#define EVOCURVE_LINALG_CONGRUENCE_H

#include <optional>

#include "linalg/dense.h"
#include "linalg/factor.h"

namespace evocurve {

// Columns U, of determinant 1, with U' covariance U = diag(values). They are
// triangular, not orthogonal, and cost a tenth of what eigenvectors do. Empty
// unless the covariance is far from singular.
std::optional<Spectrum> decorrelate(const Matrix& covariance);

// columns' * symmetric * columns.
Matrix congruence(const Matrix& symmetric, const ConstBlock& columns);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_CONGRUENCE_H
