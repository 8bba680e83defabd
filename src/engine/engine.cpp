#include "engine/engine.h"

#include <utility>

#include "engine/curve_route.h"
#include "engine/tree_route.h"

namespace evocurve {

Engine::Engine(Structure structure, const Data& data, const std::string& route)
    : structure_(std::move(structure)), grid_(data, structure_) {
  if (route == "curve") {
    route_ = std::make_unique<CurveRoute>(structure_, grid_);
  } else {
    route_ = std::make_unique<TreeRoute>(structure_, grid_);
  }
}

}  // namespace evocurve
