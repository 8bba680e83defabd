// A rooted binary tree that can be rearranged in place.
#ifndef EVOCURVE_TREE_BINARY_TREE_H
#define EVOCURVE_TREE_BINARY_TREE_H

#include <array>
#include <vector>

#include "tree/topology.h"

namespace evocurve {

// The three branches that meet at a node's parent, and that parent's age.
struct Joint {
  double own;
  double sibling;
  double above;  // zero at the root
  double age;    // unused in a tree without dates
};

// The N tips are nodes 0 to N - 1, and any of the other N - 1 may be the root.
// A dated tree has an age at each node, and its lengths are their differences.
// Moves check nothing: the caller keeps lengths from being negative.
class BinaryTree {
 public:
  // `ages` is empty for a tree without dates, and otherwise sets the lengths.
  BinaryTree(Topology shape, std::vector<double> ages);

  int size() const { return shape_.size(); }
  int tips() const { return (size() + 1) / 2; }
  int root() const { return root_; }
  bool dated() const { return !age_.empty(); }
  bool is_tip(int node) const { return node < tips(); }

  int parent(int node) const { return shape_.parent[node]; }
  const std::array<int, 2>& children(int node) const { return child_[node]; }
  int sibling(int node) const {
    const std::array<int, 2>& pair = child_[parent(node)];
    return pair[0] == node ? pair[1] : pair[0];
  }
  bool has_uncle(int node) const {
    return node != root_ && parent(node) != root_;
  }
  double length(int node) const { return shape_.length[node]; }
  double age(int node) const { return dated() ? age_[node] : 0; }
  const Topology& shape() const { return shape_; }
  const std::vector<double>& ages() const { return age_; }

  Joint joint(int node) const;
  void set_joint(int node, const Joint& joint);
  void set_length(int node, double length) { shape_.length[node] = length; }
  // Also sets the lengths of the branches that meet at the node.
  void set_age(int node, double age);

  // The two halves of a prune and regraft (SPR). The node takes its parent with
  // it, and the sibling's branch spans the gap. attach() puts that parent on
  // the branch above `target`, or above the root, as `joint` describes.
  void detach(int node);
  void attach(int node, int target, const Joint& joint);

  // Swaps two subtrees, neither within the other. A node and its parent's
  // sibling make a nearest-neighbour interchange (NNI).
  void exchange(int first, int second);

  // Moves the root of a tree without dates to the branch above `node`.
  void reroot(int node);

 private:
  // Puts `node` in the place of `old` among the children of `above`.
  void replace_child(int above, int old, int node);
  void derive_length(int node);

  Topology shape_;
  std::vector<double> age_;
  std::vector<std::array<int, 2>> child_;
  int root_ = kNone;
};

}  // namespace evocurve

#endif  // EVOCURVE_TREE_BINARY_TREE_H
