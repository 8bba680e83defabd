// The learned covariance leans towards its kernel. Where one mode has nearly
// all the variance, that takes from it and gives to the rest, and curves that
// are simulated from it are worth more traits than the data. This keeps the
// learned modes and their total variance, and shares it out as the data do.
#ifndef EVOCURVE_LEARN_UNSHRUNK_H
#define EVOCURVE_LEARN_UNSHRUNK_H

#include "learn/learn.h"

namespace evocurve {

// In place of the lesson's Lambda, from the contrasts on the structure's tree.
// Its branches must not have been fitted to the curves: a branch that is short
// because of the first mode would magnify all the others. `node` is of each
// taxon, and the parameters are in the user's units.
Vector unshrunk_variances(const Lesson& lesson,
                          const Measurements& measurements,
                          const Matrix& design, const Structure& structure,
                          const std::vector<int>& node,
                          const Parameters& parameters);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_UNSHRUNK_H
