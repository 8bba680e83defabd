// The prior of the mean and the effects. In each mode their variance is that of
// a sum of smooth curves on three length scales and a rough one, whose sizes
// maximise the marginal likelihood. The mean has its own sizes, and all effects
// share theirs, so that no result depends on how a factor is coded.
#ifndef EVOCURVE_LEARN_MEAN_PRIOR_H
#define EVOCURVE_LEARN_MEAN_PRIOR_H

#include "learn/mode_tree.h"
#include "learn/terms.h"

namespace evocurve {

// Returns the variances in each mode, of the mean and of an effect, as two
// columns, and leaves that prior set in the tree, which has been pruned. The
// mean's is at least what the taxa's `smooth` covariance has in the mode. An
// effect's is 25 times that, so one that nothing informs has a wide band.
Matrix learn_mean_prior(ModeTree& tree, const Layout& layout,
                        const ModeBasis& basis, const Terms& terms,
                        const Matrix& smooth);

MeanPrior mean_prior(const Matrix& variances, const Terms& terms);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_MEAN_PRIOR_H
