// Data and a model's structure, with the route that suits them.
#ifndef EVOCURVE_ENGINE_ENGINE_H
#define EVOCURVE_ENGINE_ENGINE_H

#include <memory>
#include <string>

#include "engine/grid.h"

namespace evocurve {

class Engine {
 public:
  // `route` is "tree" or "curve".
  Engine(Structure structure, const Data& data, const std::string& route);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Route& route() { return *route_; }
  const Topology& tree() const { return structure_.tree; }
  int threads() const { return structure_.threads; }

 private:
  Structure structure_;
  Grid grid_;
  std::unique_ptr<Route> route_;
};

}  // namespace evocurve

#endif  // EVOCURVE_ENGINE_ENGINE_H
