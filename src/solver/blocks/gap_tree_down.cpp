// The low-rank steps' part of the conditional means and variances.
#include <utility>

#include "linalg/rows.h"
#include "solver/blocks/gap_tree.h"

namespace evocurve {

namespace {

// Calls visit(curve, the places of its gaps among `gaps`) for each that has
// any.
template <class Visit>
void each_curve(const GapLayout& layout, Range gaps, const Visit& visit) {
  const Index* curve = layout.curve.data() + gaps.first;
  for (Index first = 0, end = 0; first < gaps.size; first = end) {
    while (end < gaps.size && curve[end] == curve[first]) ++end;
    visit(curve[first], Range{first, end - first});
  }
}

}  // namespace

void GapTree::add_mean(double scale, int taxon, const Matrix& beta,
                       Block modes) const {
  for (Index a = 0; a < terms_.rows(); ++a)
    modes += scale * terms_(a, taxon) * beta.middleRows(a * order(), order());
}

Matrix GapTree::taxon_totals(const Solution& solution) const {
  Matrix result = Matrix::Zero(order(), sample().taxa());
  for (int taxon = 0; taxon < sample().taxa(); ++taxon) {
    const Range curves = layout_.curves[taxon];
    for (Index k = curves.first; k < curves.first + curves.size; ++k)
      result.col(taxon) += solution.alpha.middleRows(k * order(), order());
  }
  return result;
}

Matrix GapTree::pull(int index, const ConstBlock& parent,
                     const ConstBlock& beta, const ConstBlock& gamma) const {
  const LowRankStep& factors = low_rank_steps_[index];
  Matrix result = scaled_rows(decay(index) * factors.state, parent);
  for (Index a = 0; a < factors.mean.cols(); ++a) {
    add_scaled_rows(factors.mean.col(a), beta.middleRows(a * order(), order()),
                    result);
  }
  accumulate(1, factors.coupling, gamma, result);
  return result;
}

Matrix GapTree::gamma_at(int index, Matrix given, const ConstBlock& x,
                         const ConstBlock& beta) const {
  const LowRankStep& factors = low_rank_steps_[index];
  accumulate(-1, factors.whitened.transpose(), x, given);
  accumulate(-1, factors.mean_coupling.transpose(), beta, given);
  return times(factors.gram, given);
}

Matrix GapTree::weigh(const TaxonErrors& errors, const ConstBlock& residuals,
                      Block alpha) const {
  if (errors.curves.size == 1) {
    add_scaled_rows(errors.mean_precision, residuals, alpha, 0);
    return alpha;
  }
  Matrix mean = Matrix::Zero(order(), residuals.cols());
  for (Index row = 0; row < residuals.rows(); row += order())
    mean += residuals.middleRows(row, order());
  mean *= 1 / errors.count();
  Matrix total = scaled_rows(errors.mean_precision, mean);
  for (Index row = 0; row < residuals.rows(); row += order()) {
    alpha.middleRows(row, order()) =
        (1 / errors.count()) * total +
        scaled_rows(errors.departure_precision,
                    residuals.middleRows(row, order()) - mean);
  }
  return total;
}

// On the way up, gamma holds the data's linear term in it.
void GapTree::solve_up(int index, const Matrix& y, Solution& result,
                       Matrix& moments) const {
  const LowRankStep& factors = low_rank_steps_[index];
  const Range gaps = layout_.gaps[index];
  auto gamma = result.gamma.middleRows(gaps.first, gaps.size);
  Matrix& share = result.share[index];
  if (const int taxon = taxon_at(index); taxon != kNone) {
    const TaxonErrors errors = errors_at(index);
    const Index first = errors.curves.first * order();
    const Index size = errors.curves.size * order();
    const Matrix total = weigh(errors, y.middleRows(first, size),
                               result.alpha.middleRows(first, size));
    gamma.setZero();
    each_curve(layout_, gaps, [&](Index curve, Range own) {
      accumulate(1,
                 errors.gap_modes.middleCols(own.first, own.size).transpose(),
                 result.alpha.middleRows(curve * order(), order()),
                 gamma.middleRows(own.first, own.size));
    });
    for (Index a = 0; a < terms_.rows(); ++a) {
      moments.middleCols(a * order(), order()) +=
          terms_(a, taxon) * total.transpose();
    }
    add_scaled_rows(features_, total, share, 0);
  } else {
    const double v = gained(index);
    accumulate(-v, factors.coupling.transpose(), share, gamma);
    for (Index a = 0; a < terms_.rows(); ++a) {
      moments.middleCols(a * order(), order()) -=
          scaled_rows(v * factors.mean.col(a), share).transpose();
    }
    add_scaled_rows(-v * factors.state, share, share);
  }
  result.z[index] = decay(index) * share;
  if (!is_top(index)) return;
  gamma = times(factors.gram.transpose(), gamma);
  accumulate(-decay(index), factors.whitened, gamma, result.z[index]);
  moments -= times(factors.mean_coupling, gamma).transpose();
}

double GapTree::solve_down(int index, const Matrix& y, Solution& result) const {
  const Range gaps = layout_.gaps[index];
  auto gamma = result.gamma.middleRows(gaps.first, gaps.size);
  Matrix& z = result.z[index];
  Matrix& share = result.share[index];
  if (is_top(index)) gamma = gamma_at(index, gamma, z, result.beta);
  if (taxon_at(index) == kNone) {
    // At the root both z and the decay are zero.
    share -= pull(index, index == 0 ? z : result.z[plan().parent_of(index)],
                  result.beta, gamma);
    z += gained(index) * share;
    return gained(index) * share.squaredNorm();
  }
  const TaxonErrors errors = errors_at(index);
  const Index first = errors.curves.first * order();
  Matrix expected = scaled_rows(features_, z);
  add_mean(1, taxon_at(index), result.beta, expected);
  Matrix residuals = y.middleRows(first, errors.curves.size * order());
  for (Index row = 0; row < residuals.rows(); row += order())
    residuals.middleRows(row, order()) -= expected;
  each_curve(layout_, gaps, [&](Index curve, Range own) {
    accumulate(-1, errors.gap_modes.middleCols(own.first, own.size),
               gamma.middleRows(own.first, own.size),
               residuals.middleRows(curve * order() - first, order()));
  });
  auto alpha = result.alpha.middleRows(first, residuals.rows());
  add_scaled_rows(features_, weigh(errors, residuals, alpha), share, 0);
  return inner(alpha, residuals);
}

GapCovariance GapTree::gap_covariance(int index,
                                      const PosteriorCovariance& above) const {
  const Index size = layout_.gaps[index].size;
  if (!is_top(index)) {
    const Index first =
        layout_.gaps[index].first - layout_.gaps[plan().parent_of(index)].first;
    return {above.gaps.variance.block(first, first, size, size),
            above.gaps.beta_loading.middleRows(first, size),
            above.gaps.cross.middleCols(first, size)};
  }
  // gamma = N(0, H^-1) - H^-1 (C' x + W' beta) plus a known part.
  const LowRankStep& factors = low_rank_steps_[index];
  const Matrix by_parent =
      times(factors.whitened, factors.gram.transpose(), -decay(index));
  GapCovariance result{triangle_square(factors.gram), Matrix(size, 0),
                       times(above.variance, by_parent)};
  accumulate(1, by_parent.transpose(), result.cross, result.variance,
             Fill::kLower);
  mirror(result.variance);
  if (above.beta_loading.cols() == 0) return result;
  result.beta_loading = design_factor().whitened(
      times(factors.gram, factors.mean_coupling.transpose(), -1));
  accumulate(1, by_parent.transpose(), above.beta_loading, result.beta_loading);
  return result;
}

LowRankCrossCovariance GapTree::low_rank_cross(
    int index, const PosteriorCovariance& above) const {
  LowRankCrossCovariance result;
  result.gaps = gap_covariance(index, above);
  result.spread = times(coupling(index), result.gaps.variance);
  result.gamma = result.spread;
  add_scaled_rows(decay(index) * state(index), result.gaps.cross, result.gamma);
  result.mean = pull(index, above.beta_loading,
                     beta_root().leftCols(above.beta_loading.cols()),
                     result.gaps.beta_loading);
  return result;
}

// The part that varies is A x - v C gamma, with A = I - v J.
void GapTree::low_rank_posterior(int index, double v, bool whole,
                                 const PosteriorCovariance& above,
                                 LowRankCrossCovariance cross,
                                 PosteriorCovariance& own) const {
  const double d = decay(index);
  const Vector kept = 1 - v * state(index).array();
  const Vector carried = d * kept;
  Matrix& half = cross.spread;
  add_scaled_rows(carried, cross.gaps.cross, half, -v / 2);
  if (whole) {
    own.variance = scaled_square(carried, above.variance);
    accumulate(-v, half, coupling(index).transpose(), own.variance,
               Fill::kLower);
    accumulate(-v, coupling(index), half.transpose(), own.variance,
               Fill::kLower);
    if (half.cols() > 0) mirror(own.variance);
    own.variance.diagonal() += v * kept;
  } else {
    own.variance =
        carried.cwiseAbs2().cwiseProduct(diagonal_of(above.variance)) +
        v * (kept - 2 * row_dots(half, coupling(index)));
  }
  own.beta_loading = std::move(cross.mean);
  add_scaled_rows(Vector::Constant(order(), d), above.beta_loading,
                  own.beta_loading, -v);
  own.gaps = std::move(cross.gaps);
  own.gaps.cross = d * own.gaps.cross - v * cross.gamma;
}

}  // namespace evocurve
