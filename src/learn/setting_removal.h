// The readings without the terms that vary within taxa.
//
// Taking out the terms' posterior mean would take some of the taxa's variation
// with it. With V0 and V the readings' covariance without and with the terms,
// that leaves A y for A = V0 V^-1. So what is left here is A^(1/2) y, whose
// covariance is V0, as in a square-root Kalman filter.
#ifndef EVOCURVE_LEARN_SETTING_REMOVAL_H
#define EVOCURVE_LEARN_SETTING_REMOVAL_H

#include "learn/setting_tree.h"

namespace evocurve {

// y - A^(1/2) y for each reading, in R's order. The model has been solved.
Vector removed_terms(SettingTree& model, const Measurements& measurements,
                     const Learned& learned);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SETTING_REMOVAL_H
