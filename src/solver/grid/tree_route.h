// The route for many taxa. With M = U diag(d) U', column j of Y U is a series
// on the tree, a mode, with signal sigma^2 d_j and nugget specific^2 d_j +
// noise^2. Costs O(n^3 + N n^2) for a new lambda, and O(N n) otherwise.
// Without noise U need not be orthogonal, and a score takes it from Cholesky's
// factor. Such a score's derivatives in noise^2 are zero.
#ifndef EVOCURVE_SOLVER_GRID_TREE_ROUTE_H
#define EVOCURVE_SOLVER_GRID_TREE_ROUTE_H

#include <memory>
#include <vector>

#include "linalg/factor.h"
#include "solver/branch_score.h"
#include "solver/grid/grid.h"
#include "solver/grid/replicates.h"
#include "solver/tree_pass.h"

namespace evocurve {

class TreeRoute final : public Route {
 public:
  // The structure must outlive the route.
  TreeRoute(const Structure& structure, const Data& data);

  const Grid& grid() const { return grid_; }

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool leave_one_out(const Parameters& parameters, Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

 private:
  // What one thread needs for one panel of modes.
  struct Workspace {
    Series<TreePass> series;
    Panels scratch;
    Buffer nuggets;  // of each row, where they differ
  };
  class ModePosterior;
  struct Loadings;

  // Brings the rotation and the plan up to date. False if V is singular.
  bool prepare(const Parameters& parameters, bool orthogonal = true);
  void rotate(double lambda, bool orthogonal);
  Workspace& workspace(int thread);

  // The variance of a row's error in modes of variance d: see replicates.h.
  EVOCURVE_INLINE Lanes error_variance(const Parameters& parameters,
                                       const Lanes& d, int row) const {
    if (!grid_.replicated()) return Lanes::all(parameters.noise2);
    return grid_.weight[row] * (parameters.within2 * d + parameters.noise2);
  }
  void set_nuggets(const Parameters& parameters, const Lanes& d,
                   Workspace& work) const;

  EVOCURVE_INLINE SeriesScore regress(const Parameters& parameters, int panel,
                                      Workspace& work) const {
    const Lanes d = lanes_of(spectrum_.values, panel, 1);
    if (grid_.replicated()) set_nuggets(parameters, d, work);
    return work.series.regress(parameters.sigma2 * d,
                               parameters.specific2 * d + parameters.noise2,
                               rotated_.panel(panel));
  }

  // Regresses each panel, then calls task(panel, workspace, its score). False
  // if V is singular.
  template <class Task>
  bool each_panel(const Parameters& parameters, const Task& task) {
    std::vector<double> totals(rotated_.count());
    parallel_for(rotated_.count(), structure_.threads,
                 [&](int panel, int thread) {
                   Workspace& work = workspace(thread);
                   vectorised([&] {
                     SeriesScore score = regress(parameters, panel, work);
                     totals[panel] = sum(score.quadratic + score.log_det);
                     task(panel, work, score);
                   });
                 });
    return Eigen::Map<Vector>(totals.data(), rotated_.count()).allFinite();
  }

  void differentiate(const Parameters& parameters, int removed_terms, int panel,
                     Workspace& work, SeriesScore& part);
  const Matrix& rotated_slope();
  void add_derivatives(const Parameters& parameters, const SeriesScores& scores,
                       const Matrix& slope, Score& score);
  void add_branches(const Parameters& parameters, Criterion criterion,
                    const BranchScores& branches, const Matrix& slope,
                    Score& score) const;
  Loadings loadings(const Axis& axis) const;

  const Structure& structure_;
  const Grid grid_;
  TreePlan plan_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;

  double lambda_ = -1;
  bool orthogonal_ = true;
  Matrix kernel_slope_;                  // dM
  Matrix rotated_slope_;                 // U' dM U, or empty until it is needed
  Spectrum spectrum_;                    // of M
  Panels rotated_;                       // Y U
  Matrix departures_;                    // the grid's, times U
  std::vector<WeightedScore> weighted_;  // for each panel
  Moments modes_;                        // scratch, a column for each mode
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_GRID_TREE_ROUTE_H
