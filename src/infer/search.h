// The search for the most likely tree, with the kernel held.
#ifndef EVOCURVE_INFER_SEARCH_H
#define EVOCURVE_INFER_SEARCH_H

#include <functional>
#include <vector>

#include "infer/star.h"

namespace evocurve {

// Draws from (0, 1).
using Uniform = std::function<double()>;

// Climbs by SPR and NNI moves until none gains. Then, `kicks` times, scrambles
// the best tree by random interchanges and climbs again. Leaves the best tree
// in the cache, and returns its log-likelihood.
double search_trees(CachedTree& cache, const TimeScale& scale, int kicks,
                    const Uniform& uniform);

// Exchanges `node` with its parent's sibling, and in a dated tree makes that
// parent old enough for its new child.
void interchange(CachedTree& cache, int node);

// The nodes whose interchanges give each neighbouring topology once. It may
// move a root that means nothing.
std::vector<int> interchanges(CachedTree& cache);

// For each inner node, the log-likelihood that is lost by the better of the two
// interchanges that break up its clade. It is infinite at the other nodes.
std::vector<double> clade_margins(CachedTree& cache, const TimeScale& scale);

// The best site for `tip` on the branch above each node of the tree without it.
// Its log-likelihood is minus infinity where there is no such branch, or where
// the tip is too old for it.
std::vector<Site> place_tip(CachedTree& cache, int tip, const TimeScale& scale);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_SEARCH_H
