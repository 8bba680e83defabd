#include "infer/cached_tree.h"

#include <utility>

namespace evocurve {

CachedTree::CachedTree(const Modes& modes, BinaryTree tree)
    : modes_(modes),
      tree_(std::move(tree)),
      origin_(modes.origin()),
      below_(tree_.tips() - 1, Message(modes.panels())),
      above_(tree_.size(), Message(modes.panels())),
      fresh_(tree_.size(), false),
      above_epoch_(tree_.size(), 0) {}

void CachedTree::refresh() {
  origin_ = modes_.origin();
  fresh_.assign(fresh_.size(), false);
  ++epoch_;
}

void CachedTree::assign(const BinaryTree& tree) {
  tree_ = tree;
  refresh();
}

void CachedTree::touch(int node) {
  ++epoch_;
  for (; node != kNone && fresh_[node]; node = tree_.parent(node)) {
    fresh_[node] = false;
  }
}

void CachedTree::set_age(int node, double age) {
  tree_.set_age(node, age);
  touch(tree_.is_tip(node) ? tree_.parent(node) : node);
}

void CachedTree::set_joint(int node, const Joint& joint) {
  tree_.set_joint(node, joint);
  touch(tree_.parent(node));
}

void CachedTree::detach(int node) {
  touch(tree_.parent(node));
  tree_.detach(node);
}

void CachedTree::attach(int node, int target, const Joint& joint) {
  touch(tree_.parent(target));
  tree_.attach(node, target, joint);
}

void CachedTree::exchange(int first, int second) {
  touch(tree_.parent(first));
  touch(tree_.parent(second));
  tree_.exchange(first, second);
}

bool CachedTree::reroot(int node) {
  if (tree_.dated() || !modes_.reversible()) return false;
  tree_.reroot(node);
  refresh();
  return true;
}

const Message& CachedTree::below(int node) {
  if (!is_fresh(node)) pending_.push_back(node);
  while (!pending_.empty()) {
    const int top = pending_.back();
    const auto [left, right] = tree_.children(top);
    if (is_fresh(left) && is_fresh(right)) {
      modes_.join(modes_.up(stored_below(left), tree_.length(left)),
                  modes_.up(stored_below(right), tree_.length(right)),
                  below_[top - tree_.tips()]);
      fresh_[top] = true;
      pending_.pop_back();
    } else {
      pending_.push_back(is_fresh(left) ? right : left);
    }
  }
  return stored_below(node);
}

const Message& CachedTree::above(int node) {
  const auto stored = [&](int at) -> const Message& {
    return at == tree_.root() ? origin_ : above_[at];
  };
  for (int at = node; at != tree_.root() && above_epoch_[at] != epoch_;
       at = tree_.parent(at)) {
    path_.push_back(at);
  }
  for (; !path_.empty(); path_.pop_back()) {
    const int at = path_.back();
    const int parent = tree_.parent(at);
    modes_.join(modes_.down(stored(parent), tree_.length(parent)),
                arm_from(tree_.sibling(at)), above_[at]);
    above_epoch_[at] = epoch_;
  }
  return stored(node);
}

double CachedTree::loglik() {
  const auto [left, right] = tree_.children(tree_.root());
  return below(left).loglik + below(right).loglik +
         modes_.meet(arm_from(left), arm_from(right), modes_.down(origin_, 0));
}

Slope CachedTree::slope(int node) {
  if (node == tree_.root()) return {};
  return modes_.slope(below(node), above(node), tree_.length(node));
}

}  // namespace evocurve
