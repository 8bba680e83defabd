// How the parameters move the covariance of route.h,
//
//   V = (sigma^2 K + specific^2 S + within^2 W) (x) M + noise^2 I,
//
// where S joins the points of one node and W those of one individual. A solver
// says how it sees each of these matrices: as an entry, as a direction of a
// series, or applied to alpha. It gets back each coordinate's dV in that form.
#ifndef EVOCURVE_SOLVER_CHAIN_RULE_H
#define EVOCURVE_SOLVER_CHAIN_RULE_H

#include "solver/series.h"

namespace evocurve {

// The tree's side of V.
template <class Side>
struct Across {
  Side tree;        // K
  Side tree_slope;  // its derivative with respect to log mu
  Side taxon;       // S
  Side individual;  // W

  Side total(const Parameters& parameters) const {
    return parameters.sigma2 * tree + parameters.specific2 * taxon +
           parameters.within2 * individual;
  }
};

// The leading coordinates, which chain_rule() gives.
inline constexpr int kChained = kWithin2 + 1;

// Calls store(coordinate, dV). `along` is M and `along_slope` its derivative
// with respect to log lambda. Either times a Side is of the kind of `noise`,
// which is I.
template <class Side, class Along, class Slope, class Noise, class Store>
void chain_rule(const Parameters& parameters, const Across<Side>& across,
                const Along& along, const Slope& along_slope,
                const Noise& noise, const Store& store) {
  store(kSigma2, along * across.tree);
  store(kSpecific2, along * across.taxon);
  store(kNoise2, noise);
  store(kLogLambda, along_slope * across.total(parameters));
  store(kLogMu, along * Side(parameters.sigma2 * across.tree_slope));
  store(kWithin2, along * across.individual);
}

// The same for one series, in the directions of series.h.
template <class Side, class Along>
Sensitivity series_moves(const Parameters& parameters,
                         const Across<Side>& across, const Along& along,
                         const Along& along_slope, const Directions& noise) {
  Sensitivity moves = Sensitivity::Zero();
  chain_rule(parameters, across, along, along_slope, noise,
             [&](Coordinate coordinate, const Directions& move) {
               moves.col(coordinate) = move;
             });
  return moves;
}

// The tree's side of a series that runs over the tree.
inline Across<Directions> over_tree() {
  return {Directions::Unit(kSignal), Directions::Unit(kScale),
          Directions::Unit(kNugget), Directions::Zero()};
}

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_CHAIN_RULE_H
