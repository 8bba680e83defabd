#include "solver/blocks/leaf_tree.h"

#include <utility>

namespace evocurve {
namespace {

Matrix square_at(const Matrix& matrix, const std::vector<int>& places) {
  const auto size = static_cast<Index>(places.size());
  Matrix result(size, size);
  for (Index j = 0; j < size; ++j) {
    const double* column = &matrix(0, places[j]);
    for (Index i = 0; i < size; ++i) result(i, j) = column[places[i]];
  }
  return result;
}

}  // namespace

LeafTree::LeafTree(const Structure& structure, const Sample& sample,
                   const Vector& knots)
    : BlockTree(structure, sample),
      data_(sample.residual),
      exact_(knots.size() == 0),
      knots_(exact_ ? sample.axis.x : knots),
      kernels_(exact_ ? 1 : sample.taxa()),
      leaves_(sample.taxa()) {
  for (int index = 0; index < plan().size(); ++index) {
    if (taxon_at(index) != kNone) make_low_rank(index);
  }
}

Index LeafTree::set_features(double lambda) {
  const Kernel& kernel = *structure().kernel;
  features_ = Features(kernel, knots_, lambda);
  features_.tabulate(sample().axis, structure().threads, table_);
  parallel_for(static_cast<int>(kernels_.size()), structure().threads,
               [&](int taxon, int /*thread*/) {
                 kernels_[taxon] = kernel.within(
                     exact_ ? sample().axis : sample().groups[taxon].axis,
                     lambda);
               });
  return features_.size();
}

Matrix LeafTree::features_of(int taxon) const {
  return columns_of(table_.value, sample().groups[taxon].position);
}

Matrix LeafTree::slopes_of(int taxon) const {
  return columns_of(table_.slope, sample().groups[taxon].position);
}

Matrix LeafTree::kernel_of(int taxon) const {
  if (!exact_) return kernels_[taxon].value;
  return square_at(kernels_[0].value, sample().groups[taxon].position);
}

Matrix LeafTree::kernel_slope_of(int taxon) const {
  if (!exact_) return kernels_[taxon].slope;
  return square_at(kernels_[0].slope, sample().groups[taxon].position);
}

bool LeafTree::add_low_rank(int index, Sums& sums) {
  const int taxon = taxon_at(index);
  const Group& group = sample().groups[taxon];
  const Matrix features = features_of(taxon);
  const double missed = exact_ ? 0 : inherited(index);
  Matrix own = kernel_of(taxon);
  group.weigh(gained(index) + missed + parameters().specific2,
              parameters().within2, own);
  if (!exact_)
    accumulate(-missed, features.transpose(), features, own, Fill::kLower);
  own.diagonal().array() += parameters().noise2 + group.known.array();
  const auto factor = Cholesky::of(std::move(own));
  if (!factor) return false;
  sums.log_det += factor->log_det();
  Leaf& leaf = leaves_[taxon];
  leaf.precision = factor->inverse();
  leaf.loaded = times(features, leaf.precision, decay(index));
  group.design.add_congruence(leaf.precision, sums.gram);
  return true;
}

void LeafTree::join_low_rank(int index, Matrix& joined) const {
  const int taxon = taxon_at(index);
  const Matrix& loaded = leaves_[taxon].loaded;
  accumulate(decay(index), loaded, features_of(taxon).transpose(),
             joined.leftCols(order()), Fill::kLower);
  sample().groups[taxon].design.add_after(
      loaded, joined.rightCols(sample().coefficients()));
}

void LeafTree::solve_up(int index, const Matrix& y, Solution& result,
                        Matrix& moments) const {
  const Leaf& leaf = leaves_[taxon_at(index)];
  const Group& group = sample().groups[taxon_at(index)];
  const auto own = y.middleRows(group.first, group.size());
  result.z[index] = times(leaf.loaded, own);
  group.design.add_after(times(leaf.precision, own).transpose(), moments);
}

double LeafTree::solve_down(int index, const Matrix& y,
                            Solution& result) const {
  const int taxon = taxon_at(index);
  const Group& group = sample().groups[taxon];
  Matrix error = y.middleRows(group.first, group.size()) -
                 group.design.before(result.beta);
  accumulate(-1, features_of(taxon).transpose(), result.z[index], error);
  const Matrix alpha = times(leaves_[taxon].precision, error);
  result.alpha.middleRows(group.first, group.size()) = alpha;
  return inner(alpha, error);
}

CrossCovariance LeafTree::cross_covariance(
    int taxon, const PosteriorCovariance& above) const {
  const Leaf& leaf = leaves_[taxon];
  const Matrix loaded = leaf.loaded.transpose();
  CrossCovariance result{times(loaded, above.variance),
                         Matrix(loaded.rows(), 0)};
  if (above.beta_loading.cols() == 0) return result;
  result.mean = design_factor().whitened(
      sample().groups[taxon].design.after(leaf.precision));
  accumulate(1, loaded, above.beta_loading, result.mean);
  return result;
}

Matrix LeafTree::leaf_precision(int taxon, const CrossCovariance& cross) const {
  Matrix result = leaves_[taxon].precision;
  accumulate(-1, cross.state, leaves_[taxon].loaded, result, Fill::kLower);
  accumulate(-1, cross.mean, cross.mean.transpose(), result, Fill::kLower);
  return result;
}

}  // namespace evocurve
