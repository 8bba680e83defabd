// The twigs' part of the conditional means and variances.
#include <utility>

#include "engine/gap_tree.h"

namespace evocurve {

void GapTree::add_mean(double scale, int taxon, const Matrix& beta,
                       Block modes) const {
  for (Index a = 0; a < terms_.rows(); ++a)
    modes += scale * terms_(a, taxon) * beta.middleRows(a * order(), order());
}

Matrix GapTree::pull(int index, const ConstBlock& x, const ConstBlock& beta,
                     const ConstBlock& gamma) const {
  const Twig& twig = twigs_[index];
  Matrix result = twig.state.asDiagonal() * x;
  for (Index a = 0; a < twig.mean.cols(); ++a) {
    result +=
        twig.mean.col(a).asDiagonal() * beta.middleRows(a * order(), order());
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
  Matrix mean = Matrix::Zero(order(), residuals.cols());
  for (Index row = 0; row < residuals.rows(); row += order())
    mean += residuals.middleRows(row, order());
  mean *= 1 / errors.count();
  Matrix total = errors.mean_precision.asDiagonal() * mean;
  for (Index row = 0; row < residuals.rows(); row += order()) {
    alpha.middleRows(row, order()) =
        (1 / errors.count()) * total +
        errors.departure_precision.asDiagonal() *
            (residuals.middleRows(row, order()) - mean);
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
    for (Index k = 0; k < gaps.size; ++k) {
      gamma.row(k) = errors.gap_modes.col(k).transpose().lazyProduct(
          result.alpha.middleRows(layout_.curve[gaps.first + k] * order(),
                                  order()));
    }
    for (Index a = 0; a < terms_.rows(); ++a) {
      moments.middleCols(a * order(), order()) +=
          terms_(a, taxon) * total.transpose();
    }
    share = features_.asDiagonal() * total;
  } else {
    const double v = gained(index);
    accumulate(-v, twig.coupling.transpose(), share, gamma);
    for (Index a = 0; a < terms_.rows(); ++a) {
      moments.middleCols(a * order(), order()) -=
          v * share.transpose() * twig.mean.col(a).asDiagonal();
    }
    share -= v * (twig.state.asDiagonal() * share);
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
    share -= pull(index, z, result.beta, gamma);
    z += gained(index) * share;
    return gained(index) * share.squaredNorm();
  }
  const TaxonErrors errors = errors_at(index);
  const Index first = errors.curves.first * order();
  Matrix expected = features_.asDiagonal() * z;
  add_mean(1, taxon_at(index), result.beta, expected);
  Matrix residuals = y.middleRows(first, errors.curves.size * order());
  for (Index row = 0; row < residuals.rows(); row += order())
    residuals.middleRows(row, order()) -= expected;
  for (Index k = 0; k < gaps.size; ++k) {
    residuals.middleRows(layout_.curve[gaps.first + k] * order() - first,
                         order()) -=
        errors.gap_modes.col(k).lazyProduct(gamma.row(k));
  }
  auto alpha = result.alpha.middleRows(first, residuals.rows());
  share = features_.asDiagonal() * weigh(errors, residuals, alpha);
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
  result.cross = result.spread +
                 (decay(index) * state(index)).asDiagonal() * result.gaps.cross;
  result.mean = pull(index, decay(index) * above.leak,
                     beta_root().leftCols(above.leak.cols()), result.gaps.leak);
  return result;
}

// The part that varies is A x - v C gamma, with A = I - v J.
void GapTree::twig_doubt(int index, double v, bool whole, const Doubt& above,
                         TwigSway sway, Doubt& own) const {
  const double d = decay(index);
  const Vector kept = 1 - v * state(index).array();
  const Vector carried = d * kept;
  const Matrix half =
      carried.asDiagonal() * sway.gaps.cross - v / 2 * sway.spread;
  if (whole) {
    own.variance = carried.asDiagonal() * above.variance * carried.asDiagonal();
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
  own.leak = d * above.leak - v * sway.mean;
  own.gaps = std::move(sway.gaps);
  own.gaps.cross = d * own.gaps.cross - v * sway.cross;
}

}  // namespace evocurve
