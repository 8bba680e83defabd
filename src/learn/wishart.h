// A covariance Omega along x, errors included, from the scatter S of m
// unrelated contrasts in D coordinates. Its prior is inverse-Wishart, worth
// `weight` curves, with df = weight + D + 1 and the scale matrix
//
//   Psi = w (C + error),   w = (weight + m + 1) df / (df + m).
//
// With that w, Gaussian curves of covariance C + error give an unbiased score
// in its size at any weight, so the noise in it is the curves' own. The
// hyperparameters maximise their prior times the marginal likelihood
//
//   |Psi|^(df / 2) / |Psi + S|^((df + m) / 2)
//     * Gamma_D((df + m) / 2) / Gamma_D(df / 2).
//
// Where curves are not whole, its variational lower bound stands for it. That
// has the S which is expected under Omega = (Psi + S) / (df + m), and adds the
// entropy of what was not seen.
#ifndef EVOCURVE_LEARN_WISHART_H
#define EVOCURVE_LEARN_WISHART_H

#include <limits>

#include "learn/centre.h"
#include "learn/scatter.h"
#include "learn/table.h"
#include "linalg/climb.h"
#include "linalg/factor.h"

namespace evocurve {

struct WishartFit {
  Vector point;     // of the hyperparameters
  double evidence;  // the log posterior there, up to a constant
  Estimate lambda;
  Estimate noise2;
  double weight;
  double seen;
  Matrix kernel;  // w C, in the span's coordinates
  // The posterior mean (Psi + S) / (weight + m), less the error, in modes that
  // are white under the error of one curve. Each keeps at least the kernel's
  // own part. The basis is at the knots.
  ModeBasis basis;
  // The posterior's multiple of C for what the knots do not determine.
  double unseen;
};

class Wishart {
 public:
  // An earlier estimate of the noise is its prior.
  Wishart(Centre& centre, CurveSample& sample, double lambda,
          const Estimate& noise2);

  // The first `point` may be empty.
  WishartFit run(Vector point);
  // After run(), the best other hyperparameters at this noise, with S held.
  // Empty if the noise is given, or is within the climb's tolerance of its own.
  std::optional<WishartFit> with_noise(double noise2);

 private:
  // A step of EM: the scatter that is expected under a covariance, the next
  // covariance, and the part of the bound that depends on them.
  struct Sweep {
    double value = -std::numeric_limits<double>::infinity();
    Matrix from = Matrix();
    Scatter scatter = Scatter();
    Matrix to = Matrix();
    Cholesky factor = Cholesky();
  };

  // log |Psi|, what it gains with S, and the marginal's derivative in Psi.
  struct Determinants {
    double before;
    double gain;
    Matrix adjoint;
  };

  std::optional<Determinants> determinants(const Matrix& scale,
                                           double dof) const;
  double df(const Vector& point) const;
  double multiple(const Vector& point) const;
  Matrix scale_matrix(const Vector& point, const Matrix& kernel) const;
  Matrix next_covariance(const Vector& point, const Matrix& scale,
                         const Scatter& scatter, const Matrix& from) const;
  double log_gammas(double dof) const;
  Height log_prior(const Vector& point) const;
  Height marginal(const Vector& point);
  void set_variance_terms(const Vector& point, double slope);
  Height with_scatter(const Vector& point);
  Sweep sweep(const Vector& point, const Matrix& scale, Matrix from);
  double gain_of(const Vector& point, const Sweep& sweep) const;
  Sweep best_sweep(const Vector& point, double enough);
  Height bound(const Vector& point);
  WishartFit summary(const Peak& peak);

  Centre& centre_;
  CurveSample& sample_;
  int size_;
  Estimate noise2_;
  double tolerance_;
  Vector median_;
  Vector precision_;
  Vector lower_;
  Vector upper_;

  Matrix covariance_;  // under which scatter_ was expected
  Scatter scatter_{};
  Matrix scatter_root_;  // empty unless it has few columns
  Vector bounded_;       // the last point of bound()
  Vector slope_ = Vector::Zero(kHyperparameters);  // and its gradient
  double noise_slope_ = 0;  // the readings' own part of that
  double df_ = 0;
  double squares_ = 0;
  double mean_squares_ = 0;
  Peak peak_;
  Vector errors_;  // the variance of each coordinate there
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_WISHART_H
