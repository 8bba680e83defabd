// What holds a set of long curves: knots wherever they have detail, and perhaps
// a span that is smaller than those. It has coarse knots, and the shapes that
// the curves share. The coarse knots go wherever the shapes leave detail.
#ifndef EVOCURVE_OBSERVE_REDUCTION_H
#define EVOCURVE_OBSERVE_REDUCTION_H

#include "observe/readings.h"

namespace evocurve {

struct Reduction {
  Vector knots;
  Matrix cells;  // as a Layout has them
  // The variance that a curve loses by the reduction, as a share of the
  // noise's.
  double missed = 0;
  // Columns at the knots, or none if the knots alone are best.
  Matrix span = Matrix();
  // The degrees of freedom that its shapes took from the readings outside it.
  double fitted = 0;
};

// A channel takes the nearest of its own positions for each knot, or all of
// them if they are few or if it is not to be `reduced`.
Reduction choose_knots(const Readings& readings, bool reduced);

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_REDUCTION_H
