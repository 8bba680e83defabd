// The Matern correlation at fixed distances r, for any length scale and
// smoothness. It is a mixture of Gaussian correlations of length l:
//
//   c(r) = integral of exp(-r^2 / (2 l^2)) w(z) dz,   z = log(l^2 / lambda^2),
//   w(z) = exp(nu (z + log nu - e^z)) / Gamma(nu).
//
// The trapezium rule gives that to rounding. Its lengths are fixed, so lambda
// and nu move only the weights, and no Bessel function is needed.
#ifndef EVOCURVE_LEARN_MATERN_TABLE_H
#define EVOCURVE_LEARN_MATERN_TABLE_H

#include <vector>

#include "linalg/dense.h"

namespace evocurve {

class MaternTable {
 public:
  // The distances increase from zero, and nu will not pass `smoothest`.
  MaternTable(const std::vector<double>& distances, double smoothest);

  // A row for each distance: c, and its slopes in log lambda and log nu.
  Matrix at(double lambda, double nu);

 private:
  // A run of the distances, and their Gaussians from the `first` length that
  // reaches them.
  struct Run {
    Vector distances;
    Index first;
    Matrix gaussians;
  };

  double log_square(Index length) const {
    return least_ + step_ * static_cast<double>(length);
  }
  Matrix weights(double lambda, double nu) const;

  Index size_;
  double step_;
  double least_ = 0;  // of log l^2
  std::vector<Run> runs_;
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_MATERN_TABLE_H
