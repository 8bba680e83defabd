// A tree that changes, with the messages along both ways of every branch.
#ifndef EVOCURVE_INFER_CACHED_TREE_H
#define EVOCURVE_INFER_CACHED_TREE_H

#include <cstdint>
#include <vector>

#include "infer/modes.h"
#include "tree/binary_tree.h"

namespace evocurve {

// A move only marks messages as stale, and each is renewed when it is next
// asked for. So a local move and its likelihood cost one join for each node on
// the way to the root, and a move is undone by making the opposite one.
class CachedTree {
 public:
  // `modes` must outlive this. Call refresh() after changing it.
  CachedTree(const Modes& modes, BinaryTree tree);

  const Modes& modes() const { return modes_; }
  const BinaryTree& tree() const { return tree_; }

  // Makes every message stale.
  void refresh();
  // Takes another tree on the same tips.
  void assign(const BinaryTree& tree);

  // The moves of BinaryTree. While a node is detached, below() still serves it,
  // and all else describes the tree without it.
  void set_age(int node, double age);
  void set_joint(int node, const Joint& joint);
  void detach(int node);
  void attach(int node, int target, const Joint& joint);
  void exchange(int first, int second);
  // Does nothing, and returns false, if the place of the root matters.
  bool reroot(int node);

  // What the data below a node say about it, and what all the other data say
  // about its parent (about the root itself, at the root). A reference holds
  // until the next move.
  const Message& below(int node);
  const Message& above(int node);

  double loglik();
  // With respect to the length of the branch above the node.
  Slope slope(int node);

 private:
  // Notes that the children of `node`, or their branches, have changed.
  void touch(int node);
  bool is_fresh(int node) const { return tree_.is_tip(node) || fresh_[node]; }
  Arm arm_from(int node) { return modes_.up(below(node), tree_.length(node)); }
  const Message& stored_below(int node) const {
    return tree_.is_tip(node) ? modes_.tips[node] : below_[node - tree_.tips()];
  }

  const Modes& modes_;
  BinaryTree tree_;
  Message origin_;
  std::vector<Message> below_;  // of the inner nodes
  std::vector<Message> above_;
  // A stale message from below makes those of all its ancestors stale too. Any
  // move makes every message from above stale, by starting a new epoch.
  std::vector<bool> fresh_;
  std::vector<std::uint64_t> above_epoch_;
  std::uint64_t epoch_ = 1;
  std::vector<int> pending_;
  std::vector<int> path_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_CACHED_TREE_H
