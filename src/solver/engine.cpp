#include "solver/engine.h"

#include <utility>

#include "solver/blocks/block_route.h"
#include "solver/blocks/gap_route.h"
#include "solver/curve/curve_route.h"
#include "solver/dense/dense_route.h"
#include "solver/grid/tree_route.h"

namespace evocurve {

Engine::Engine(Structure structure, const Data& data, const std::string& route,
               std::unique_ptr<SiteCovariance> covariance)
    : structure_(std::move(structure)) {
  if (route == "dense") {
    route_ =
        std::make_unique<DenseRoute>(structure_, data, std::move(covariance));
    return;
  }
  if (route == "blocks" || route == "reduced") {
    route_ = std::make_unique<BlockRoute>(structure_, data);
    return;
  }
  if (route == "gaps") {
    route_ = std::make_unique<GapRoute>(structure_, data);
    return;
  }
  grid_ = std::make_unique<Grid>(data, structure_);
  if (route == "curve") {
    route_ = std::make_unique<CurveRoute>(structure_, *grid_);
  } else {
    route_ = std::make_unique<TreeRoute>(structure_, *grid_);
  }
}

}  // namespace evocurve
