#include "infer/branch_fit.h"

#include "driver/projected.h"
#include "linalg/interrupt.h"
#include "tree/ordered_ages.h"

namespace evocurve {
namespace {

Timing timing_of(const BinaryTree& tree, const TimeScale& scale,
                 const std::vector<bool>& tied) {
  Timing timing{tree.dated(), tree.shape().parent,
                tree.dated() ? tree.ages() : tree.shape().length};
  for (int node = 0; node < tree.size(); ++node) {
    const bool held =
        tree.dated() ? tree.is_tip(node) : node == tree.root() || tied[node];
    if (!held) timing.free.push_back(node);
    timing.measured.push_back(tree.is_tip(node));
  }
  timing.tied = tied;
  timing.unit = scale.height;
  timing.longest = scale.longest;
  return timing;
}

// Leaves the cache with these lengths, whatever its ages.
Score score_lengths(CachedTree& cache, const std::vector<double>& lengths) {
  BinaryTree tree = cache.tree();
  for (int node = 0; node < tree.size(); ++node)
    tree.set_length(node, lengths[node]);
  count_work(200.0 * tree.size() * cache.modes().panels());
  cache.assign(tree);
  Score score{cache.loglik(), Vector::Zero(kCoordinates + tree.size())};
  score.length_information.resize(tree.size());
  for (int node = 0; node < tree.size(); ++node) {
    const Slope slope = cache.slope(node);
    score.gradient[kCoordinates + node] = slope.gradient;
    score.length_information[node] = slope.information;
  }
  return score;
}

// A step between two valid trees can break their order by a rounding error.
void set_times(const Timing& timing, std::vector<double> times,
               BinaryTree& tree) {
  if (tree.dated()) {
    times =
        ordered_ages(timing.parent, times, std::vector<double>(times.size(), 1),
                     timing.measured, timing.tied);
  }
  for (const int node : timing.free) {
    if (tree.dated()) {
      tree.set_age(node, times[node]);
    } else {
      tree.set_length(node, times[node]);
    }
  }
}

}  // namespace

double fit_branches(CachedTree& cache, const TimeScale& scale, double tolerance,
                    const std::vector<bool>& tied) {
  BinaryTree tree = cache.tree();
  const Timing timing = timing_of(tree, scale, tied);
  const Objective objective{
      [&](const Vector& /*values*/, const Lengths& lengths, Order /*order*/) {
        return score_lengths(cache, *lengths);
      },
      {},
      timing,
      Vector::Zero(timing.size()),
      Vector::Constant(timing.size(), timing.longest / timing.unit),
      true};
  const Vector start = timing.point_of(timing.times);
  const Peak peak = climb_projected(objective, {start, objective.at(start)},
                                    {tolerance, 500});
  set_times(timing, timing.times_at(peak.point), tree);
  cache.assign(tree);
  return cache.loglik();
}

}  // namespace evocurve
