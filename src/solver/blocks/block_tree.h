// Pruning with blocks, in O(N r^3). Each node's h is F z, for r features, and
// along a branch z = x + N(0, v I), where x = decay * z(parent).
//
// All the data below a node add -z' J z / 2 - z' B beta to the log density.
// Seen from above its branch, that is [J B] times (I + v J)^-1. A full step
// holds J and B themselves. The other steps that have data at or below them
// have a cheaper form of low rank, which a subclass supplies for its kind of
// leaf.
#ifndef EVOCURVE_SOLVER_BLOCKS_BLOCK_TREE_H
#define EVOCURVE_SOLVER_BLOCKS_BLOCK_TREE_H

#include <functional>
#include <memory>
#include <vector>

#include "solver/blocks/walk.h"
#include "solver/point_route.h"

namespace evocurve {

// The conditional means for several sets of data, a column for each.
struct Solution {
  Matrix alpha;
  Matrix beta;
  Matrix gamma;               // see gap_tree.h
  std::vector<Matrix> z;      // at each step; x at a leaf with data
  std::vector<Matrix> share;  // (z - x) / v
  double quadratic = 0;       // y' P y, summed over the sets
};

// The posterior covariance of the gaps' gamma below a step: see gap_tree.h.
struct GapCovariance {
  Matrix variance;
  Matrix beta_loading;
  Matrix cross;  // Cov(z, gamma) given beta
};

// The error of a step's z is N(0, variance) + beta_loading * b, where b holds
// the standardised errors of beta.
struct PosteriorCovariance {
  Matrix variance;
  Matrix beta_loading;
  GapCovariance gaps;
};

// Between a step's alpha or share, a, and the errors of its parent and of beta.
struct CrossCovariance {
  Matrix state;  // -Cov(a, z(parent)) given beta
  Matrix mean;   // minus the loading of a on b
};

// The derivatives of the log-likelihood with respect to a step's numbers.
struct StepSlope {
  double decay = 0;
  double gained = 0;
  double prior = 0;
  // The trace of the share's covariance under the model, and roughly that of
  // its square, which is twice the information in v.
  double seen = 0;
  double seen_squared = 0;
};

// The low-rank steps' part of the derivatives.
class LeafGradient {
 public:
  virtual ~LeafGradient() = default;

  // As BlockTree::slope_of(). Each part is visited by one thread.
  virtual StepSlope add_step(int index, int part,
                             const PosteriorCovariance& above,
                             PosteriorCovariance& own) = 0;
  // Adds to the gradient what does not pass through the steps' numbers. Returns
  // dV alpha, a column for each of the leading coordinates.
  virtual Matrix complete(Score& score) = 0;
};

// Draws of the errors at a step, a column for each.
struct Drawn {
  Matrix z;
  Matrix gamma;  // of the gaps below it: see gap_tree.h
};

// See block_curves.h, also for a step's anchor.
struct BlockCurve;
class BlockCurves;

// The steps of a query's curves, and those on the way to them.
struct Stops {
  Stops(const TreePlan& plan, const std::vector<int>& nodes);

  std::vector<int> target;  // of each step, or kNone
  std::vector<bool> wanted;
  std::vector<bool> last;  // whether it is its parent's last wanted child
};

class BlockTree {
 public:
  // Both arguments must outlive it.
  BlockTree(const Structure& structure, const Sample& sample);
  virtual ~BlockTree() = default;

  // False if V is singular. Does nothing if the parameters are the last.
  bool factor(const Parameters& parameters);
  // Reuses the memory that `result` has.
  void solve(const Matrix& y, Solution& result) const;
  double loglik(const Solution& solution, Criterion criterion) const;

  // Calls visit(index, part, its parent's posterior covariance, its own) at
  // each `wanted` step, whose parents must be wanted too, from several threads.
  // The visitor fills in the step's own posterior covariance, unless no wanted
  // step hangs from it.
  using Visitor = std::function<void(int, int, const PosteriorCovariance&,
                                     PosteriorCovariance&)>;
  void descend(const std::vector<bool>& wanted, bool with_mean,
               const Visitor& visit) const;
  // The steps that have data at or below them.
  std::vector<bool> informing() const;

  // These three are for a step that is not of low rank. Draws are columns.
  CrossCovariance pass_down(int index, const PosteriorCovariance& above,
                            PosteriorCovariance& own) const;
  StepSlope slope_of(int index, const Solution& solution,
                     const PosteriorCovariance& above,
                     PosteriorCovariance& own) const;
  Matrix draw_step(int index, const Matrix& above, const Matrix& beta,
                   const NormalSource& normals) const;

  // Adds to the gradient what sigma, mu and the lengths do through the steps.
  void add_slopes(std::vector<StepSlope> slopes, Order order,
                  Score& score) const;
  // The average information, from dV alpha along the leading coordinates.
  void set_information(const Matrix& moves, Solution& scratch,
                       Score& score) const;
  // loads * K and loads * dK, where `loads` has a column for each taxon.
  Covariance spread_over_tree(const Matrix& loads) const;

