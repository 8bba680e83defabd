// The optimisers' step: the d that maximises
//
//   g' d - d' H d / 2,   with lower <= d <= upper and rows * d >= -slack.
#ifndef EVOCURVE_LINALG_QUADRATIC_H
#define EVOCURVE_LINALG_QUADRATIC_H

#include "linalg/panels.h"

namespace evocurve {

// d = 0 must be allowed. H may be singular, and a bound may be infinite.
struct Quadratic {
  Vector gradient;
  Matrix curvature;
  Vector lower;
  Vector upper;
  Matrix rows;
  Vector slack;
};

struct QuadraticStep {
  // Overshoots a bound by a rounding error, so that clamping lands on it.
  Vector move;
  double gain;
};

// An active-set method: O(n^3) for each constraint that it meets or leaves.
QuadraticStep maximise(const Quadratic& quadratic);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_QUADRATIC_H
