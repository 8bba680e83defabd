#include "linalg/lapack.h"

#include <R_ext/Lapack.h>

#include <stdexcept>
#include <vector>

namespace evocurve {

void lapack_eigen(int order, double* matrix, double* values) {
  // The sizes that dsyevd's manual asks for.
  const int reals = 1 + 6 * order + 2 * order * order;
  const int integers = 3 + 5 * order;
  std::vector<double> real_work(reals);
  std::vector<int> integer_work(integers);
  int status = 0;
  F77_CALL(dsyevd)
  ("V", "L", &order, matrix, &order, values, real_work.data(), &reals,
   integer_work.data(), &integers, &status FCONE FCONE);
  if (status != 0) throw std::runtime_error("LAPACK found no eigenvalues.");
}

}  // namespace evocurve
