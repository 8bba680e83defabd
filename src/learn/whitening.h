// How far the tree's side may whiten along x. Unwhitened, it weighs each
// stretch of x by its length and its variance, and its parameters describe what
// a plot shows. Whitening counts finer detail as fresh traits, which narrows
// every interval, but is right only if the curves follow the kernel. So the
// kernel whitens as many of its modes as it has earned.
#ifndef EVOCURVE_LEARN_WHITENING_H
#define EVOCURVE_LEARN_WHITENING_H

#include "learn/wishart.h"

namespace evocurve {

// The kernel's weight, less what it gains from gaps that it filled itself.
double attested_weight(const Shrunk& shrunk);

// A filter that is local along x, or empty for none. `error` is the part of the
// scatter's covariance that is not the taxa's, and `width` that of each knot.
Matrix trusted_whitening(const Shrunk& shrunk, const Matrix& error,
                         const Vector& width);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_WHITENING_H
