// The maximum of a smooth function of a few coordinates, inside a box. For
// loops that would otherwise cross into R hundreds of times.
#ifndef EVOCURVE_LINALG_CLIMB_H
#define EVOCURVE_LINALG_CLIMB_H

#include <functional>

#include "linalg/panels.h"

namespace evocurve {

// Derivatives that are left empty are taken by differences. A value that is
// not finite marks a bad point.
struct Height {
  double value;
  Vector gradient = Vector();
  Matrix curvature = Matrix();  // minus the Hessian, or an information matrix
};

// Coordinates should be scaled so that a step of 1 is a long one. One whose
// bounds are equal is held.
struct Surface {
  std::function<Height(const Vector&)> at;
  Vector lower;
  Vector upper;
};

struct Peak {
  Vector point;
  Height height;
};

// Newton and BFGS steps, until less than `tolerance` is left to gain.
Peak climb(const Surface& surface, const Vector& start, double tolerance);

// The variance of each coordinate at a peak of a log-likelihood: zero if it is
// held, and at most 25.
Vector variances_at(const Surface& surface, const Peak& peak);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_CLIMB_H
