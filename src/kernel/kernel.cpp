#include "kernel/kernel.h"

#include <cmath>

namespace evocurve {
namespace {

// Correlations this small change nothing, and their products would be
// subnormal numbers, which are slow.
Correlation significant(const Correlation& correlation) {
  return correlation.value < 1e-40 ? Correlation{0, 0} : correlation;
}

}  // namespace

Matrix Kernel::between(const Axis& rows, const Axis& columns,
                       double lambda) const {
  Matrix result(rows.size(), columns.size());
  for (int j = 0; j < columns.size(); ++j) {
    for (int i = 0; i < rows.size(); ++i) {
      result(i, j) =
          rows.amplitude[i] * columns.amplitude[j] *
          significant(at(std::abs(rows.x[i] - columns.x[j]), lambda)).value;
    }
  }
  return result;
}

Covariance Kernel::within(const Axis& axis, double lambda) const {
  Covariance result{Matrix(axis.size(), axis.size()),
                    Matrix(axis.size(), axis.size())};
  for (int j = 0; j < axis.size(); ++j) {
    for (int i = j; i < axis.size(); ++i) {
      const Correlation c =
          significant(at(std::abs(axis.x[i] - axis.x[j]), lambda));
      const double scale = axis.amplitude[i] * axis.amplitude[j];
      result.value(j, i) = result.value(i, j) = scale * c.value;
      result.slope(j, i) = result.slope(i, j) = scale * c.slope;
    }
  }
  return result;
}

}  // namespace evocurve
