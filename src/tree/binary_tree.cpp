#include "tree/binary_tree.h"

#include <utility>

namespace evocurve {

BinaryTree::BinaryTree(Topology shape, std::vector<double> ages)
    : shape_(std::move(shape)),
      age_(std::move(ages)),
      child_(shape_.size(), {kNone, kNone}) {
  for (int node = 0; node < size(); ++node) {
    replace_child(parent(node), kNone, node);
    derive_length(node);
  }
}

void BinaryTree::replace_child(int above, int old, int node) {
  shape_.parent[node] = above;
  if (above == kNone) {
    root_ = node;
    shape_.length[node] = 0;
  } else {
    child_[above][child_[above][0] == old ? 0 : 1] = node;
  }
}

void BinaryTree::derive_length(int node) {
  if (dated() && parent(node) != kNone) {
    shape_.length[node] = age_[parent(node)] - age_[node];
  }
}

Joint BinaryTree::joint(int node) const {
  const int above = parent(node);
  return {length(node), length(sibling(node)), length(above), age(above)};
}

void BinaryTree::set_joint(int node, const Joint& joint) {
  if (dated()) {
    set_age(parent(node), joint.age);
    return;
  }
  set_length(node, joint.own);
  set_length(sibling(node), joint.sibling);
  set_length(parent(node), joint.above);
}

void BinaryTree::set_age(int node, double age) {
  age_[node] = age;
  derive_length(node);
  if (is_tip(node)) return;
  for (const int child : child_[node]) derive_length(child);
}

void BinaryTree::detach(int node) {
  const int above = parent(node);
  const int other = sibling(node);
  shape_.length[other] += length(above);
  replace_child(parent(above), above, other);
  derive_length(other);
  shape_.parent[above] = kNone;
}

void BinaryTree::attach(int node, int target, const Joint& joint) {
  const int above = parent(node);
  replace_child(parent(target), target, above);
  child_[above] = {node, target};
  shape_.parent[target] = above;
  set_joint(node, joint);
}

void BinaryTree::exchange(int first, int second) {
  const int above_first = parent(first);
  replace_child(parent(second), second, first);
  replace_child(above_first, first, second);
  derive_length(first);
  derive_length(second);
}

// The root steps down one branch at a time.
void BinaryTree::reroot(int node) {
  std::vector<int> path;
  for (; node != root_ && parent(node) != root_; node = parent(node)) {
    path.push_back(node);
  }
  for (auto step = path.rbegin(); step != path.rend(); ++step) {
    const int passed = parent(*step);
    const int other = sibling(passed);
    shape_.length[other] += length(passed);
    shape_.length[passed] = shape_.length[*step] /= 2;
    exchange(*step, other);
  }
}

}  // namespace evocurve
