// The parameters that are sampled, with their priors. Their coordinates have no
// bounds, and the posterior is close to Gaussian in them: a value that may be
// zero is folded, since its logarithm would have a long tail.
#ifndef EVOCURVE_INFER_MCMC_SPACE_H
#define EVOCURVE_INFER_MCMC_SPACE_H

#include <vector>

#include "infer/mcmc_prior.h"
#include "infer/mcmc_random.h"
#include "model/coordinates.h"

namespace evocurve {

struct ParameterSpace {
  Coordinates coordinates;
  std::vector<Prior> priors;  // of each of their rows

  int size() const { return coordinates.size(); }
  Vector values(const Vector& point) const {
    return coordinates.at(point).values;
  }
  // The density of the point, with every constant. Minus infinity outside.
  double log_prior(const Vector& point) const;

  // Multiplies one parameter by a random factor. Returns the logarithm of the
  // ratio of the proposal's densities, back over forth.
  double rescale(Vector& point, Random& random) const;
};

// A multivariate t distribution that resembles the posterior.
struct Proposal {
  Vector centre;
  Matrix root;  // of its scale matrix, lower triangular

  // root * z for standard normal z whose first `held` entries are zero. It
  // leaves those coordinates alone, and has the others' conditional scale.
  Vector step(Random& random, int held) const;
  Vector draw(Random& random) const;
  double log_density(const Vector& point) const;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MCMC_SPACE_H
