#include "solver/engine.h"

#include <utility>

#include "solver/blocks/block_route.h"
#include "solver/curve/curve_route.h"
#include "solver/dense/dense_route.h"
#include "solver/grid/tree_route.h"

namespace evocurve {

std::unique_ptr<Route> open_solver(const Structure& structure, const Data& data,
                                   const std::string& route,
                                   std::unique_ptr<SiteCovariance> covariance) {
  if (route == "dense")
    return std::make_unique<DenseRoute>(structure, data, std::move(covariance));
  if (route == "blocks" || route == "reduced")
    return std::make_unique<BlockRoute>(structure, data, LeafKind::kPoints);
  if (route == "gaps")
    return std::make_unique<BlockRoute>(structure, data, LeafKind::kGaps);
  if (route == "curve") return std::make_unique<CurveRoute>(structure, data);
  return std::make_unique<TreeRoute>(structure, data);
}

}  // namespace evocurve
