// The blocks solver, for many points off a complete grid: see block_tree.h. Its
// leaves are points of any design, or whole curves with gaps.
#ifndef EVOCURVE_SOLVER_BLOCKS_BLOCK_ROUTE_H
#define EVOCURVE_SOLVER_BLOCKS_BLOCK_ROUTE_H

#include <memory>

#include "solver/blocks/block_tree.h"

namespace evocurve {

enum class LeafKind { kPoints, kGaps };

class BlockRoute final : public PointRoute {
 public:
  // The structure must outlive the route.
  BlockRoute(const Structure& structure, const Data& data, LeafKind kind);

  Score score(const Parameters& parameters, Criterion criterion,
              Order order) override;
  bool predict(const Parameters& parameters, const Query& query,
               Moments& result) override;
  bool predict_mean(const Parameters& parameters, const Query& query,
                    Moments& result) override;
  bool draw_errors(const Parameters& parameters, const Query& query, int count,
                   const NormalSource& normals, Panels& result) override;

 private:
  // Factorises the tree, and solves it for the data. False if V is singular.
  bool prepare(const Parameters& parameters);
  bool hold_out(const Parameters& parameters, bool curves,
                const HoldoutVisitor& visit) override;
  // The posterior covariance of a step's anchor, from its parent's.
  void pass(int index, double specific2, const PosteriorCovariance& above,
            PosteriorCovariance& own) const;

  const Structure& structure_;
  std::unique_ptr<BlockTree> tree_;
  Solution solution_;  // for the data
  Solution moved_;     // for dV alpha
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_BLOCK_ROUTE_H
