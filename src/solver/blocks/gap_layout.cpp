#include "solver/blocks/gap_layout.h"

#include <cmath>
#include <limits>
#include <map>

namespace evocurve {

GapLayout::GapLayout(const Sample& sample, const TreePlan& plan)
    : curves(sample.taxa()), gaps(plan.size()) {
  const Index positions = sample.axis.size();
  std::vector<double> cells;
  for (int index = 0; index < plan.size(); ++index) {
    const int taxon = plan.steps()[index].row;
    gaps[index].first = static_cast<Index>(position.size());
    if (taxon == kNone) continue;
    add_curves(sample.groups[taxon], sample.residual, taxon, positions, cells);
    gaps[index].size = static_cast<Index>(position.size()) - gaps[index].first;
  }
  for (int index = plan.size() - 1; index > 0; --index)
    gaps[plan.parent_of(index)].size += gaps[index].size;
  values = Eigen::Map<Matrix>(cells.data(), positions,
                              static_cast<Index>(cells.size()) / positions);
}

void GapLayout::add_curves(const Group& group, const Vector& residual,
                           int taxon, Index positions,
                           std::vector<double>& cells) {
  const Index first = static_cast<Index>(cells.size()) / positions;
  std::map<int, Index> curve_of;
  for (const int individual : group.individual)
    curve_of.emplace(individual, first + static_cast<Index>(curve_of.size()));
  curves[taxon] = {first, static_cast<Index>(curve_of.size())};
  const Index end = (first + curves[taxon].size) * positions;
  cells.resize(end, std::numeric_limits<double>::quiet_NaN());
  for (Index k = 0; k < group.size(); ++k) {
    cells[curve_of[group.individual[k]] * positions + group.position[k]] =
        residual[group.first + k];
  }
  for (Index cell = first * positions; cell < end; ++cell) {
    if (!std::isnan(cells[cell])) continue;
    cells[cell] = 0;
    position.push_back(static_cast<int>(cell % positions));
    curve.push_back(cell / positions);
  }
}

}  // namespace evocurve
