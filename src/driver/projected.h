// The climb over all of a large tree's branches: thousands of coordinates, most
// of which may end on a constraint. It takes limited-memory BFGS steps (Byrd,
// Nocedal and Schnabel 1994) to the nearest valid tree, at O(N) each. Nodes
// that meet in a polytomy move as one.
#ifndef EVOCURVE_DRIVER_PROJECTED_H
#define EVOCURVE_DRIVER_PROJECTED_H

#include "driver/objective.h"

namespace evocurve {

// The objective must be `large`.
Peak climb_projected(const Objective& objective, Peak from,
                     const Effort& effort);

}  // namespace evocurve

#endif  // EVOCURVE_DRIVER_PROJECTED_H
