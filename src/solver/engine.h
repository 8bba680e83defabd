// Data and a model's structure, with the route that suits them.
#ifndef EVOCURVE_SOLVER_ENGINE_H
#define EVOCURVE_SOLVER_ENGINE_H

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "solver/dense/site_covariance.h"
#include "solver/grid/grid.h"

namespace evocurve {

class Engine {
 public:
  // `route` is one of those in R/problem-route.R. Only the dense route reads
  // `covariance`.
  Engine(Structure structure, const Data& data, const std::string& route,
         std::unique_ptr<SiteCovariance> covariance);
  // With a route that `open` makes for the engine's own structure.
  Engine(Structure structure,
         const std::function<std::unique_ptr<Route>(const Structure&)>& open)
      : structure_(std::move(structure)), route_(open(structure_)) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Route& route() { return *route_; }
  const Topology& tree() const { return structure_.tree; }
  int threads() const { return structure_.threads; }

 private:
  Structure structure_;
  std::unique_ptr<Grid> grid_;  // for the routes that need a common one
  std::unique_ptr<Route> route_;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_ENGINE_H
