// The block tree for points of any design. Its low-rank steps are the leaves
// with data. A taxon's points are
//
//   y = F x + X beta + N(0, R),
//
// where R holds the last branch, s, the individuals' terms and the errors. If
// the knots are not all the positions, R also holds the part of h that the
// features miss: it keeps its variance, and loses only its inheritance.
#ifndef EVOCURVE_SOLVER_BLOCKS_LEAF_TREE_H
#define EVOCURVE_SOLVER_BLOCKS_LEAF_TREE_H

#include <memory>
#include <vector>

#include "solver/blocks/block_tree.h"
#include "solver/blocks/features.h"

namespace evocurve {

class LeafTree final : public BlockTree {
 public:
  // No knots means all the positions.
  LeafTree(const Structure& structure, const Sample& sample,
           const Vector& knots);

  const Matrix& data() const override { return data_; }
  bool exact() const override { return exact_; }
  Matrix features_at(const Axis& axis) const override {
    return features_.at(axis).value.transpose();
  }
  void pass_low_rank(int /*index*/, double /*specific2*/,
                     const PosteriorCovariance& above,
                     PosteriorCovariance& own) const override {
    own = above;
  }
  Drawn draw_low_rank(int /*index*/, double /*specific2*/, const Drawn& above,
                      const Matrix& /*beta*/,
                      const NormalSource& /*normals*/) const override {
    return above;
  }
  void load_own_data(int index, const BlockCurves& curves,
                     BlockCurve& curve) const override;
  std::unique_ptr<LeafGradient> gradient(const Solution& solution,
                                         Order order) const override;
  void add_own_data(int index, const BlockCurves& curves,
                    BlockCurve& curve) const override;
  CurveMoments left_out_curve(int index, const BlockCurves& curves,
                              const PosteriorCovariance& above) const override;
  CurveMoments left_out_errors(int index, const Solution& solution,
                               const PosteriorCovariance& above) const override;

  CrossCovariance cross_covariance(int taxon,
                                   const PosteriorCovariance& above) const;
  // The lower triangle of a leaf's block of P.
  Matrix leaf_precision(int taxon, const CrossCovariance& cross) const;

  // F' and dF' at a taxon's points, and M and dM among them.
  Matrix features_of(int taxon) const;
  Matrix slopes_of(int taxon) const;
  Matrix kernel_of(int taxon) const;
  Matrix kernel_slope_of(int taxon) const;

 private:
  struct Leaf {
    Matrix precision;  // R^-1
    Matrix loaded;     // decay * F' R^-1
  };

  Holdout holdout(int taxon, const Solution& solution,
                  const CrossCovariance& cross) const;
  Index set_features(double lambda) override;
  bool add_low_rank(int index, Sums& sums) override;
  void join_low_rank(int index, Matrix& joined) const override;
  void solve_up(int index, const Matrix& y, Solution& result,
                Matrix& moments) const override;
  double solve_down(int index, const Matrix& y,
                    Solution& result) const override;

  Matrix data_;
  bool exact_;
  Vector knots_;
  Features features_;
  Covariance table_;  // F' and dF' at the positions
  // M and dM: at the positions if exact, and otherwise at each taxon's points.
  std::vector<Covariance> kernels_;
  std::vector<Leaf> leaves_;  // for each taxon
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_LEAF_TREE_H
