// A covariance along x, learned from the scatter S of m independent curves.
// Its prior is inverse-Wishart, worth `weight` curves, about the centre
//
//   C = scale * (the kernel's shape + white * Q) + known,
//
// and its posterior mean is (weight * C + S) / (weight + m). The centre and the
// weight maximise the marginal likelihood, which with df = weight + D + 1 is
//
//   |weight C|^(df / 2) / |weight C + S|^((df + m) / 2)
//     * Gamma_D((df + m) / 2) / Gamma_D(df / 2).
#ifndef EVOCURVE_LEARN_WISHART_H
#define EVOCURVE_LEARN_WISHART_H

#include <functional>

#include "learn/kernel_shape.h"

namespace evocurve {

struct Centre {
  double scale;
  double lambda;
  double power;
  double white;
  double weight;
};

struct Scatter {
  // Its expectation, where some of the curves were not seen whole.
  Matrix sum;
  double count;
  double missing;  // the share of it that was not seen
};

struct Shrunk {
  Scatter scatter;
  Centre centre;
  Vector amplitude;
  Matrix kernel;  // the centre's first term
  Matrix covariance;
  // The posterior's multiple of the centre for what the knots do not determine.
  double unseen;
  // The variances of the estimates of log lambda and log white.
  double lambda_error = 0;
  double white_error = 0;
};

// Expectation-maximisation from the covariance `first`, near the centre
// `start`. `expect` gives the scatter under a covariance. It takes one round if
// nothing is missing.
Shrunk learn_covariance(const Stage& stage, Matrix first, Centre start,
                        const Matrix& known,
                        const std::function<Scatter(const Matrix&)>& expect);

// Of variances `total` that each hold an error's `known`, the rest. It stays
// above zero by the sampling error of so many curves.
Vector less_error(const Vector& total, double known, double curves);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_WISHART_H
