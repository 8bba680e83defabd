// The default model, which vignette("methods") sets out. Taxon i's curve, in
// the units of layout.scale, is
//
//   mean_i + h_i + s_i,   Cov = (sigma^2 K + specific^2 I) (x) Sigma,
//
// and a reading of it adds its individual's own term and the noise. Sigma has a
// mean variance of 1. It and the individuals' covariance are learned here,
// once, under the best Ornstein-Uhlenbeck process with a specific part. So
// models that differ only on the tree's side share them and their table, and
// their likelihoods can be compared.
#ifndef EVOCURVE_LEARN_LEARN_H
#define EVOCURVE_LEARN_LEARN_H

#include <vector>

#include "learn/mean_prior.h"
#include "learn/table.h"
#include "learn/wishart.h"

namespace evocurve {

// How Sigma extends to new x: through the kernel, with this amplitude at the
// knots. What the knots do not determine has the kernel's conditional
// covariance times `scale`.
struct Extension {
  double lambda;
  double smoothness;  // as with_smoothness() takes it
  Vector amplitude;
  Vector shape;  // of any heights, in the amplitude's units
  Matrix channels;
  double white;  // the noise, as a share of the kernel's variance
  double scale;
};

struct Learned {
  Layout layout;
  ModeBasis basis;
  Errors errors;
  double missed;  // that of reduction.h, plus the error of any shared shapes
  Extension extension;
  double weight;  // of the kernel, in curves
  // Each taxon's multiple of Sigma, in the matrix-t predictive.
  Vector taxon_scales;

  MeanSpread mean_spread;
  // In the modes: a column for each of the given design's, and their average
  // over the taxa.
  Matrix mean;
  Vector average;
  double root_limit;  // as TreePlan takes it

  double spread;  // how many times Sigma the taxa vary about the mean
  double traits;

  // A scale of 1 in the units of the user's parameters, and of the table.
  double unit;
};

// What the learning estimates besides, in the user's units.
struct Estimation {
  Learned learned;
  Table table;
  Estimate lambda;
  Estimate noise2;
  Estimate within2;
  // The tree's side, as a start. `heritable` is accrued over the tree's height.
  double heritable;
  double specific2;
  double mu;
  // Minus the log-likelihood of unrelated rows in the table.
  double baseline;
  // The hyperparameters of the taxa's covariance.
  Vector point;
  // Their log posterior, for the readings in the user's units, and the number
  // of readings that it counts.
  double evidence;
  double counted;
  double lost;  // the part of learned.missed that is detail
};

struct LearnOptions {
  std::vector<int> node;  // of each taxon
  Matrix design;
  double height;    // of the tree, or zero if there is none
  double period;    // of the kernel, or zero
  bool any_matern;  // whether the kernel's smoothness is estimated
  bool reduce;      // whether knots may stand for a long grid
  Criterion criterion;
  double power;  // of the positive family's link, or NaN under any other
  // Each is NaN unless it is given.
  double lambda;
  double noise2;
  double within2;
  Matrix channels;  // their covariance, or empty
  Vector start;     // the `point` of like curves, or empty
  // If terms were taken out of the readings, those with them. The knots must
  // hold those terms too.
  Vector whole;
};

// Thrown if the curves are all equal, or their scale would overflow.
struct NoVariation : std::exception {};
struct ExtremeScale : std::exception {};

// The structure's process is Ornstein-Uhlenbeck.
Estimation learn(const Structure& structure, const Measurements& measurements,
                 const LearnOptions& options);

// Gives an estimation the table of other curves.
void retabulate(const Measurements& measurements, const Matrix& design,
                Estimation& estimation);

// The curves as an estimation sees them.
Readings readings_under(const Layout& layout, const Measurements& measurements);
Leaves leaves_under(const Learned& learned, const Readings& readings);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_LEARN_H
