// What a search for shifts reads from the tree, for every clade at once. The
// data have the covariance V = K + nugget I, and x_b is 1 in the clade of node
// b and 0 outside it.
//
// A message u = a h + N(0, 1) holds what the data below a node say of its h.
// Two messages are rotated into one, and a contrast that is N(0, 1) whatever h
// is. The contrasts within a clade depend on its data alone, and all others on
// them only through its message. So each result costs O(1) for a node and a
// column.
#ifndef EVOCURVE_INFER_CLADE_SCAN_H
#define EVOCURVE_INFER_CLADE_SCAN_H

#include <vector>

#include "linalg/dense.h"
#include "solver/route.h"

namespace evocurve {

// The sums over each node's clade of `values`, which has a row for each node.
Matrix clade_sums(const std::vector<int>& parent, Matrix values);

class CladeScan {
 public:
  // `observed` holds the node of each row of data, and `nugget` is positive.
  CladeScan(std::vector<int> parent, const std::vector<Transition>& branches,
            std::vector<int> observed, double nugget);

  double log_det() const { return log_det_; }
  // For each contrast, the node at which it is made, and the share of its
  // variance that K gives. The last is the root's message.
  const std::vector<int>& nodes() const { return nodes_; }
  const std::vector<double>& heritable() const { return heritable_; }

  // L^-1 y, where V = L L'.
  Matrix contrasts(const Eigen::Ref<const Matrix>& y) const;
  // x_b' V^-1 y in row b, from the contrasts of y.
  Matrix scores(const Eigen::Ref<const Matrix>& contrasts) const;
  // x_b' V^-1 x_b.
  Vector precisions() const;

 private:
  // A node's message crosses its branch, and is rotated into its parent's.
  struct Move {
    int node;
    int above;     // one past the last node, at the root
    int contrast;  // kNone if the parent had no message yet
    double scale;
    double cos;
    double sin;
  };
  // Leaves each node's whole message in `messages`.
  void whiten(const double* y, Vector& messages, double* contrasts) const;

  std::vector<int> parent_;
  std::vector<int> observed_;
  double loading_;           // of a row's own message
  std::vector<Move> moves_;  // children first
  std::vector<int> nodes_;
  std::vector<double> heritable_;
  double log_det_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_CLADE_SCAN_H
