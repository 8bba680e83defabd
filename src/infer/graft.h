// A new tip on one branch of a tree, under a route's exact likelihood.
#ifndef EVOCURVE_INFER_GRAFT_H
#define EVOCURVE_INFER_GRAFT_H

#include <vector>

#include "infer/star.h"
#include "solver/route.h"

namespace evocurve {

class Graft {
 public:
  // The route's `tree` has the tip already, on the branch above `sibling`.
  Graft(Route& route, const Topology& tree, Parameters parameters,
        Criterion criterion, int tip, int sibling);

  // Its log-likelihood is finite, however bad the site.
  const Site& site() const { return site_; }

  // Fits the length of the tip's own branch, and then where that joins the
  // other. A `dated` tip keeps its age. `height` is about the tree's.
  void slide(bool dated, double height);

 private:
  double loglik(const Joint& joint);

  Route& route_;
  Parameters parameters_;
  Criterion criterion_;
  std::vector<double> lengths_;
  int tip_;
  int sibling_;
  int parent_;
  Site site_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_GRAFT_H
