#include "infer/mcmc_walk.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace evocurve {

TreeWalk::TreeWalk(CachedTree& cache, const AgePrior& prior, double heat,
                   Random& random)
    : cache_(cache),
      tree_(cache.tree()),
      prior_(prior),
      heat_(heat),
      random_(random),
      density_(heated() + prior.log_density(tree_)) {}

double TreeWalk::run(int moves, bool rearrange) {
  const double before = heated();
  for (int move = 0; move < moves; ++move) {
    const double kind = random_.uniform() * (rearrange ? 1 : 0.4);
    if (kind < 0.25) {
      move_age();
    } else if (kind < 0.4) {
      move_group();
    } else if (kind < 0.55) {
      interchange();
    } else {
      regraft();
    }
  }
  return heated() - before;
}

bool TreeWalk::keep(double log_hastings) {
  const double density = heated() + prior_.log_density(tree_);
  if (!random_.accept(density - density_ + log_hastings)) return false;
  density_ = density;
  return true;
}

// Makes the group a random free node and the nodes tied to it. Each free child
// of a member joins by `chance`. Returns the age of the oldest child left out.
double TreeWalk::gather(double chance) {
  const std::vector<int>& free = prior_.free();
  group_.assign(1, free[random_.below(static_cast<int>(free.size()))]);
  double lower = -std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < group_.size(); ++i) {
    if (tree_.is_tip(group_[i])) continue;
    for (const int child : tree_.children(group_[i])) {
      const Role role = prior_.role(child);
      if (role == Role::kTied ||
          (role == Role::kFree && random_.chance(chance))) {
        group_.push_back(child);
      } else {
        lower = std::max(lower, tree_.age(child));
      }
    }
  }
  return lower;
}

// Draws the age anywhere between the node's neighbours, or scales its height
// above the older child.
void TreeWalk::move_age() {
  const double lower = gather(0);
  const int node = group_.front();
  const bool at_root = node == tree_.root();
  const double upper = at_root ? std::numeric_limits<double>::infinity()
                               : tree_.age(tree_.parent(node));
  const double former = tree_.age(node);
  double log_factor = 0;
  double age = lower + random_.uniform() * (upper - lower);
  if (at_root || random_.chance(0.5)) {
    log_factor = random_.step(1.5);
    age = lower + (former - lower) * std::exp(log_factor);
  }
  if (age <= lower || age >= upper) return;
  for (const int member : group_) cache_.set_age(member, age);
  if (keep(log_factor)) return;
  for (const int member : group_) cache_.set_age(member, former);
}

// Scales several ages together. Nodes that the data press against each other
// could otherwise move only by the gaps between them.
void TreeWalk::move_group() {
  gather(0.7);
  const double log_factor = random_.step(0.3);
  const double base = prior_.youngest();
  double log_jacobian = 0;
  former_.clear();
  for (const int member : group_) {
    former_.push_back(tree_.age(member));
    cache_.set_age(member,
                   base + (former_.back() - base) * std::exp(log_factor));
    if (prior_.role(member) == Role::kFree) log_jacobian += log_factor;
  }
  const auto in_order = [&](int member) {
    if (tree_.is_tip(member)) return true;
    const auto [left, right] = tree_.children(member);
    return std::min({tree_.length(member), tree_.length(left),
                     tree_.length(right)}) >= 0;
  };
  if (std::all_of(group_.begin(), group_.end(), in_order) && keep(log_jacobian))
    return;
  for (std::size_t i = 0; i < group_.size(); ++i) {
    cache_.set_age(group_[i], former_[i]);
  }
}

// Swaps a node with its parent's sibling, and changes no age.
void TreeWalk::interchange() {
  const int node = random_.below(tree_.size());
  if (!tree_.has_uncle(node)) return;
  const int uncle = tree_.sibling(tree_.parent(node));
  if (tree_.age(uncle) >= tree_.age(tree_.parent(node))) return;
  cache_.exchange(node, uncle);
  if (!keep(0)) cache_.exchange(node, uncle);
}

// A few steps between neighbouring branches. Each branch has four ways out, and
// one that leads nowhere stays put, so the way back is as likely.
int TreeWalk::wander(int branch) {
  do {
    const int way = random_.below(4);
    if (way >= 2) {
      if (!tree_.is_tip(branch)) branch = tree_.children(branch)[way - 2];
    } else if (way == 1) {
      branch = tree_.sibling(branch);
    } else if (tree_.has_uncle(branch)) {
      branch = tree_.parent(branch);
    }
  } while (random_.chance(0.8));
  return branch;
}

// Prunes a subtree and grafts it nearby, at its old age or anywhere on the
// branch.
void TreeWalk::regraft() {
  const int node = random_.below(tree_.size());
  if (!tree_.has_uncle(node)) return;
  const int home = tree_.sibling(node);
  const Joint former = tree_.joint(node);
  cache_.detach(node);
  const auto lower = [&](int branch) {
    return std::max(tree_.age(node), tree_.age(branch));
  };
  const auto room = [&](int branch) {
    return tree_.age(tree_.parent(branch)) - lower(branch);
  };
  const int target = wander(home);
  Joint joint = former;
  double log_hastings = 0;
  if (random_.chance(0.6)) {
    joint.age = lower(target) + random_.uniform() * room(target);
    log_hastings = std::log(room(target) / room(home));
  }
  if (joint.age > lower(target) &&
      joint.age < tree_.age(tree_.parent(target))) {
    cache_.attach(node, target, joint);
    if (keep(log_hastings)) return;
    cache_.detach(node);
  }
  cache_.attach(node, home, former);
}

}  // namespace evocurve
