// The low-rank steps' part of the factorisation.
#include "solver/blocks/gap_tree.h"

#include <cmath>
#include <utility>

#include "linalg/rows.h"
#include "solver/series.h"

namespace evocurve {

GapTree::GapTree(const Structure& structure, const Sample& sample)
    : BlockTree(structure, sample),
      layout_(sample, plan()),
      terms_(sample.orthonormal(sample.terms.transpose())),
      low_rank_steps_(plan().size()) {
  set_gap_count(static_cast<Index>(layout_.position.size()));
  for (int index = 0; index < plan().size(); ++index) {
    const bool few = layout_.gaps[index].size <= sample.axis.size();
    if (plan().steps()[index].informs && (few || taxon_at(index) != kNone))
      make_low_rank(index);
  }
}

Index GapTree::set_features(double lambda) {
  const Kernel& kernel = *structure().kernel;
  Covariance covariance = kernel.within(sample().axis, lambda);
  kernel_slope_ = std::move(covariance.slope);
  spectrum_ = diagonalise(covariance.value, !kernel.markov_form());
  modes_ = spectrum_.vectors.transpose();
  features_ = spectrum_.values.cwiseSqrt();
  rotated_.setZero(layout_.values.size(), 1);
  accumulate(1, modes_, layout_.values,
             Eigen::Map<Matrix>(rotated_.data(), layout_.values.rows(),
                                layout_.values.cols()));
  return features_.size();
}

TaxonErrors GapTree::errors_at(int index) const {
  const Range gaps = layout_.gaps[index];
  TaxonErrors result{layout_.curves[taxon_at(index)], Vector(),
                     Vector::Zero(order()), Matrix(order(), gaps.size)};
  const auto d = spectrum_.values.array();
  const Eigen::ArrayXd own = parameters().within2 * d + parameters().noise2;
  result.mean_precision =
      1 / ((gained(index) + parameters().specific2) * d + own / result.count());
  if (result.curves.size > 1) result.departure_precision = 1 / own;
  for (Index k = 0; k < gaps.size; ++k)
    result.gap_modes.col(k) = modes_.col(layout_.position[gaps.first + k]);
  return result;
}

void GapTree::centre_on_curves(int index, Matrix& matrix) const {
  const double share =
      1 / static_cast<double>(layout_.curves[taxon_at(index)].size);
  const Index* curve = layout_.curve.data() + layout_.gaps[index].first;
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (Index i = 0; i < matrix.rows(); ++i)
      matrix(i, j) *= (curve[i] == curve[j] ? 1 : 0) - share;
  }
}

// Only its lower triangle is filled.
Matrix GapTree::gap_gram(int index, const TaxonErrors& errors) const {
  const Matrix& modes = errors.gap_modes;
  Matrix result = Matrix::Zero(modes.cols(), modes.cols());
  const auto add = [&](double scale, const Vector& weights) {
    accumulate(scale, modes.transpose(), scaled_rows(weights, modes), result,
               Fill::kLower);
  };
  if (errors.curves.size > 1) {
    add(1, errors.departure_precision);
    centre_on_curves(index, result);
  }
  add(1 / (errors.count() * errors.count()), errors.mean_precision);
  return result;
}

bool GapTree::add_low_rank(int index, Sums& sums) {
  if (taxon_at(index) == kNone) {
    join_children(index);
    cross_branch(index, sums);
  } else if (!add_leaf(index, sums)) {
    return false;
  }
  return !is_top(index) || integrate_gaps(low_rank_steps_[index], sums);
}

