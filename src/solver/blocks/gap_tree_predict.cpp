// Prediction with gaps. At a leaf with data a curve is X beta + F w, plus the
// part that the grid's features miss. Its anchor is
//
//   w = x + v * share + N(0, v - v^2 J),
//
// with s counted in v.
#include <algorithm>

#include "linalg/rows.h"
#include "solver/blocks/block_curves.h"
#include "solver/blocks/gap_tree.h"

namespace evocurve {

// On the grid itself, the product would lose the least modes to rounding.
Matrix GapTree::features_at(const Axis& axis) const {
  const Axis& measured = sample().axis;
  const Matrix& vectors = spectrum_.vectors;
  Matrix result = times(kernel_between(axis, measured), vectors) *
                  features_.cwiseInverse().asDiagonal();
  const double* grid = measured.x.data();
  for (int row = 0; row < axis.size(); ++row) {
    const Index at =
        std::lower_bound(grid, grid + vectors.rows() - 1, axis.x[row]) - grid;
    if (grid[at] != axis.x[row]) continue;
    result.row(row) = axis.amplitude[row] / measured.amplitude[at] *
                      vectors.row(at).cwiseProduct(features_.transpose());
  }
  return result;
}

Matrix GapTree::on_sample_basis(const Matrix& beta) const {
  Matrix result = Matrix::Zero(beta.rows(), beta.cols());
  for (Index row = 0; row < beta.rows(); row += order()) {
    accumulate(1, spectrum_.vectors, beta.middleRows(row, order()),
               result.middleRows(row, order()));
  }
  return result;
}

void GapTree::add_own_data(int index, const BlockCurves& curves,
                           BlockCurve& curve) const {
  accumulate(anchor_gain(index, curve.whole), curves.features(),
             curves.solution().share[index], curve.mean);
  curve.missed += curve.whole;
  curve.whole = 0;
}

void GapTree::pass_low_rank(int index, double specific2,
                            const PosteriorCovariance& above,
                            PosteriorCovariance& own) const {
  low_rank_posterior(index, anchor_gain(index, specific2), true, above,
                     low_rank_cross(index, above), own);
}

Drawn GapTree::draw_low_rank(int index, double specific2, const Drawn& above,
                             const Matrix& beta,
                             const NormalSource& normals) const {
  const Range gaps = layout_.gaps[index];
  Drawn own{decay(index) * above.z, Matrix()};
  if (is_top(index)) {
    own.gamma = gamma_at(index, normal_matrix(normals, gaps.size, beta.cols()),
                         own.z, beta);
  } else {
    const Range outer = layout_.gaps[plan().parent_of(index)];
    own.gamma = above.gamma.middleRows(gaps.first - outer.first, gaps.size);
  }
  const double v = anchor_gain(index, specific2);
  const Vector sd = (v * (1 - v * state(index).array())).max(0).sqrt();
  own.z += scaled_rows(sd, normal_matrix(normals, sd.size(), beta.cols())) -
           v * pull(index, above.z, beta, own.gamma);
  return own;
}

}  // namespace evocurve
