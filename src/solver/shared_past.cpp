#include "solver/shared_past.h"

#include <limits>

#include "linalg/dense.h"
#include "linalg/interrupt.h"

namespace evocurve {

Matrix shared_past_covariance(const Matrix& in_time,
                              const Eigen::Ref<const Eigen::MatrixXi>& shared) {
  const Index count = shared.rows();
  Matrix result =
      Matrix::Constant(count, count, std::numeric_limits<double>::quiet_NaN());
  const auto factor = Cholesky::of(in_time);
  if (!factor) return result;
  Matrix rows(count, in_time.cols());
  for (Index a = 0; a < count; ++a) rows.row(a) = in_time.col(shared(a, a) - 1);
  const Matrix loadings = factor->whitened(rows).transpose();
  for (Index a = 0; a < count; ++a) {
    check_interrupt();
    for (Index b = a; b < count; ++b) {
      const int past = shared(b, a);
      result(b, a) = loadings.col(a).head(past).dot(loadings.col(b).head(past));
    }
  }
  mirror(result);
  return result;
}

}  // namespace evocurve
