// A discrete state on a tree, under Lewis's Mk model with equal rates. At
// `rate` the state is drawn anew, and each of the K is then as likely as the
// others.
#ifndef EVOCURVE_TREE_STATES_H
#define EVOCURVE_TREE_STATES_H

#include <vector>

#include "linalg/dense.h"
#include "tree/topology.h"

namespace evocurve {

struct StateChances {
  Matrix chances;  // a column for each node, given all that are known
  double loglik;
};

// `known` has each node's state, or kNone. Costs O(K) for each node.
StateChances state_chances(const Topology& tree, const std::vector<int>& known,
                           int states, double rate);

}  // namespace evocurve

#endif  // EVOCURVE_TREE_STATES_H
