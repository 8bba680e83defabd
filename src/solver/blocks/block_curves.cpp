#include "solver/blocks/block_curves.h"

#include <cmath>
#include <utility>

#include "linalg/factor.h"
#include "linalg/rows.h"

namespace evocurve {

BlockCurves::BlockCurves(const BlockTree& tree, const Solution& solution,
                         const Query& query, const Matrix& beta_errors)
    : tree_(tree),
      solution_(solution),
      query_(query),
      features_(tree.features_at(query.axis)),
      missed_(query.axis.amplitude.cwiseAbs2() -
              row_dots(features_, features_)),
      term_means_(query.axis.size(), query.design.cols()),
      beta_errors_(tree.on_sample_basis(beta_errors)) {
  const Sample& sample = tree.sample();
  if (tree.exact()) kernel_ = tree.kernel_between(query.axis, sample.axis);
  const Matrix beta = tree.on_sample_basis(solution.beta) + sample.offset;
  const Index terms = term_means_.cols();
  for (Index term = 0; term < terms; ++term) {
    term_means_.col(term) =
        sample.design(Vector::Unit(terms, term), query.axis.x).before(beta);
  }
}

BlockCurve BlockCurves::mean_at(int index, int target) const {
  BlockCurve result;
  result.mean = times(term_means_, query_.design.row(target).transpose());
  result.cross = result.weights = Matrix(axis().size(), 0);
  if (query_.layer == Layer::kMean) return result;
  result.whole = query_.specific2(tree_.parameters());
  result.missed = tree_.prior(index);
  accumulate(1, features_, solution_.z[index], result.mean);
  if (tree_.taxon_at(index) != kNone) tree_.add_own_data(index, *this, result);
  return result;
}

BlockCurve BlockCurves::at(int index, int target) const {
  BlockCurve result = mean_at(index, target);
  result.direct = tree_.sample()
                      .design(query_.design.row(target), axis().x)
                      .before(beta_errors_);
  if (query_.layer == Layer::kMean) return result;
  result.loading = features_;
  if (tree_.taxon_at(index) != kNone) tree_.load_own_data(index, *this, result);
  return result;
}

CurveMoments BlockCurves::moments(BlockCurve& curve,
                                  const PosteriorCovariance& anchor) const {
  Vector variance = curve.whole * axis().amplitude.cwiseAbs2() -
                    row_dots(curve.cross, curve.weights);
  if (query_.layer != Layer::kMean) {
    variance += curve.missed * missed_ +
                sandwich_diagonal(curve.loading, anchor.variance);
    accumulate(1, curve.loading, anchor.beta_loading, curve.direct);
  }
  return {curve.mean, variance + row_dots(curve.direct, curve.direct)};
}

Matrix BlockCurves::Prior::missed_root() const {
  return covariance_root(missed, scale);
}

BlockCurves::Prior BlockCurves::prior() const {
  const Matrix whole = tree_.kernel_between(axis(), axis());
  Prior result{whole, whole, 1e4 * whole.diagonal().maxCoeff()};
  accumulate(-1, features_, features_.transpose(), result.missed);
  return result;
}

Matrix BlockCurves::draw(BlockCurve curve, const Matrix& anchor,
                         const Prior& prior,
                         const NormalSource& normals) const {
  Matrix result = std::move(curve.direct);
  if (query_.layer == Layer::kMean) return result;
  accumulate(1, curve.loading, anchor, result);
  const auto add = [&](double scale, const Matrix& root) {
    accumulate(scale, root, normal_matrix(normals, root.cols(), result.cols()),
               result);
  };
  if (tree_.exact() && curve.cross.cols() == 0) {
    if (curve.whole > 0) add(std::sqrt(curve.whole), features_);
    return result;
  }
  Matrix own = curve.whole * prior.whole +
               (tree_.exact() ? -curve.whole : curve.missed) * prior.missed;
  accumulate(-1, curve.cross, curve.weights.transpose(), own);
  add(1, covariance_root(own, (curve.whole + curve.missed) * prior.scale));
  return result;
}

}  // namespace evocurve
