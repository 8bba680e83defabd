#include "learn/mean_prior.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "linalg/factor.h"
#include "model/matern.h"
#include "model/periodic.h"
#include "observe/constants.h"

namespace evocurve {
namespace {

MeanPrior independent_prior(const Matrix& variances, Index terms,
                            bool constant) {
  Matrix precision = variances.col(1).cwiseInverse().replicate(1, terms);
  if (constant) precision.col(0) = variances.col(0).cwiseInverse();
  return {precision, Matrix()};
}

}  // namespace

MeanCovariances::MeanCovariances(const Layout& layout, const ModeBasis& basis,
                                 bool independent)
    : own_(basis.variances), independent_(independent) {
  const Matrix half = times(basis.analysis, mean_correlation(layout));
  smooth_ = independent ? Matrix(row_dots(half, basis.analysis).cwiseAbs())
                        : times(half, basis.analysis.transpose());
}

Matrix MeanCovariances::covariance(double size) const {
  return size * smooth_ +
         (independent_ ? Matrix(own_) : Matrix(own_.asDiagonal()));
}

Matrix MeanCovariances::variances(const Vector& sizes) const {
  Matrix result(own_.size(), 2);
  for (const int column : {0, 1}) {
    const Matrix whole = covariance(sizes[column]);
    result.col(column) = independent_ ? whole : Matrix(whole.diagonal());
  }
  return result;
}

MeanPrior MeanCovariances::prior(const Vector& sizes, Index terms,
                                 bool constant) const {
  MeanPrior result = independent_prior(variances(sizes), terms, constant);
  for (Index j = 0; j < std::min<Index>(terms, 2) && !independent_; ++j) {
    Matrix whole = covariance(sizes[j == 0 && constant ? 0 : 1]);
    // Knots may be so close that R is singular to rounding.
    whole.diagonal() *= 1 + 1e-12;
    result.blocks.push_back(regular(Cholesky::of(std::move(whole))).inverse());
  }
  return result;
}

MeanCovariances::Score MeanCovariances::score(const ModeTree& tree,
                                              const MeanPrior& prior,
                                              bool constant) const {
  Score result;
  result.moved.resize(own_.size(), prior.precision.cols());
  for (Index j = 0; j < result.moved.cols(); ++j) {
    const Matrix precision = independent_ ? Matrix(prior.precision.col(j))
                                          : prior.blocks[j == 0 ? 0 : 1];
    const Matrix own =
        product(precision, tree.beta_terms().col(j).head(own_.size()));
    const Matrix posterior =
        tree.term_covariance(j).topLeftCorner(own_.size(), smooth_.cols());
    const int size = j == 0 && constant ? 0 : 1;
    result.moved.col(j) = product(smooth_, own);
    result.energy[size] += inner(own, result.moved.col(j));
    result.expected[size] += inner(
        precision - product(product(precision, posterior), precision), smooth_);
  }
  return result;
}

MeanPrior flat_prior(const FlatMean& flat, const Layout& layout,
                     const ModeBasis& basis, Index terms) {
  if (flat.splines.size() == 0)
    return {Matrix::Zero(basis.variances.size(), terms), Matrix()};
  Matrix splines = times(
      basis.analysis, layout.held(kronecker(Matrix::Identity(layout.channels(),
                                                             layout.channels()),
                                            flat.splines)));
  // A span may not tell all the splines apart.
  if (splines.rows() < layout.size())
    splines = graded_root(outer_square(splines));
  return {Matrix::Zero(splines.cols(), terms), splines};
}

Matrix mean_correlation(const Layout& layout) {
  std::shared_ptr<const Kernel> kernel = std::make_shared<Matern>(1.5);
  if (layout.knots.period > 0)
    kernel = std::make_shared<Periodic>(kernel, layout.knots.period);
  Matrix result = Matrix::Zero(layout.size(), layout.size());
  for (int c = 0; c < layout.channels(); ++c) {
    const Knots& knots = layout.own[c];
    const Axis axis{knots.x, Vector::Ones(knots.size())};
    result.block(layout.first[c], layout.first[c], knots.size(), knots.size()) =
        kernel->within(axis, knots.span()).value;
  }
  return result;
}

MeanPrior mean_prior(const MeanSpread& spread, const ModeTree& tree,
                     const Layout& layout, const ModeBasis& basis,
                     const Terms& terms) {
  if (tree.is_diagonal() || spread.sizes.size() != 2)
    return independent_prior(spread.variances, terms.size(), terms.constant);
  return MeanCovariances(layout, basis, false)
      .prior(spread.sizes, terms.size(), terms.constant);
}

// MacKay's updates: a size grows by the ratio of the two terms of its score.
MeanSpread learn_mean_prior(ModeTree& tree, const Layout& layout,
                            const ModeBasis& basis, const Terms& terms,
                            const Vector& start) {
  const MeanCovariances covariances(layout, basis, tree.is_diagonal());
  Eigen::Array2d sizes(1, 1);
  if (start.size() == 2) sizes = start;
  for (int round = 0;; ++round) {
    const MeanPrior prior =
        covariances.prior(sizes, terms.size(), terms.constant);
    if (!tree.set_prior(prior)) throw SingularCovariance();
    const Eigen::Array2d by_prior =
        2 * sizes.log() / std::pow(constants.prior_spread, 2);
    const MeanCovariances::Score score =
        covariances.score(tree, prior, terms.constant);
    const Eigen::Array2d energy = score.energy + (-by_prior).max(0) / sizes;
    const Eigen::Array2d expected = score.expected + by_prior.max(0) / sizes;
    // Adding as much to both terms keeps the step short where the prior rules.
    const Eigen::Array2d damping =
        2 / (sizes * std::pow(constants.prior_spread, 2));
    const Eigen::Array2d next =
        sizes * (energy + damping) / (expected + damping);
    const double gain = ((next - sizes) * (energy - expected)).sum() / 2;
    if (!(gain > 1e-6) || round == 200)
      return {covariances.variances(sizes), sizes};
    sizes = next;
  }
}

}  // namespace evocurve
