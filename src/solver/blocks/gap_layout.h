// Points as whole curves on one grid, with gaps. A curve is an individual, or a
// taxon that has none, and has at most one point at each position.
#ifndef EVOCURVE_SOLVER_BLOCKS_GAP_LAYOUT_H
#define EVOCURVE_SOLVER_BLOCKS_GAP_LAYOUT_H

#include <vector>

#include "solver/sample.h"
#include "solver/tree_plan.h"

namespace evocurve {

// Consecutive curves, or gaps.
struct Range {
  Index first = 0;
  Index size = 0;
};

// Curves and gaps are numbered in preorder, so those below a step are a Range.
struct GapLayout {
  GapLayout(const Sample& sample, const TreePlan& plan);

  Matrix values;              // a column for each curve, with zero in its gaps
  std::vector<Range> curves;  // of each taxon
  std::vector<Range> gaps;    // at or below each step
  std::vector<int> position;  // of each gap
  std::vector<Index> curve;   // of each gap

 private:
  void add_curves(const Group& group, const Vector& residual, int taxon,
                  Index positions, std::vector<double>& cells);
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_GAP_LAYOUT_H
