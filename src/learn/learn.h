// The default model. Taxon i's curve, in the units of layout.scale, is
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

#include "learn/table.h"
#include "learn/terms.h"
#include "observe/screen.h"

namespace evocurve {

// How Sigma extends to new x: through the kernel, with this amplitude at the
// knots. What the knots do not determine has the kernel's conditional
// covariance times `scale`, and some of a `rough` variance.
struct Extension {
  double lambda;
  Vector amplitude;
  Matrix channels;
  double white;  // as in wishart.h
  double scale;
  double rough;
};

struct Learned {
  Layout layout;
  ModeBasis basis;
  Errors errors;
  double missed;  // see reduction.h
  Extension extension;
  double weight;  // of the kernel, in curves

  // The variances of the prior, as in mean_prior.h.
  Matrix mean_variances;
  // In the modes: a column for each of the given design's, and their average
  // over the taxa.
  Matrix mean;
  Vector average;

  Columns columns;
  double traits;

  // A scale of 1 in the units of the user's parameters, and of the table.
  double unit;
};

// What the learning estimates besides, in the user's units. An `error` is the
// variance of the estimate's logarithm, and is zero for what was given.
struct Estimate {
  double value;
  double error;
};
struct Lesson {
  Learned learned;
  Discounts discounts;
  Table table;
  Estimate lambda;
  Estimate noise2;
  Estimate within2;
  // The tree's side, as a start. `heritable` is accrued over the tree's height.
  double heritable;
  double specific2;
  double mu;
  // The log-likelihood of unrelated curves under the kernel, less that of
  // unrelated rows in the table.
  double baseline;
};

struct Syllabus {
  std::vector<int> node;  // of each taxon
  Matrix design;
  // The taxa in an order that is arbitrary, but not that of the tree or the
  // data.
  std::vector<int> order;
  double height;  // of the tree, or zero if there is none
  double period;  // of the kernel, or zero
  bool reduce;    // whether knots may stand for a long grid
  bool robust;    // whether tails are heavy
  Criterion criterion;
  // Each is NaN unless it is given.
  double lambda;
  double noise2;
  double within2;
  Matrix channels;  // their covariance, or empty
};

// Thrown if the curves are all equal, or their scale would overflow.
struct NoVariation : std::exception {};
struct ExtremeScale : std::exception {};

// The structure's process is Ornstein-Uhlenbeck.
Lesson learn(const Structure& structure, const Measurements& measurements,
             const Syllabus& syllabus);

// Gives a lesson the discounts and the table of other curves.
void retabulate(const Measurements& measurements, const Matrix& design,
                Lesson& lesson);

// The curves as a lesson sees them.
Readings readings_under(const Layout& layout, const Measurements& measurements,
                        const Amendments& amendments);

// Fills the small gaps of such readings, and gives their evidence about each
// taxon's departure from its mean.
Leaves leaves_about_mean(const Learned& learned, const Matrix& design,
                         Readings& readings);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_LEARN_H