  // What each kind of leaf supplies. First the data, as solve() takes them.
  virtual const Matrix& data() const = 0;
  virtual std::unique_ptr<LeafGradient> gradient(const Solution& solution,
                                                 Order order) const = 0;
  // Whether the features span the curves at all the data's positions.
  virtual bool exact() const = 0;
  // F, a row for each position.
  virtual Matrix features_at(const Axis& axis) const = 0;
  // Columns of beta, as coefficients of the sample's design.
  virtual Matrix on_sample_basis(const Matrix& beta) const { return beta; }
  // The anchor of a low-rank step, for curves whose s has this variance.
  virtual void pass_low_rank(int index, double specific2,
                             const PosteriorCovariance& above,
                             PosteriorCovariance& own) const = 0;
  virtual Drawn draw_low_rank(int index, double specific2, const Drawn& above,
                              const Matrix& beta,
                              const NormalSource& normals) const = 0;
  // What a leaf's data change in a curve: after BlockCurves::mean_at() has
  // filled it in, and after BlockCurves::at() has.
  virtual void add_own_data(int index, const BlockCurves& curves,
                            BlockCurve& curve) const = 0;
  virtual void load_own_data(int /*index*/, const BlockCurves& /*curves*/,
                             BlockCurve& /*curve*/) const {}
  // What the other taxa say of a leaf: its curve, where `curves` are the taxa's
  // at the data's positions, or the errors at its points.
  virtual CurveMoments left_out_curve(
      int index, const BlockCurves& curves,
      const PosteriorCovariance& above) const = 0;
  virtual CurveMoments left_out_errors(
      int index, const Solution& solution,
      const PosteriorCovariance& above) const = 0;
  // False, or a way to the means at nearby parameters without factorising
  // again: they are those of `moved`, plus what is added to `means`.
  virtual bool extrapolate(const Parameters& /*parameters*/,
                           const Query& /*query*/, const Solution& /*solution*/,
                           Solution& /*moved*/, Matrix& /*means*/) const {
    return false;
  }

  // M at the parameters that were factorised.
  Matrix kernel_between(const Axis& rows, const Axis& columns) const {
    return structure_.kernel->between(rows, columns, parameters_.lambda);
  }
  const Structure& structure() const { return structure_; }
  const TreePlan& plan() const { return plan_; }
  const Parameters& parameters() const { return parameters_; }
  const Sample& sample() const { return sample_; }
  int parts() const { return walk_.parts(); }
  Index order() const { return order_; }  // r
  bool is_low_rank(int index) const { return low_rank_[index]; }
  int taxon_at(int index) const { return plan_.steps()[index].row; }

  // The error of beta is this times b.
  const Matrix& beta_root() const { return beta_root_; }
  double decay(int index) const { return plan_.steps()[index].branch.decay; }
  double gained(int index) const {  // v
    return parameters_.sigma2 * plan_.steps()[index].branch.variance;
  }
  double prior(int index) const { return prior_[index]; }  // of each z
  double inherited(int index) const { return prior_[index] - gained(index); }

 protected:
  // What the steps of one part add up.
  struct Sums {
    Matrix gram;  // the lower triangle of X' V^-1 X
    double log_det = 0;
    bool regular = true;
  };

  // Brings the features up to date, and returns their number.
  virtual Index set_features(double lambda) = 0;
  // Factorises a low-rank step, after its children. False if V is singular.
  virtual bool add_low_rank(int index, Sums& sums) = 0;
  // Adds it to [J B] of its full parent, J in its lower triangle.
  virtual void join_low_rank(int index, Matrix& joined) const = 0;
  // On entry its share is the sum of its children's z. Leaves in z what it
  // hands to its parent, and adds to `moments`, which is y' V^-1 X.
  virtual void solve_up(int index, const Matrix& y, Solution& result,
                        Matrix& moments) const = 0;
  // On entry its z is x. Returns its part of the quadratic.
  virtual double solve_down(int index, const Matrix& y,
                            Solution& result) const = 0;

  const Walk& walk() const { return walk_; }
  const Cholesky& design_factor() const { return design_factor_; }
  void make_low_rank(int index) { low_rank_[index] = true; }
  void set_gap_count(Index count) { gap_count_ = count; }

 private:
  bool is_current(const Parameters& parameters);
  bool add_branch(int index, Sums& sums);
  void gather(const Matrix& y, Solution& result) const;
  // J and B, from above the branch.
  auto state_block(int index) const { return blocks_[index].leftCols(order_); }
  auto mean_block(int index) const {
    return blocks_[index].rightCols(sample_.coefficients());
  }

  const Structure& structure_;
  const Sample& sample_;
  TreePlan plan_;
  Walk walk_;
  std::vector<bool> low_rank_;
  Index gap_count_ = 0;

  Parameters parameters_{};
  int version_ = -1;  // of the plan
  bool regular_ = false;
  Index order_ = 0;
  std::vector<double> prior_;
  std::vector<Matrix> blocks_;  // for each full step
  Cholesky design_factor_;      // of X' V^-1 X
  Matrix beta_root_;
  double log_det_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_BLOCK_TREE_H
