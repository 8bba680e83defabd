#include "solver/tree_covariance.h"

#include "solver/tree_pass.h"

namespace evocurve {

Covariance tree_covariance(const TreePlan& plan,
                           const std::vector<int>& nodes) {
  const int count = static_cast<int>(nodes.size());
  const std::vector<int> target = plan.places_of(nodes);
  const Panels identity(Matrix::Identity(plan.rows(), plan.rows()));
  Panels value(count, plan.rows());
  Panels slope(count, plan.rows());
  TreePass pass(plan);
  vectorised([&] {
    for (int panel = 0; panel < identity.count(); ++panel) {
      pass.apply_everywhere(identity.panel(panel),
                            [&](const Step& /*step*/, int index, const Lanes& k,
                                const Lanes& dk) {
                              if (target[index] == kNone) return;
                              value.panel(panel)[target[index]] = k;
                              slope.panel(panel)[target[index]] = dk;
                            });
    }
  });
  return {value.matrix(), slope.matrix()};
}

}  // namespace evocurve
