// How quickly curves lose their likeness along x, read straight from the data.
#ifndef EVOCURVE_SOLVER_VARIOGRAM_H
#define EVOCURVE_SOLVER_VARIOGRAM_H

#include <vector>

#include "solver/data.h"

namespace evocurve {

// For points of one curve that are 1, 2, 4, ... places apart: their mean
// distance, and sum (y - y')^2 / sum (y^2 + y'^2). It ends once that nears 1.
struct Variogram {
  std::vector<double> distance;
  std::vector<double> semivariance;
};

// `points.taxon` numbers the curves. Their order does not matter: a repeated
// point counts once, averaged over its measurements. O(m log n) for m points.
Variogram variogram(const Points& points, const Vector& x);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_VARIOGRAM_H
