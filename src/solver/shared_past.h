// k_T for a process in time that need not be Markov. On a grid of times, a
// lineage is L e for independent innovations e, where L L' is the covariance in
// time. Two nodes have the same innovations up to their common ancestor and
// independent ones after it, so they are independent given their shared past.
#ifndef EVOCURVE_SOLVER_SHARED_PAST_H
#define EVOCURVE_SOLVER_SHARED_PAST_H

#include "linalg/panels.h"

namespace evocurve {

// `in_time` is the covariance at increasing times. `shared(a, b)` counts those
// up to the common ancestor of nodes a and b, so its diagonal gives the nodes'
// own times. All NaN unless `in_time` is positive definite. O(G^3 + M^2 G) for
// G times and M nodes.
Matrix shared_past_covariance(const Matrix& in_time,
                              const Eigen::Ref<const Eigen::MatrixXi>& shared);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_SHARED_PAST_H
