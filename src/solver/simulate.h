// Draws of the process down the tree. Row node * count + draw holds one curve.
#ifndef EVOCURVE_SOLVER_SIMULATE_H
#define EVOCURVE_SOLVER_SIMULATE_H

#include <functional>
#include <vector>

#include "solver/tree_pass.h"

namespace evocurve {

void fill_normal(const NormalSource& normals, Lanes* values, int count);

// values = scale * values + N(0, variance), for `count` values.
void scale_and_jitter(const Lanes& scale, const Lanes& variance, int count,
                      const NormalSource& normals, Lanes* values);

// The paths from the root to some nodes. A draw visits nothing else, and takes
// normals only at those nodes and where their paths part.
class Lineages {
 public:
  using Rule = std::function<TreePass::Conditional(int step)>;

  Lineages(const TreePlan& plan, const std::vector<int>& nodes);

  // Draws one panel of h at the nodes, each step given its parent by `rule`.
  void draw(const Rule& rule, int count, const NormalSource& normals,
            Lanes* result) const;

 private:
  struct Stop {
    int step;
    int slot;      // where its draws wait for its children
    int source;    // its parent's slot, or kNone
    int target;    // its place among the nodes, or kNone
    bool passing;  // whether it only leads on to the next stop
  };
  std::vector<Stop> stops_;
  int slots_ = 1;
};

// Adds draws of the queried h and s, when a curve's covariance along x is
// root * root'.
void add_prior_draws(const TreePlan& plan, const Parameters& parameters,
                     const Query& query, const Matrix& root, int count,
                     const NormalSource& normals, int threads, Panels& result);

// Draws of a(h + s), given no data. The kernel's matrix may be singular.
Panels simulate(const Structure& structure, const Parameters& parameters,
                const Query& query, int count, const NormalSource& normals);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_SIMULATE_H
