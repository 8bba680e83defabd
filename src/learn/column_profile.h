// Each column of a table (see table.h) on its own, with the covariance
//
//   V = scale * (signal * K + nugget * I) + diag(error),
//
// and its restricted likelihood maximised over the scale.
#ifndef EVOCURVE_LEARN_COLUMN_PROFILE_H
#define EVOCURVE_LEARN_COLUMN_PROFILE_H

#include "learn/table.h"
#include "solver/tree_plan.h"

namespace evocurve {

// Each has a row for each pair of `signal` and `nugget`, and the table's
// columns.
struct ColumnProfiles {
  Matrix loglik;
  Matrix scale;
  // The likelihood in the scale is near that of the variance of independent
  // contrasts, where `total` is the scale plus what the errors add.
  Matrix total;
};

// The scales are near 1. Each starts from the one before, so the pairs should
// change gradually. O(N D) for each pair.
ColumnProfiles column_profiles(const TreePlan& plan, const Matrix& design,
                               const Table& table, const Vector& signal,
                               const Vector& nugget);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_COLUMN_PROFILE_H
