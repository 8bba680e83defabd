// The kernel model of curves that are taken to be unrelated. A taxon's curve
// has the covariance s C, an individual's own term w C and a point the noise,
// for the C of kernel_shape.h. This fit needs no tree, gives the noise, and is
// where the learning starts.
#ifndef EVOCURVE_LEARN_UNRELATED_H
#define EVOCURVE_LEARN_UNRELATED_H

#include <vector>

#include "learn/terms.h"

namespace evocurve {

struct UnrelatedFit {
  double variance;  // s
  double lambda;
  double power;
  double noise2;
  double within2;  // w

  double loglik = 0;
  double noise_error = 0;  // the variance of the estimate of log noise2
};

// The curves, less a mean for each taxon.
struct Centred {
  const Readings& readings;
  const Matrix& whole_values;
  Matrix means;
  // The share of the taxa that count, which under REML is less than all.
  double counted;
};

// Where the search may go. Equal bounds hold a variance.
struct VarianceBounds {
  double least_noise2;
  double most_noise2;
  double least_within2;
  double most_within2;  // zero if there are no individuals
};

// Taxa that are not whole cost far more, so the search reads only the first in
// `order` that make up enough points. The log-likelihood is that of all.
UnrelatedFit fit_unrelated(const Stage& stage, KernelShape& shape,
                           const Centred& curves, const std::vector<int>& order,
                           const VarianceBounds& bounds,
                           const UnrelatedFit* start);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_UNRELATED_H
