#include "infer/star.h"

#include <algorithm>
#include <cmath>

#include "infer/line_search.h"

namespace evocurve {
namespace {

constexpr double kEnough = 1e-4;  // of log-likelihood left to gain

}  // namespace

Star::Star(CachedTree& cache, int node, int sibling, int top,
           const TimeScale& scale)
    : modes_(cache.modes()),
      own_(cache.below(node)),
      sibling_(cache.below(sibling)),
      above_(cache.above(top)),
      scale_(scale),
      dated_(cache.tree().dated()),
      at_root_(top == cache.tree().root()),
      own_age_(cache.tree().age(node)),
      sibling_age_(cache.tree().age(sibling)),
      youngest_(std::max(own_age_, sibling_age_)),
      oldest_(at_root_ ? std::max(scale.longest, youngest_)
                       : cache.tree().age(cache.tree().parent(top))),
      span_(cache.tree().length(top) +
            (top == sibling ? 0 : cache.tree().length(sibling))) {}

Star Star::at_parent(CachedTree& cache, int node, const TimeScale& scale) {
  const BinaryTree& tree = cache.tree();
  return {cache, node, tree.sibling(node), tree.parent(node), scale};
}

Star Star::on_branch(CachedTree& cache, int node, int target,
                     const TimeScale& scale) {
  return {cache, node, target, target, scale};
}

Joint Star::at_age(double age) const {
  return {age - own_age_, age - sibling_age_, at_root_ ? 0 : oldest_ - age,
          age};
}

double Star::local(const Joint& joint) const {
  return modes_.meet(modes_.up(own_, joint.own),
                     modes_.up(sibling_, joint.sibling),
                     modes_.down(above_, joint.above));
}

Site Star::site(const Joint& joint, double local_loglik) const {
  return {joint, own_.loglik + sibling_.loglik + above_.loglik + local_loglik};
}

Site Star::guess(const Joint& former) const {
  Joint joint{std::max(former.own, 1e-3 * scale_.height), span_ / 2, span_ / 2,
              0};
  if (dated_) {
    const double margin =
        std::min(oldest_ - youngest_, 0.2 * scale_.height) / 4;
    joint = at_age(
        std::min(std::max(former.age, youngest_ + margin), oldest_ - margin));
  }
  return site(joint, local(joint));
}

void Star::optimise_length(Joint& joint, double Joint::*length,
                           double& value) const {
  Joint trial = joint;
  const auto f = [&](double x) {
    trial.*length = x;
    return local(trial);
  };
  const double upper = std::max(scale_.longest, joint.*length);
  maximise(f, {0, upper, 0.02 * scale_.height}, kEnough, joint.*length, value);
}

Site Star::optimise(const Joint& start) const {
  Joint joint = start;
  double value = local(joint);
  if (dated_) {
    const double softness = 0.1 * youngest_ + 1e-3 * scale_.height;
    maximise([&](double age) { return local(at_age(age)); },
             {youngest_, oldest_, softness}, kEnough, joint.age, value);
    return site(at_age(joint.age), value);
  }
  for (int pass = 0; pass < 3; ++pass) {
    const double before = value;
    optimise_length(joint, &Joint::own, value);
    optimise_length(joint, &Joint::sibling, value);
    if (!at_root_) optimise_length(joint, &Joint::above, value);
    if (value - before < 0.1) break;
  }
  return site(joint, value);
}

Site Star::slide(const Joint& start) const {
  if (dated_) return optimise(start);
  Joint joint = start;
  double value = local(joint);
  const auto f = [&](double x) { return local({joint.own, x, span_ - x, 0}); };
  for (int pass = 0; pass < 50; ++pass) {
    const double before = value;
    optimise_length(joint, &Joint::own, value);
    maximise(f, {0, span_, 0.02 * scale_.height}, kEnough, joint.sibling,
             value);
    joint.above = span_ - joint.sibling;
    if (!(value - before > kEnough)) break;
  }
  return site(joint, value);
}

}  // namespace evocurve
