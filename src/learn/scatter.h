// The expected scatter of independent curves, for wishart.h. What is missing is
// always the rest of a whole curve, errors included. If such curves have the
// covariance Sigma and the data's log-likelihood has the derivative G / 2 in
// it, the scatter of m of them is expected to be m Sigma + Sigma G Sigma.
#ifndef EVOCURVE_LEARN_SCATTER_H
#define EVOCURVE_LEARN_SCATTER_H

#include "learn/mode_tree.h"
#include "learn/wishart.h"

namespace evocurve {

// Of the individuals about their taxa's curves, if `errors` are right.
Scatter departure_scatter(const Readings& readings, const Matrix& whole_values,
                          const Errors& errors, const Matrix& noise_shape);

// Of the contrasts between the taxa's mean curves. These are taken to have the
// covariance (sigma2 K + diag(nuggets)) (x) Sigma, errors and all.
class ContrastScatter {
 public:
  // `leaves` are in the basis `white`, about some mean. The plan must outlive
  // it.
  ContrastScatter(const TreePlan& plan, Matrix design, double sigma2,
                  Vector nuggets, ModeBasis white, Leaves leaves);

  Scatter expected(const Matrix& covariance) const;
  // The mean share of one whole curve's error covariance in a contrast's.
  double error_share() const;

 private:
  const TreePlan& plan_;
  Matrix design_;
  double sigma2_;
  Vector nuggets_;
  ModeBasis white_;
  Vector copies_;
  Leaves leaves_;  // about the taxa's mean curves, errors included
  bool whole_ = true;
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SCATTER_H
