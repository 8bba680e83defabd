#include "infer/branch_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/interrupt.h"
#include "tree/ordered_ages.h"

namespace evocurve {
namespace {

using Values = std::vector<double>;  // one for each node

struct Point {
  Values x;  // ages or lengths
  Values gradient;
  Values information;  // its diagonal, roughly
};

Point differentiate(CachedTree& cache, const TimeScale& scale) {
  const BinaryTree& tree = cache.tree();
  Point point{tree.dated() ? tree.ages() : tree.shape().length,
              Values(tree.size()), Values(tree.size())};
  for (int node = 0; node < tree.size(); ++node) {
    // Where the data say nothing, steps stay near the size of the tree.
    point.information[node] += 0.1 / std::pow(point.x[node] + scale.height, 2);
    if (node == tree.root()) continue;
    const Slope slope = cache.slope(node);
    const int lengthens = tree.dated() ? tree.parent(node) : node;
    point.gradient[lengthens] += slope.gradient;
    point.information[lengthens] += slope.information;
    if (tree.dated()) {
      point.gradient[node] -= slope.gradient;
      point.information[node] += slope.information;
    }
  }
  return point;
}

// The feasible point nearest to a scoring step of the given size.
Values project(const BinaryTree& tree, const Point& point, double size,
               double longest, const std::vector<bool>& tied) {
  Values wanted = point.x;
  for (int node = 0; node < tree.size(); ++node) {
    wanted[node] += size * point.gradient[node] / point.information[node];
  }
  if (tree.dated()) {
    std::vector<bool> tips(tree.size());
    std::fill_n(tips.begin(), tree.tips(), true);
    std::copy_n(point.x.begin(), tree.tips(), wanted.begin());
    wanted = ordered_ages(tree.shape().parent, wanted, point.information, tips,
                          tied);
  }
  for (int node = 0; node < tree.size(); ++node) {
    const bool held = tied[node] && !tree.dated();
    wanted[node] = held ? 0 : std::clamp(wanted[node], 0.0, longest);
  }
  return wanted;
}

void move_between(CachedTree& cache, const Values& from, const Values& to,
                  double share) {
  BinaryTree tree = cache.tree();
  for (int node = tree.dated() ? tree.tips() : 0; node < tree.size(); ++node) {
    // This form keeps ages in order, whatever the rounding.
    const double x = (1 - share) * from[node] + share * to[node];
    if (tree.dated()) {
      tree.set_age(node, std::max(x, std::min(from[node], to[node])));
    } else {
      tree.set_length(node, x);
    }
  }
  count_work(200.0 * tree.size() * cache.modes().panels());
  cache.assign(tree);
}

// Barzilai and Borwein's step, from the curvature seen over the last one.
double spectral_size(const Point& from, const Point& to) {
  double expected = 0;
  double seen = 0;
  for (std::size_t node = 0; node < from.x.size(); ++node) {
    const double step = to.x[node] - from.x[node];
    expected += step * step * to.information[node];
    seen += step * (from.gradient[node] - to.gradient[node]);
  }
  return seen > 0 ? std::clamp(expected / seen, 0.05, 50.0) : 2;
}

}  // namespace

// Spectral projected gradients, scaled by the information.
double fit_branches(CachedTree& cache, const TimeScale& scale, double tolerance,
                    const std::vector<bool>& tied) {
  double loglik = cache.loglik();
  if (!std::isfinite(loglik)) return loglik;
  Point point = differentiate(cache, scale);
  double size = 0.5;
  for (int iteration = 0; iteration < 500; ++iteration) {
    const Values goal = project(cache.tree(), point, size, scale.longest, tied);
    double promise = 0;
    for (std::size_t node = 0; node < goal.size(); ++node) {
      promise += point.gradient[node] * (goal[node] - point.x[node]);
    }
    if (!(promise > tolerance * std::min(size, 1.0))) break;
    for (double share = 1;; share *= 0.3) {
      const bool stuck = share < 1e-6;
      move_between(cache, point.x, goal, stuck ? 0 : share);
      if (stuck) return loglik;
      if (cache.loglik() > loglik + 1e-4 * share * promise) break;
    }
    loglik = cache.loglik();
    Point next = differentiate(cache, scale);
    size = spectral_size(point, next);
    point = std::move(next);
  }
  return loglik;
}

}  // namespace evocurve
