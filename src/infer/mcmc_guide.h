// The modes of one rotation, carried to nearby parameters without another. They
// only guide the moves of the tree: the engine has the last word on each.
#ifndef EVOCURVE_INFER_MCMC_GUIDE_H
#define EVOCURVE_INFER_MCMC_GUIDE_H

#include <cmath>

#include "infer/modes.h"
#include "solver/route.h"

namespace evocurve {

// The variance that one reading of a taxon adds to modes with eigenvalues `d`.
// The columns of a table, which are `weighted`, hold their noise already.
inline Vector mode_nuggets(const Parameters& parameters, const Vector& d,
                           bool weighted) {
  return parameters.specific2 * d.array() + (weighted ? 0 : parameters.noise2);
}

struct Guide {
  // Each tip's variance is only what gaps and individuals add to the nugget.
  Modes base;
  double lambda;    // of the rotation
  Vector spectrum;  // the eigenvalues there
  Vector slope;     // of their logarithms in log lambda

  // `modes` must have begun as a copy of `base`.
  void carry(const Parameters& parameters, Modes& modes) const {
    const Vector d =
        spectrum.array() *
        (std::log(parameters.lambda / lambda) * slope).array().exp();
    const Vector nugget = mode_nuggets(parameters, d, !base.weight.empty());
    modes.mu = parameters.mu;
    for (int panel = 0; panel < base.panels(); ++panel) {
      modes.signal[panel] = parameters.sigma2 * lanes_of(d, panel);
      const Lanes added = lanes_of(nugget, panel);
      for (std::size_t tip = 0; tip < base.tips.size(); ++tip) {
        modes.tips[tip].variance[panel] =
            base.tips[tip].variance[panel] + added;
      }
    }
  }
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MCMC_GUIDE_H
