// The route for many points of any design: see leaf_tree.h.
#ifndef EVOCURVE_SOLVER_BLOCKS_BLOCK_ROUTE_H
#define EVOCURVE_SOLVER_BLOCKS_BLOCK_ROUTE_H

#include "solver/blocks/leaf_tree.h"
#include "solver/point_route.h"

namespace evocurve {

class BlockRoute final : public PointRoute {
 public:
  // The structure must outlive the route.
  BlockRoute(const Structure& structure, const Data& data)
      : PointRoute(data),
        structure_(structure),
        tree_(structure, sample(), data.knots) {}

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool predict_mean(const Parameters& parameters, const Query& query,
                    Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

 private:
  class Posterior;

  // Factorises the tree, and solves it for the data. False if V is singular.
  bool prepare(const Parameters& parameters);
  bool hold_out(const Parameters& parameters, bool curves,
                const HoldoutVisitor& visit) override;

  const Structure& structure_;
  LeafTree tree_;
  Solution solution_;  // for the data
  Solution moved_;     // for dV alpha
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_BLOCK_ROUTE_H
