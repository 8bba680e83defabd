#include "model/kernel.h"

#include <cmath>

namespace evocurve {

Axis Axis::subset(const std::vector<int>& places) const {
  Axis result{Vector(places.size()), Vector(places.size())};
  for (int k = 0; k < result.size(); ++k) {
    result.x[k] = x[places[k]];
    result.amplitude[k] = amplitude[places[k]];
  }
  return result;
}

// Correlations this small change nothing, and their products would be
// subnormal numbers, which are slow.
Correlation Kernel::apart(double difference, double lambda) const {
  const Correlation c = at(std::abs(difference), lambda);
  return c.value < 1e-40 ? Correlation{0, 0} : c;
}

Matrix Kernel::between(const Axis& rows, const Axis& columns,
                       double lambda) const {
  Matrix result(rows.size(), columns.size());
  for (int j = 0; j < columns.size(); ++j) {
    for (int i = 0; i < rows.size(); ++i) {
      result(i, j) = rows.amplitude[i] * columns.amplitude[j] *
                     apart(rows.x[i] - columns.x[j], lambda).value;
    }
  }
  return result;
}

Covariance Kernel::within(const Axis& axis, double lambda) const {
  Covariance result{Matrix(axis.size(), axis.size()),
                    Matrix(axis.size(), axis.size())};
  // On an even grid each diagonal repeats one distance.
  Vector distance = Vector::Constant(axis.size(), NAN);
  std::vector<Correlation> last(axis.size());
  for (int j = 0; j < axis.size(); ++j) {
    for (int i = j; i < axis.size(); ++i) {
      Correlation& c = last[i - j];
      if (axis.x[i] - axis.x[j] != distance[i - j]) {
        distance[i - j] = axis.x[i] - axis.x[j];
        c = apart(distance[i - j], lambda);
      }
      const double scale = axis.amplitude[i] * axis.amplitude[j];
      result.value(j, i) = result.value(i, j) = scale * c.value;
      result.slope(j, i) = result.slope(i, j) = scale * c.slope;
    }
  }
  return result;
}

}  // namespace evocurve