bool GapTree::add_leaf(int index, Sums& sums) {
  const TaxonErrors errors = errors_at(index);
  const Vector& precision = errors.mean_precision;
  const double count = errors.count();
  if (beyond_precision(precision.minCoeff(), precision.maxCoeff()) ||
      !errors.departure_precision.allFinite()) {
    return false;
  }
  sums.log_det += static_cast<double>(order()) * std::log(count) -
                  precision.array().log().sum();
  if (count > 1) {
    sums.log_det -=
        (count - 1) * errors.departure_precision.array().log().sum();
  }
  const auto terms = terms_.col(taxon_at(index));
  const Matrix weighed = scaled_rows(precision / count, errors.gap_modes);
  LowRankStep& factors = low_rank_steps_[index];
  factors.state = spectrum_.values.cwiseProduct(precision);
  factors.mean = features_.cwiseProduct(precision) * terms.transpose();
  factors.coupling = scaled_rows(features_, weighed);
  factors.gram = gap_gram(index, errors);
  factors.mean_coupling.resize(sample().coefficients(), weighed.cols());
  for (Index a = 0; a < terms.size(); ++a) {
    factors.mean_coupling.middleRows(a * order(), order()) = terms[a] * weighed;
    for (Index b = 0; b <= a; ++b) {
      sums.gram.block(a * order(), b * order(), order(), order()).diagonal() +=
          terms[a] * terms[b] * precision;
    }
  }
  return true;
}

void GapTree::join_children(int index) {
  const Range gaps = layout_.gaps[index];
  LowRankStep& factors = low_rank_steps_[index];
  factors.state.setZero(order());
  factors.mean.setZero(order(), terms_.rows());
  factors.coupling.resize(order(), gaps.size);
  factors.gram.setZero(gaps.size, gaps.size);
  factors.mean_coupling.resize(sample().coefficients(), gaps.size);
  for (const int child : walk().children(index)) {
    LowRankStep& below = low_rank_steps_[child];
    const double d = decay(child);
    const Index first = layout_.gaps[child].first - gaps.first;
    const Index size = layout_.gaps[child].size;
    factors.state += d * d * below.state;
    factors.mean += d * below.mean;
    factors.coupling.middleCols(first, size) = d * below.coupling;
    factors.gram.block(first, first, size, size) = below.gram;
    factors.mean_coupling.middleCols(first, size) = below.mean_coupling;
    below.gram.resize(0, 0);
    below.mean_coupling.resize(0, 0);
  }
}

void GapTree::cross_branch(int index, Sums& sums) {
  LowRankStep& factors = low_rank_steps_[index];
  const double v = gained(index);
  const Vector kept = 1 / (1 + v * factors.state.array());
  sums.log_det -= kept.array().log().sum();

  const Matrix given = factors.coupling;
  Matrix& passed = factors.coupling;
  add_scaled_rows(kept, given, passed, 0);
  accumulate(-v, given.transpose(), passed, factors.gram, Fill::kLower);
  for (Index a = 0; a < factors.mean.cols(); ++a) {
    const Vector scaled = v * factors.mean.col(a);
    add_scaled_rows(-scaled, passed,
                    factors.mean_coupling.middleRows(a * order(), order()));
    factors.mean.col(a).array() *= kept.array();
    for (Index b = 0; b <= a; ++b) {
      sums.gram.block(a * order(), b * order(), order(), order()).diagonal() -=
          scaled.cwiseProduct(factors.mean.col(b));
    }
  }
  factors.state.array() *= kept.array();
}

bool GapTree::integrate_gaps(LowRankStep& factors, Sums& sums) {
  const auto factor = Cholesky::of(std::move(factors.gram));
  if (!factor) return false;
  sums.log_det += factor->log_det();
  factors.gram = factor->inverse_root();
  factors.whitened = factor->whitened(factors.coupling);
  factors.mean_coupling = factor->whitened(std::move(factors.mean_coupling));
  accumulate(-1, factors.mean_coupling, factors.mean_coupling.transpose(),
             sums.gram, Fill::kLower);
  return true;
}

void GapTree::join_low_rank(int index, Matrix& joined) const {
  const LowRankStep& factors = low_rank_steps_[index];
  const double d = decay(index);
  joined.diagonal() += d * d * factors.state;
  for (Index a = 0; a < factors.mean.cols(); ++a)
    joined.diagonal((a + 1) * order()) += d * factors.mean.col(a);
  accumulate(-d * d, factors.whitened, factors.whitened.transpose(),
             joined.leftCols(order()), Fill::kLower);
  accumulate(-d, factors.whitened, factors.mean_coupling.transpose(),
             joined.rightCols(sample().coefficients()));
}

}  // namespace evocurve
