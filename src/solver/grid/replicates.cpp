#include "solver/grid/replicates.h"

#include "solver/chain_rule.h"

namespace evocurve {

void WeightedScore::add(int lane, const Vector& moves,
                        const Sensitivity& others, Score& score) const {
  Vector met = own[lane] / 2 * moves;
  for (int d = 0; d < kDirections; ++d)
    met += cross[d][lane] * others.row(d).transpose();
  const Matrix half = times(moves, met.transpose(), 0.5);
  score.gradient += slope[lane] / 2 * moves;
  score.information += half + half.transpose();
}

void precision_diagonal(Series<TreePass>& series, int terms, Lanes* diagonal) {
  TreePass& pass = series.pass;
  Buffer alpha(pass.size());
  vectorised([&] {
    pass.share_moments([&](const Step& step, int /*index*/,
                           const Lanes& variance, const Lanes& /*covariance*/) {
      if (step.row != kNone) diagonal[step.row] = variance;
    });
    for (int term = 0; term < terms; ++term) {
      pass.solve(series.basis(term), alpha.data());
      for (int row = 0; row < pass.size(); ++row)
        diagonal[row] -= alpha[row] * alpha[row];
    }
  });
}

WeightedScore score_along_weights(Series<TreePass>& series,
                                  const Vector& weights, const Lanes* alpha,
                                  int removed_terms) {
  const int rows = series.pass.size();
  Panels scratch(rows, 4 * kLanes);
  Lanes* diagonal = scratch.panel(0);
  Lanes* moved = scratch.panel(1);
  Lanes* k_alpha = scratch.panel(2);
  Lanes* dk_alpha = scratch.panel(3);
  precision_diagonal(series, removed_terms, diagonal);
  for (int row = 0; row < rows; ++row) moved[row] = weights[row] * alpha[row];
  series.apply_precision(moved);
  series.pass.apply(alpha, k_alpha, dk_alpha);
  WeightedScore result;
  for (int row = 0; row < rows; ++row) {
    result.slope += weights[row] * (alpha[row] * alpha[row] - diagonal[row]);
    result.own += weights[row] * (alpha[row] * moved[row]);
    result.cross[kSignal] += k_alpha[row] * moved[row];
    result.cross[kNugget] += alpha[row] * moved[row];
    result.cross[kScale] += dk_alpha[row] * moved[row];
  }
  return result;
}

Vector error_moves(const Parameters& parameters, double d, double slope) {
  Vector moves = Vector::Zero(kCoordinates);
  chain_rule(
      parameters, Across<double>{0, 0, 0, 1}, d, slope, 1.0,
      [&](Coordinate coordinate, double move) { moves[coordinate] = move; });
  return moves;
}

// Off its diagonal, `slope` mixes the modes.
void score_departures(const Parameters& parameters, Matrix departures,
                      double df, const Vector& d, const Matrix& slope,
                      Score& score) {
  const Vector precision =
      (parameters.within2 * d.array() + parameters.noise2).inverse();
  const Vector squares =
      departures.colwise().squaredNorm().transpose().cwiseProduct(precision);
  score.loglik += (df * precision.array().log().sum() - squares.sum()) / 2;
  const Index rank = slope.rows();
  if (rank == 0) return;
  for (Index mode = 0; mode < d.size(); ++mode) {
    const Vector moves =
        precision[mode] *
        error_moves(parameters, d[mode], mode < rank ? slope(mode, mode) : 0);
    score.gradient += (squares[mode] - df) / 2 * moves;
    accumulate((squares[mode] + df) / 4, moves, moves.transpose(),
               score.information);
    departures.col(mode) *= precision[mode];
  }
  Matrix mixing = parameters.within2 * slope;
  mixing.diagonal().setZero();
  const auto alpha = departures.leftCols(rank);
  const Matrix moved = times(alpha, mixing);
  score.gradient[kLogLambda] += inner(moved, alpha) / 2;
  score.information(kLogLambda, kLogLambda) +=
      moved.colwise().squaredNorm().dot(precision.head(rank)) / 2;
}

}  // namespace evocurve
