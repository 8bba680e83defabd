// Leaving out each taxon on the gap route, in O(r^3) whatever its curves.
#include <utility>

#include "linalg/rows.h"
#include "solver/blocks/gap_route.h"
#include "solver/point_route.h"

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

  void predict(const PosteriorCovariance& above, CurveMoments& curve) const {
    const Matrix& vectors = tree_.spectrum().vectors;
    const Vector alpha =
        solution_.share[index_].cwiseQuotient(tree_.features());
    Matrix modes = tree_.features().asDiagonal() * solution_.z[index_];
    tree_.add_mean(1, tree_.taxon_at(index_), solution_.beta, modes);
    const double own = tree_.gained(index_) + tree_.parameters().specific2;
    curve = {times(vectors, modes),
             own * tree_.sample().axis.amplitude.cwiseAbs2()};
    Matrix precision = posterior_precision(above);
    const Vector scale = precision.diagonal();
    remove_own_data(precision);
    const Holdout holdout(std::move(precision), scale, alpha);
    holdout.undo(vectors, curve);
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

bool GapRoute::leave_one_out(const Parameters& parameters, Moments& result) {
  if (!prepare(parameters)) return false;
  reset(result, sample_.taxa(), sample_.axis.size());
  const auto visit = [&](int index, int /*part*/,
                         const PosteriorCovariance& above,
                         PosteriorCovariance& own) {
    const int taxon = tree_.taxon_at(index);
    if (taxon != kNone) {
      CurveMoments curve;
      LeftOut(tree_, solution_, index).predict(above, curve);
      curve.mean += sample_.design(sample_.terms.row(taxon), sample_.axis.x)
                        .before(sample_.offset);
      curve.write(taxon, result);
    } else if (tree_.is_low_rank(index)) {
      tree_.low_rank_posterior(index, tree_.gained(index), true, above,
                               tree_.low_rank_cross(index, above), own);
    } else {
      tree_.pass_down(index, above, own);
    }
  };
  tree_.descend(tree_.informing(), true, visit);
  return true;
}

}  // namespace evocurve
