// The one use of R's LAPACK.
#ifndef EVOCURVE_LINALG_LAPACK_H
#define EVOCURVE_LINALG_LAPACK_H

namespace evocurve {

// Overwrites a finite symmetric `matrix`, of which it reads the lower triangle,
// with its eigenvectors. The `values` increase.
void lapack_eigen(int order, double* matrix, double* values);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_LAPACK_H
