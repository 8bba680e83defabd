#include "infer/graft.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "infer/line_search.h"
#include "linalg/interrupt.h"

namespace evocurve {

Graft::Graft(Route& route, const Topology& tree, Parameters parameters,
             Criterion criterion, int tip, int sibling)
    : route_(route),
      parameters_(std::move(parameters)),
      criterion_(criterion),
      lengths_(tree.length),
      tip_(tip),
      sibling_(sibling),
      parent_(tree.parent[tip]),
      site_{{lengths_[tip], lengths_[sibling], lengths_[parent_], 0}, 0} {
  site_.loglik = loglik(site_.joint);
}

double Graft::loglik(const Joint& joint) {
  check_interrupt();
  lengths_[tip_] = std::max(joint.own, 0.0);
  lengths_[sibling_] = std::max(joint.sibling, 0.0);
  lengths_[parent_] = std::max(joint.above, 0.0);
  parameters_.lengths = std::make_shared<const std::vector<double>>(lengths_);
  const double value =
      route_.score(parameters_, criterion_, Order::kValue).loglik;
  return std::isfinite(value) ? value : -1e300;
}

void Graft::slide(bool dated, double height) {
  // Each value is dear, and this changes a branch's weight by half a percent.
  constexpr double kEnough = 5e-3;
  const double softness = 0.02 * height;
  Joint& joint = site_.joint;
  if (!dated) {
    maximise(
        [&](double own) {
          return loglik({own, joint.sibling, joint.above, 0});
        },
        {0, 2 * joint.own + height / 2, softness}, kEnough, joint.own,
        site_.loglik);
  }
  // A tip of known age gains on its own branch what it moves up the other.
  const double gain = dated ? 1 : 0;
  const double base = joint.own - gain * joint.sibling;
  const double span = joint.sibling + joint.above;
  const auto at = [&](double position) {
    return Joint{base + gain * position, position, span - position, 0};
  };
  maximise([&](double position) { return loglik(at(position)); },
           {std::max(-base, 0.0), span, softness}, kEnough, joint.sibling,
           site_.loglik);
  joint = at(joint.sibling);
}

}  // namespace evocurve
