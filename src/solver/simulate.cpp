#include "solver/simulate.h"

#include <algorithm>
#include <cstddef>

#include "linalg/factor.h"

namespace evocurve {

void fill_normal(const NormalSource& normals, Lanes* values, int count) {
  normals(reinterpret_cast<double*>(values),
          static_cast<std::size_t>(count) * kLanes);
}

void scale_and_jitter(const Lanes& scale, const Lanes& variance, int count,
                      const NormalSource& normals, Lanes* values) {
  const Lanes spread = square_root(variance);
  const bool jitters = sum(variance) > 0;
  Lanes normal{};
  for (int draw = 0; draw < count; ++draw) {
    if (jitters) fill_normal(normals, &normal, 1);
    values[draw] = scale * values[draw] + spread * normal;
  }
}

// A node's last child takes over its slot, so a comb needs only a few.
Lineages::Lineages(const TreePlan& plan, const std::vector<int>& nodes) {
  const std::vector<int> target = plan.places_of(nodes);
  std::vector<int> last_child(plan.size(), kNone);
  std::vector<bool> forks(plan.size(), false);
  const auto needed = [&](int step) {
    return target[step] != kNone || last_child[step] != kNone;
  };
  for (int step = plan.size() - 1; step > 0; --step) {
    if (!needed(step)) continue;
    const int parent = plan.parent_of(step);
    forks[parent] = last_child[parent] != kNone;
    if (!forks[parent]) last_child[parent] = step;
  }
  std::vector<int> slot(plan.size(), 0);
  stops_.push_back({0, 0, kNone, target[0], false});
  for (int step = 1; step < plan.size(); ++step) {
    if (!needed(step)) continue;
    const int parent = plan.parent_of(step);
    slot[step] = slot[parent] + (last_child[parent] == step ? 0 : 1);
    slots_ = std::max(slots_, slot[step] + 1);
    stops_.push_back({step, slot[step], slot[parent], target[step],
                      target[step] == kNone && !forks[step]});
  }
}

void Lineages::draw(const Rule& rule, int count, const NormalSource& normals,
                    Lanes* result) const {
  Panels slots(count, kLanes * slots_);
  std::fill_n(slots.panel(0), count, Lanes{});
  const TreePass::Conditional unmoved{Lanes::all(1), Lanes{}};
  TreePass::Conditional path = unmoved;  // since the last draw
  for (const Stop& stop : stops_) {
    Lanes* values = slots.panel(stop.slot);
    if (stop.source != kNone && stop.source != stop.slot) {
      std::copy_n(slots.panel(stop.source), count, values);
    }
    const TreePass::Conditional h = rule(stop.step);
    path = {h.pull * path.pull, h.pull * h.pull * path.variance + h.variance};
    if (stop.passing) continue;
    scale_and_jitter(path.pull, path.variance, count, normals, values);
    path = unmoved;
    if (stop.target == kNone) continue;
    std::copy_n(values, count, result + std::ptrdiff_t{stop.target} * count);
  }
}

void add_prior_draws(const TreePlan& plan, const Parameters& parameters,
                     const Query& query, const Matrix& root, int count,
                     const NormalSource& normals, int threads, Panels& result) {
  const Lineages lineages(plan, query.nodes);
  const auto prior = [&](int step) {
    const Transition& branch = plan.steps()[step].branch;
    return TreePass::Conditional{
        Lanes::all(branch.decay),
        Lanes::all(query.sigma2(parameters) * branch.variance)};
  };
  const Lanes specific = Lanes::all(query.specific2(parameters));
  Panels weights(result.rows(), static_cast<int>(root.cols()));
  for (int panel = 0; panel < weights.count(); ++panel) {
    lineages.draw(prior, count, normals, weights.panel(panel));
    scale_and_jitter(Lanes::all(1), specific, weights.rows(), normals,
                     weights.panel(panel));
  }
  add_product(weights, Panels(root.transpose()), result, threads);
}

Panels simulate(const Structure& structure, const Parameters& parameters,
                const Query& query, int count, const NormalSource& normals) {
  TreePlan plan(structure, {});
  plan.set_branches(parameters);
  const Matrix covariance =
      structure.kernel->between(query.axis, query.axis, parameters.lambda);
  Panels result(query.size() * count, query.axis.size());
  result.set_zero();
  add_prior_draws(plan, parameters, query,
                  covariance_root(covariance, covariance.diagonal().maxCoeff()),
                  count, normals, structure.threads, result);
  return result;
}

}  // namespace evocurve
