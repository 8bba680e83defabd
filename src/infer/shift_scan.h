// The best branch for a shift, and how far it stands out from the rest of the
// tree. Its p-value is averaged over what the rest leaves uncertain, and is
// multiplied by the number of branches.
#ifndef EVOCURVE_INFER_SHIFT_SCAN_H
#define EVOCURVE_INFER_SHIFT_SCAN_H

#include "infer/curve_contrasts.h"

namespace evocurve {

struct ShiftScan {
  // The log-likelihood of a shift on the branch above each node, up to a
  // constant, or NaN where there can be none.
  Vector gains;
  double p_value;
};

// For a jump in the curves. Once the best is taken out, the sizes on the other
// branches (see curve_contrasts.h) are taken to follow
//
//   size / scale ~ F(modes, freedom),
//
// with priors that are flat in log scale and in 1 / sqrt(freedom). Gaussian
// curves would have all the contrasts as their freedom. Leaps, skew and
// drifting rates give less, and so a longer tail. A tree has twice as many
// branches as contrasts, so each counts by half.
//
// A long tail in a few directions is lost among the others. So the same is done
// with the sizes in the best jump's own direction, which are of one mode. A
// jump must stand out in both ways, so its chance is the greater of the two.
ShiftScan scan_jumps(const Topology& tree, double height,
                     const TestedCurves& curves, const Matrix& design);

// For a step in the `values` at these nodes, which are the logarithms of the
// contrasts' sizes. Beside it they drift by Brownian motion, with a prior that
// is flat in the root of the drift's share of their variance.
ShiftScan scan_steps(const Topology& tree, double height,
                     const std::vector<int>& nodes, const Vector& values,
                     const Matrix& design);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_SHIFT_SCAN_H
