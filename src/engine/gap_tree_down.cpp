// The twigs' part of the conditional means and variances.
#include <utility>

#include "engine/gap_tree.h"
#include "linalg/rows.h"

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
  const Twig& twig = twigs_[index];
  Matrix result = scaled_rows(decay(index) * twig.state, parent);
  for (Index a = 0; a < twig.mean.cols(); ++a) {
    add_scaled_rows(twig.mean.col(a), beta.middleRows(a * order(), order()),
                    result);
  }
  accumulate(1, twig.coupling, gamma, result);
  return result;
}

Matrix GapTree::gamma_at(int index, Matrix given, const ConstBlock& x,
                         const ConstBlock& beta) const {
  const Twig& twig = twigs_[index];
  accumulate(-1, twig.whitened.transpose(), x, given);
  accumulate(-1, twig.mean_coupling.transpose(), beta, given);
  return times(twig.gram, given);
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
  const Twig& twig = twigs_[index];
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
    accumulate(-v, twig.coupling.transpose(), share, gamma);
    for (Index a = 0; a < terms_.rows(); ++a) {
      moments.middleCols(a * order(), order()) -=
          scaled_rows(v * twig.mean.col(a), share).transpose();
    }
    add_scaled_rows(-v * twig.state, share, share);
  }
  result.z[index] = decay(index) * share;
  if (!is_top(index)) return;
  gamma = times(twig.gram.transpose(), gamma);
  accumulate(-decay(index), twig.whitened, gamma, result.z[index]);
  moments -= times(twig.mean_coupling, gamma).transpose();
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

GapDoubt GapTree::gap_doubt(int index, const Doubt& above) const {
  const Index size = layout_.gaps[index].size;
  if (!is_top(index)) {
    const Index first =
        layout_.gaps[index].first - layout_.gaps[plan().parent_of(index)].first;
    return {above.gaps.variance.block(first, first, size, size),
            above.gaps.leak.middleRows(first, size),
            above.gaps.cross.middleCols(first, size)};
  }
  // gamma = N(0, H^-1) - H^-1 (C' x + W' beta) plus a known part.
  const Twig& twig = twigs_[index];
  const Matrix by_parent =
      times(twig.whitened, twig.gram.transpose(), -decay(index));
  GapDoubt result{triangle_square(twig.gram), Matrix(size, 0),
                  times(above.variance, by_parent)};
  accumulate(1, by_parent.transpose(), result.cross, result.variance,
             Fill::kLower);
  mirror(result.variance);
  if (above.leak.cols() == 0) return result;
  result.leak = design_factor().whitened(
      times(twig.gram, twig.mean_coupling.transpose(), -1));
  accumulate(1, by_parent.transpose(), above.leak, result.leak);
  return result;
}

TwigSway GapTree::twig_sway(int index, const Doubt& above) const {
  TwigSway result;
  result.gaps = gap_doubt(index, above);
  result.spread = times(coupling(index), result.gaps.variance);
  result.cross = result.spread;
  add_scaled_rows(decay(index) * state(index), result.gaps.cross, result.cross);
  result.mean = pull(index, above.leak, beta_root().leftCols(above.leak.cols()),
                     result.gaps.leak);
  return result;
}

// The part that varies is A x - v C gamma, with A = I - v J.
void GapTree::twig_doubt(int index, double v, bool whole, const Doubt& above,
                         TwigSway sway, Doubt& own) const {
  const double d = decay(index);
  const Vector kept = 1 - v * state(index).array();
  const Vector carried = d * kept;
  Matrix& half = sway.spread;
  add_scaled_rows(carried, sway.gaps.cross, half, -v / 2);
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
  own.leak = std::move(sway.mean);
  add_scaled_rows(Vector::Constant(order(), d), above.leak, own.leak, -v);
  own.gaps = std::move(sway.gaps);
  own.gaps.cross = d * own.gaps.cross - v * sway.cross;
}

}  // namespace evocurve
