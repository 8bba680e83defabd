// Leaving out each taxon of a gap tree, in O(r^3) whatever its curves.
#include <utility>

#include "linalg/rows.h"
#include "solver/blocks/block_curves.h"
#include "solver/blocks/gap_tree.h"

namespace evocurve {
namespace {

// A taxon's curves, given the other taxa. The modes u = F x + X beta have the
// covariance E given all the data, of which the taxon's own add K to its
// inverse.
class LeftOut {
 public:
  LeftOut(const GapTree& tree, const Solution& solution, int index)
      : tree_(tree),
        solution_(solution),
        index_(index),
        errors_(tree.errors_at(index)) {}

  // Without the sample's offset.
  CurveMoments predict(const PosteriorCovariance& above) const {
    const Matrix& vectors = tree_.spectrum().vectors;
    const Vector alpha =
        solution_.share[index_].cwiseQuotient(tree_.features());
    Matrix modes = tree_.features().asDiagonal() * solution_.z[index_];
    tree_.add_mean(1, tree_.taxon_at(index_), solution_.beta, modes);
    const double own = tree_.gained(index_) + tree_.parameters().specific2;
    CurveMoments curve{times(vectors, modes),
                       own * tree_.sample().axis.amplitude.cwiseAbs2()};
    Matrix precision = posterior_precision(above);
    const Vector scale = precision.diagonal();
    remove_own_data(precision);
    const Holdout holdout(std::move(precision), scale, alpha);
    holdout.undo(vectors, curve);
    return curve;
  }

 private:
  // A mode that is known exactly gets a variance far below rounding.
  Matrix posterior_precision(const PosteriorCovariance& above) const {
    const Vector loading = tree_.decay(index_) * tree_.features();
    Matrix beta_loading = scaled_rows(loading, above.beta_loading);
    tree_.add_mean(1, tree_.taxon_at(index_), tree_.beta_root(), beta_loading);
    Matrix total = scaled_square(loading, above.variance);
    accumulate(1, beta_loading, beta_loading.transpose(), total, Fill::kLower);
    total.diagonal() += 1e-30 * errors_.mean_precision.cwiseInverse();
    return with_ridge(total, total.diagonal(), 0).inverse();
  }

  void remove_own_data(Matrix& precision) const {
    const Matrix gram = tree_.gap_gram(index_, errors_);
    const Matrix lost =
        with_ridge(gram, gram.diagonal(), 0)
            .whitened(scaled_rows(errors_.mean_precision / errors_.count(),
                                  errors_.gap_modes));
    precision.diagonal() -= errors_.mean_precision;
    accumulate(1, lost, lost.transpose(), precision, Fill::kLower);
  }

  const GapTree& tree_;
  const Solution& solution_;
  int index_;
  TaxonErrors errors_;
};

}  // namespace

CurveMoments GapTree::left_out_curve(int index, const BlockCurves& curves,
                                     const PosteriorCovariance& above) const {
  CurveMoments curve = LeftOut(*this, curves.solution(), index).predict(above);
  curve.mean +=
      sample()
          .design(sample().terms.row(taxon_at(index)), sample().axis.x)
          .before(sample().offset);
  return curve;
}

CurveMoments GapTree::left_out_errors(int index, const Solution& solution,
                                      const PosteriorCovariance& above) const {
  const CurveMoments curve = LeftOut(*this, solution, index).predict(above);
  const Group& group = sample().groups[taxon_at(index)];
  CurveMoments errors{
      sample().residual.segment(group.first, group.size()),
      parameters().within2 * group.axis.amplitude.array().square() +
          parameters().noise2};
  for (Index k = 0; k < group.size(); ++k) {
    errors.mean[k] -= curve.mean[group.position[k]];
    errors.variance[k] += curve.variance[group.position[k]];
  }
  return errors;
}

}  // namespace evocurve
