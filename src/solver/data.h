// The data as R hands them over, and their summaries by position.
#ifndef EVOCURVE_SOLVER_DATA_H
#define EVOCURVE_SOLVER_DATA_H

#include <vector>

#include "solver/mean_basis.h"
#include "solver/route.h"

namespace evocurve {

inline constexpr double kLogTwoPi = 1.8378770664093454836;

// The measurements, as views of R's vectors. Indices count from one.
struct Points {
  Eigen::Map<const Eigen::VectorXi> taxon;
  Eigen::Map<const Eigen::VectorXi> position;
  Eigen::Map<const Vector> y;

  // Calls visit(taxon, position, y) for each point, counting from zero.
  template <class Visit>
  void each(const Visit& visit) const {
    for (Eigen::Index i = 0; i < y.size(); ++i) {
      visit(taxon[i] - 1, position[i] - 1, y[i]);
    }
  }
};

// Taxa and positions that all have measurements.
struct Data {
  Points points;
  std::vector<int> node;  // of each taxon
  Matrix design;          // a row for each taxon, of full column rank
  Axis axis;              // increasing
  MeanBasis basis;
  std::vector<int>
      individual;  // of each point, numbered over all taxa, or empty
  Vector knots;    // of a reduced basis, or empty
  bool markov;  // whether the covariance is that of route.h, with a Markov k_T
  Vector se;    // of each point, or empty
};

// Whether every taxon has the same number of points at each position.
bool on_common_grid(const Points& points, int taxa, int positions);

// A row for each position: its count, its mean, and the sum of squares about
// it.
Matrix position_moments(const Points& points, int positions);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_DATA_H
