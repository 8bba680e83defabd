// Heavy tails. A point is judged against its neighbours along x, a curve
// against the most similar other curve, and an individual against its mates. No
// tree and no covariance enter, so a slip cannot hide in a fit that it has
// spoiled, and taxa that diverged together vouch for each other.
//
// Each kind of departure z, in units of what is usual for it, has Student's
// distribution with estimated degrees of freedom nu, and so the weight
// (nu + 1) / (nu + z^2). The Gaussian takes weights down to kLeastPlainWeight
// as they are. Below that, readings are drawn in and gain a known error.
#ifndef EVOCURVE_OBSERVE_SCREEN_H
#define EVOCURVE_OBSERVE_SCREEN_H

#include "observe/readings.h"

namespace evocurve {

inline constexpr double kLeastPlainWeight = 0.2;

struct Discounts {
  Amendments amendments = Amendments(0, 3);
  // A row for each point or curve that was amended: the place in R of one of
  // its readings, 1 for a whole curve or else 0, and its weight.
  Matrix outliers = Matrix(0, 3);
  Vector freedom;  // nu of points, curves and individuals
};

// The readings have no layout yet. `unexplained` holds, for each taxon, the
// share of a departure that the mean's terms would leave.
Discounts screen(const Readings& readings, const Vector& unexplained);

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_SCREEN_H
