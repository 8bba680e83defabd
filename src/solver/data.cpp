#include "solver/data.h"

namespace evocurve {

bool on_common_grid(const Points& points, int taxa, int positions) {
  if (points.y.size() % taxa != 0 || points.y.size() / taxa < positions) {
    return false;
  }
  Eigen::MatrixXi count = Eigen::MatrixXi::Zero(taxa, positions);
  points.each(
      [&](int taxon, int position, double /*y*/) { ++count(taxon, position); });
  for (int column = 0; column < positions; ++column) {
    if ((count.col(column).array() != count(0, column)).any()) return false;
  }
  return true;
}

// Sums are taken about each position's first value, so that equal values give
// exactly zero and a large mean costs no digits.
Matrix position_moments(const Points& points, int positions) {
  Vector count = Vector::Zero(positions);
  Vector first = count;
  Vector total = count;
  Vector squares = count;
  points.each([&](int /*taxon*/, int position, double y) {
    if (count[position]++ == 0) first[position] = y;
    const double shift = y - first[position];
    total[position] += shift;
    squares[position] += shift * shift;
  });
  const Vector mean_shift = total.cwiseQuotient(count);
  Matrix result(positions, 3);
  result << count, first + mean_shift,
      (squares - total.cwiseProduct(mean_shift)).cwiseMax(0);
  return result;
}

}  // namespace evocurve
