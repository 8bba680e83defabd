// The restricted likelihood of every linear combination of some series on a
// tree at once. For series Z and V = signal * K + nugget * I, the combination
// Z u has -2 log likelihood = log_det + u' (Z' P Z) u, less its constant.
#ifndef EVOCURVE_SOLVER_TREE_FORMS_H
#define EVOCURVE_SOLVER_TREE_FORMS_H

#include "solver/tree_plan.h"

namespace evocurve {

struct TreeForms {
  Vector log_det;  // of V and X' V^-1 X, for each V
  Matrix forms;    // a column for each V: the entries of Z' P Z
};

// For each pair of `signal` and `nugget`, at the plan's time scale. `series`
// and `design` have a row for each row of the plan. O(N k^2) for each pair.
TreeForms tree_forms(const TreePlan& plan, const Matrix& design,
                     const Matrix& series, const Vector& signal,
                     const Vector& nugget);

// Rows E with E' E = Z' P Z, for V = signal * K + diag(nuggets). They are the
// standardised contrasts of the series, less their part along the design.
Matrix tree_contrasts(const TreePlan& plan, const Matrix& design,
                      const Matrix& series, double signal,
                      const Vector& nuggets);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_TREE_FORMS_H
