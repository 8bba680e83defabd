// What individuals add to the score of the route for many taxa. In a mode of
// variance d, one individual has the error variance t = within^2 d + noise^2.
// A taxon's mean of k has t / k, which moves V along W = diag(1 / k), and the
// departures from the means are independent with variance t.
#ifndef EVOCURVE_SOLVER_GRID_REPLICATES_H
#define EVOCURVE_SOLVER_GRID_REPLICATES_H

#include "solver/grid/grid.h"
#include "solver/tree_pass.h"

namespace evocurve {

// One panel's score along W.
struct WeightedScore {
  Lanes slope{};     // alpha' W alpha - tr(P W)
  Lanes own{};       // (W alpha)' P (W alpha)
  Directed cross{};  // (W alpha)' P (D alpha)

  // Adds one series' part. `moves` says how the coordinates move V along W, and
  // `others` along the other directions.
  void add(int lane, const Vector& moves, const Sensitivity& others,
           Score& score) const;
};

// After series.regress(): the diagonal of P, or of V^-1 if `terms` is zero.
void precision_diagonal(Series<TreePass>& series, int terms, Lanes* diagonal);

// After series.differentiate(). `weights` is the diagonal of W.
WeightedScore score_along_weights(Series<TreePass>& series,
                                  const Vector& weights, const Lanes* alpha,
                                  int removed_terms);

// How the coordinates move t, where log lambda moves d by `slope`.
Vector error_moves(const Parameters& parameters, double d, double slope);

// Adds the score of the rotated departures, which have `df` degrees of freedom
// in each mode. `slope` is U' dM U, or empty for the value alone.
void score_departures(const Parameters& parameters, Matrix departures,
                      double df, const Vector& d, const Matrix& slope,
                      Score& score);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_GRID_REPLICATES_H
