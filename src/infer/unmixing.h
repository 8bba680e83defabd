// The posterior of the heritable shares of k series Z, which are mixtures of k
// independent weights Z U. Each weight has one of a grid of covariances, for
// which tree_forms.h gives A = Z' P Z. Under the invariant prior on U,
//
//   p(U, g) = |det U|^(df - k) prod_j exp(-(log_det_gj + u_j' A_gj u_j) / 2).
//
// A column and its covariance are drawn together given the rest, as Waggoner
// and Zha (2003) draw a structural autoregression. Turns of pairs of columns
// move between weights that evolve alike.
#ifndef EVOCURVE_INFER_UNMIXING_H
#define EVOCURVE_INFER_UNMIXING_H

#include "solver/tree_forms.h"

namespace evocurve {

// Each covariance of the grid has a variance of 1, and stands for the shares
// from `lowest` to `highest`.
struct ShareGrid {
  Vector lowest;
  Vector highest;
  // As in a Polya urn: each other weight that has a covariance adds 1 to this.
  Vector prior;
};

struct UnmixingPosterior {
  Matrix shares;  // a row for each sweep, a column for each series
  // The chance that a unit of variance from each of two series belongs to the
  // same weight. It is the identity if each series is a weight of its own.
  Matrix overlap;
};

// The chain has its own fixed seed. Empty if a form is singular.
UnmixingPosterior sample_unmixing(const TreeForms& forms, int df,
                                  const ShareGrid& grid, int sweeps);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_UNMIXING_H
