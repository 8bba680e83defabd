// All the ages of a dated tree, or all the lengths of another, fitted together.
#ifndef EVOCURVE_INFER_BRANCH_FIT_H
#define EVOCURVE_INFER_BRANCH_FIT_H

#include <vector>

#include "infer/star.h"

namespace evocurve {

// Climbs until about `tolerance` of log-likelihood is left to gain, and returns
// the log-likelihood. The branch above each `tied` inner node has length zero
// and keeps it. Nodes that meet in a polytomy move as one, which a search of
// one age at a time could not make them do.
double fit_branches(CachedTree& cache, const TimeScale& scale, double tolerance,
                    const std::vector<bool>& tied);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_BRANCH_FIT_H
