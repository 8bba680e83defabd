// The block tree for curves on one grid with gaps, and a pointwise mean. With
// M = U diag(d) U', the data and beta are rotated by U, and F = diag(sqrt(d)).
//
// Each gap holds a zero, and has a coefficient gamma with a flat prior, which
// is exactly the same as not measuring it. Given gamma the curves are complete,
// so J and each term's part of B are diagonal, and the k gaps below a step add
//
//   -x' C gamma - beta' W gamma - gamma' H gamma / 2
//
// to the log density. Such a step is of low rank while k is at most r, and
// costs O(r^2 k) instead of O(r^3). Where it meets a full step, its gamma is
// integrated out.
#ifndef EVOCURVE_SOLVER_BLOCKS_GAP_TREE_H
#define EVOCURVE_SOLVER_BLOCKS_GAP_TREE_H

#include <memory>
#include <vector>

#include "linalg/factor.h"
#include "solver/blocks/block_tree.h"
#include "solver/blocks/gap_layout.h"

namespace evocurve {

// Between a low-rank step's share, s, and the errors above it.
struct LowRankCrossCovariance {
  GapCovariance gaps;  // whose `cross` is with the parent's z
  Matrix spread;       // C Cov(gamma) given beta
  Matrix gamma;        // -Cov(s, gamma) given beta
  Matrix mean;         // minus the loading of s on b
};

// A taxon's m curves in the modes. Their mean has the variance R given x and
// beta, and each departs from it independently.
struct TaxonErrors {
  Range curves;
  Vector mean_precision;       // 1 / R
  Vector departure_precision;  // 1 / (within^2 d + noise^2), or 0 if m is 1
  Matrix gap_modes;            // the row of U at each gap, as a column

  double count() const { return static_cast<double>(curves.size); }
};

class GapTree final : public BlockTree {
 public:
  GapTree(const Structure& structure, const Sample& sample);

  // The modes of each curve in turn.
  const Matrix& data() const override { return rotated_; }
  bool exact() const override { return true; }
  Matrix features_at(const Axis& axis) const override;
  Matrix on_sample_basis(const Matrix& beta) const override;
  void pass_low_rank(int index, double specific2,
                     const PosteriorCovariance& above,
                     PosteriorCovariance& own) const override;
  Drawn draw_low_rank(int index, double specific2, const Drawn& above,
                      const Matrix& beta,
                      const NormalSource& normals) const override;
  bool extrapolate(const Parameters& parameters, const Query& query,
                   const Solution& solution, Solution& moved,
                   Matrix& means) const override;
  std::unique_ptr<LeafGradient> gradient(const Solution& solution,
                                         Order order) const override;
  void add_own_data(int index, const BlockCurves& curves,
                    BlockCurve& curve) const override;
  CurveMoments left_out_curve(int index, const BlockCurves& curves,
                              const PosteriorCovariance& above) const override;
  CurveMoments left_out_errors(int index, const Solution& solution,
                               const PosteriorCovariance& above) const override;

  const GapLayout& layout() const { return layout_; }
  const Spectrum& spectrum() const { return spectrum_; }
  const Matrix& kernel_slope() const { return kernel_slope_; }  // dM
  const Vector& features() const { return features_; }          // sqrt(d)
  // The diagonal of a low-rank step's J, and its C.
  const Vector& state(int index) const { return low_rank_steps_[index].state; }
  const Matrix& coupling(int index) const {
    return low_rank_steps_[index].coupling;
  }

  TaxonErrors errors_at(int index) const;
  // Multiplies a matrix over a leaf's gaps by [same curve] - 1 / m.
  void centre_on_curves(int index, Matrix& matrix) const;
  // A leaf's own H.
  Matrix gap_gram(int index, const TaxonErrors& errors) const;
  // The sum of alpha over each taxon's curves, a column for each.
  Matrix taxon_totals(const Solution& solution) const;
  // Adds X * beta to the modes of a taxon, for each column of `beta`.
  void add_mean(double scale, int taxon, const Matrix& beta, Block modes) const;

  // J x + B beta + C gamma, for columns of each. `parent` is z, not x.
  Matrix pull(int index, const ConstBlock& parent, const ConstBlock& beta,
              const ConstBlock& gamma) const;
  // Whether a low-rank step hangs from a full step, or is the root.
  bool is_top(int index) const {
    return index == 0 || !is_low_rank(plan().parent_of(index));
  }
  // There, gamma given x and beta, where `given` is its standardised rest.
  Matrix gamma_at(int index, Matrix given, const ConstBlock& x,
                  const ConstBlock& beta) const;

  LowRankCrossCovariance low_rank_cross(int index,
                                        const PosteriorCovariance& above) const;
  // The posterior covariance of x + v * share + N(0, v - v^2 J). Unless
  // `whole`, its variance is just a column, the diagonal, which is enough for
  // more of these.
  void low_rank_posterior(int index, double v, bool whole,
                          const PosteriorCovariance& above,
                          LowRankCrossCovariance cross,
                          PosteriorCovariance& own) const;

 private:
  struct LowRankStep {
    Vector state;     // the diagonal of J
    Matrix mean;      // that of B, a column for each term
    Matrix coupling;  // C
    // H and W until its parent takes them. At a top, with H = L L', they are
    // L^-T and W L^-T.
    Matrix gram;
    Matrix mean_coupling;
    Matrix whitened;  // C L^-T, at a top
  };

  Index set_features(double lambda) override;
  bool add_low_rank(int index, Sums& sums) override;
  void join_low_rank(int index, Matrix& joined) const override;
  void solve_up(int index, const Matrix& y, Solution& result,
                Matrix& moments) const override;
  double solve_down(int index, const Matrix& y,
                    Solution& result) const override;

  // The variance that a step's anchor adds to its x.
  double anchor_gain(int index, double specific2) const {
    return gained(index) + (taxon_at(index) == kNone ? 0 : specific2);
  }
  bool add_leaf(int index, Sums& sums);
  void join_children(int index);
  void cross_branch(int index, Sums& sums);
  static bool integrate_gaps(LowRankStep& factors, Sums& sums);
  // Writes alpha for a taxon's `residuals`, and returns its sum over the
  // curves.
  Matrix weigh(const TaxonErrors& errors, const ConstBlock& residuals,
               Block alpha) const;
  GapCovariance gap_covariance(int index,
                               const PosteriorCovariance& above) const;

  GapLayout layout_;
  Matrix terms_;  // the orthonormal design, a column for each taxon
  Spectrum spectrum_;
  Matrix modes_;  // U'
  Matrix kernel_slope_;
  Vector features_;
  Matrix rotated_;
  std::vector<LowRankStep> low_rank_steps_;
};

// The diagonal of a posterior variance, in either of its forms.
inline Vector diagonal_of(const Matrix& variance) {
  return variance.cols() == 1 ? Vector(variance) : Vector(variance.diagonal());
}

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_GAP_TREE_H
