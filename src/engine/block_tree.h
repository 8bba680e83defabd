// Pruning with blocks, in O(N r^3). Each node's h is F z, for r features, and
// along a branch z = decay * z(parent) + N(0, v I). A taxon's points are
//
//   y = decay * F z(parent) + X beta + N(0, R),
//
// where R holds the last branch, s, the individuals' terms and the errors. If
// the knots are not all the positions, R also holds the part of h that the
// features miss: it keeps its variance, and loses only its inheritance.
//
// All the data below a node add -z' J z / 2 - z' B beta to the log density.
// Seen from above its branch, that is [J B] times (I + v J)^-1.
#ifndef EVOCURVE_ENGINE_BLOCK_TREE_H
#define EVOCURVE_ENGINE_BLOCK_TREE_H

#include <functional>
#include <vector>

#include "engine/features.h"
#include "engine/sample.h"
#include "engine/tree_plan.h"

namespace evocurve {

// The conditional means for several sets of data, a column for each.
struct Solution {
  Matrix alpha;
  Matrix beta;
  std::vector<Matrix> z;      // at each step that is not a leaf with data
  std::vector<Matrix> share;  // (z - decay * z(parent)) / v
  double quadratic = 0;       // y' P y, summed over the sets
};

// The error of a step's z is N(0, variance) + leak * b, where b holds the
// standardised errors of beta.
struct Doubt {
  Matrix variance;
  Matrix leak;
};

// What the doubt about its parent does to a step's alpha or share, a.
struct Sway {
  Matrix state;  // -Cov(a, z(parent)) given beta
  Matrix mean;   // minus the loading of a on b
};

class BlockTree {
 public:
  // The first two arguments must outlive it. No knots means all the positions.
  BlockTree(const Structure& structure, const Sample& sample,
            const Vector& knots);

  // False if some R is singular. Does nothing if the parameters are the last.
  bool factor(const Parameters& parameters);
  Solution solve(const Matrix& y) const;

  // Calls visit(index, its parent's doubt, its sway, its own doubt) at each
  // `wanted` step, whose parents must be wanted too. A leaf with data has
  // neither of the last two. Without `with_mean`, beta counts as known.
  using Visitor =
      std::function<void(int, const Doubt&, const Sway&, const Doubt&)>;
  void descend(const std::vector<bool>& wanted, bool with_mean,
               const Visitor& visit) const;
  // The steps that have data at or below them.
  std::vector<bool> informing() const;
  Sway sway_of(int index, const Doubt& above) const;
  // The lower triangle of a leaf's block of P.
  Matrix leaf_precision(int taxon, const Sway& sway) const;

  bool exact() const { return exact_; }
  const TreePlan& plan() const { return plan_; }
  const Features& features() const { return features_; }
  const Covariance& table() const { return table_; }  // at the positions
  Covariance kernel_of(const Group& group) const;

  double log_det() const { return log_det_; }
  const Cholesky& design_factor() const { return design_factor_; }
  double decay(int index) const { return plan_.steps()[index].branch.decay; }
  double gained(int index) const {  // v
    return parameters_.sigma2 * plan_.steps()[index].branch.variance;
  }
  double prior(int index) const { return prior_[index]; }  // of each z
  double inherited(int index) const { return prior_[index] - gained(index); }

  struct Leaf {
    Matrix precision;  // R^-1
    Matrix loaded;     // decay * F' R^-1
  };
  const Leaf& leaf(int taxon) const { return leaves_[taxon]; }
  // J and B, from above the branch.
  auto state_block(int index) const {
    return blocks_[index].leftCols(features_.size());
  }
  auto mean_block(int index) const {
    return blocks_[index].rightCols(sample_.coefficients());
  }

 private:
  bool is_current(const Parameters& parameters);
  bool add_leaf(int index, Matrix& design_gram);
  bool add_branch(int index, Matrix& design_gram);
  void solve_down(const Matrix& y, Solution& result) const;
  void pass_down(int index, const Doubt& above, const Sway& sway,
                 Doubt& own) const;

  const Structure& structure_;
  const Sample& sample_;
  bool exact_;
  Vector knots_;
  TreePlan plan_;

  Parameters parameters_{};
  int version_ = -1;  // of the plan
  bool regular_ = false;
  Features features_;
  Covariance table_;
  Covariance kernel_;  // M, if exact
  std::vector<double> prior_;
  std::vector<Leaf> leaves_;    // for each taxon
  std::vector<Matrix> blocks_;  // for each other step that informs
  Cholesky design_factor_;      // of X' V^-1 X
  double log_det_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_ENGINE_BLOCK_TREE_H
