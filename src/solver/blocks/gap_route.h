// The route for curves that are complete but for some gaps: see gap_tree.h.
#ifndef EVOCURVE_SOLVER_BLOCKS_GAP_ROUTE_H
#define EVOCURVE_SOLVER_BLOCKS_GAP_ROUTE_H

#include "solver/blocks/gap_tree.h"

namespace evocurve {

class GapRoute final : public Route {
 public:
  // The structure must outlive the route.
  GapRoute(const Structure& structure, const Data& data)
      : structure_(structure), sample_(data), tree_(structure, sample_) {}

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool predict_mean(const Parameters& parameters, const Query& query,
                    Moments& result) override;
  bool leave_one_out(const Parameters& parameters, Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

 private:
  // Factorises the tree, and solves it for the data. False if V is singular.
  bool prepare(const Parameters& parameters);
  // F at other positions.
  Matrix features_at(const Axis& axis) const;
  // Columns of beta, turned from the modes back to the positions.
  Matrix unrotated(const Matrix& beta) const;
  // The queried curves' conditional means, a row for each, where the data had
  // lost the mean curves `offset`.
  Matrix means(const Solution& solution, const Matrix& offset,
               const Query& query) const;
  // The variance that a queried step adds to its x.
  double own_variance(int index, const Query& query) const;

  const Structure& structure_;
  Sample sample_;
  GapTree tree_;
  Solution solution_;  // for the data
  Solution moved_;     // for dV alpha
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_GAP_ROUTE_H
