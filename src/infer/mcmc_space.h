// The sampler's coordinates, in which the posterior is close to Gaussian. With
// w the standard deviation that h accrues over the tree's height,
//
//   sigma          log sqrt(w^2 + specific^2), or log w if specific is given
//   specific       asinh sqrt(specific / w), or as noise if sigma is given
//   noise, within  asinh sqrt(value / unit), the noise less its floor
//   lambda, mu     their logarithms
//
// The first two straighten the likelihood's ridges. The square root folds up
// the long tail that a logarithm would have when the data allow a zero.
#ifndef EVOCURVE_INFER_MCMC_SPACE_H
#define EVOCURVE_INFER_MCMC_SPACE_H

#include <array>
#include <memory>
#include <vector>

#include "infer/mcmc_prior.h"
#include "infer/mcmc_random.h"
#include "solver/route.h"

namespace evocurve {

// The parameters as the user knows them, indexed by Coordinate.
using UserValues = std::array<double, kCoordinates>;

Parameters parameters_of(const UserValues& values);

struct ParameterSpace {
  std::vector<int> free;      // the Coordinate of each entry of a point
  std::vector<Prior> priors;  // of each entry
  UserValues given;           // read only where they are not free
  double unit;
  double floor;  // of a free noise
  double height;
  double accrued;                          // (w / sigma)^2, if mu is not free
  std::shared_ptr<const Process> process;  // gives it if mu is

  int size() const { return static_cast<int>(free.size()); }
  UserValues values(const Vector& point) const;
  Vector point(UserValues values) const;
  // The density of the point, with every constant. Minus infinity outside.
  double log_prior(const Vector& point) const;

  // Multiplies one parameter by a random factor. Returns the logarithm of the
  // ratio of the proposal's densities, back over forth.
  double rescale(Vector& point, Random& random) const;

 private:
  // Of the parameters' logarithms with respect to the point.
  double log_jacobian(const Vector& point) const;
  bool is_free(int coordinate) const;
  double accrued_sd(const UserValues& values) const;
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
