// How many knots a set of curves needs.
#ifndef EVOCURVE_OBSERVE_REDUCTION_H
#define EVOCURVE_OBSERVE_REDUCTION_H

#include <vector>

#include "observe/readings.h"

namespace evocurve {

struct Reduction {
  Vector knots;
  // The variance at a point that twice the knots would catch, as a share of
  // what they would leave. Zero if the knots are the grid.
  double missed = 0;
};

// The fewest knots that leave only white noise, as judged on a sample of the
// taxa in `order`. A short grid is its own knots.
Reduction choose_knots(const Readings& readings, const std::vector<int>& order);

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_REDUCTION_H
