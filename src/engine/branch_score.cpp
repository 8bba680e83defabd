#include "engine/branch_score.h"

namespace evocurve {

Exposures exposures(const TreePlan& plan) {
  Matrix own = Matrix::Zero(plan.rows(), plan.size());
  Matrix parent = own;
  const std::vector<Step>& steps = plan.steps();
  for (int index = plan.size() - 1; index >= 0; --index) {
    const Step& step = steps[index];
    if (step.row != kNone) own(step.row, index) = 1;
    if (index > 0)
      own.col(plan.parent_of(index)) += step.branch.decay * own.col(index);
  }
  for (int index = 1; index < plan.size(); ++index) {
    const int above = plan.parent_of(index);
    const Transition& branch = steps[above].branch;
    parent.col(index) =
        branch.decay * parent.col(above) + branch.variance * own.col(above);
  }
  return {own, parent};
}

namespace {

Matrix moved_covariance(const Exposures& exposed, int step, double decay,
                        double variance) {
  const Vector u = exposed.own.col(step);
  const Matrix half =
      u * (variance / 2 * u + decay * exposed.parent.col(step)).transpose();
  return half + half.transpose();
}

}  // namespace

void BranchScores::complete(Score& score) const {
  const Vector totals = sums_.rowwise().sum();
  const Eigen::Map<const Matrix> sums(totals.data(), kSums, plan_.size());
  score.gradient.conservativeResize(kCoordinates + plan_.nodes());
  score.length_information.resize(plan_.nodes());
  for (int node = 0; node < plan_.nodes(); ++node) {
    const int index = plan_.step_of(node);
    const Step& step = plan_.steps()[index];
    const Rates rates = plan_.rates(index);
    const double variance = step.loading * step.loading * rates.variance;
    const double decay = step.loading * rates.decay;
    score.gradient[kCoordinates + node] =
        variance * sums(kSquare, index) / 2 + decay * sums(kProduct, index);
    score.length_information[node] =
        variance * variance * sums(kSeenSquared, index) / 2 +
        decay * decay * sums(kSeen, index);
  }
}

// With both sides diagonalised, contrast i of mode j is independent of the
// rest. The lengths and mu mix the contrasts, and lambda mixes the modes.
Matrix joint_information(const TreePlan& plan, const Parameters& parameters,
                         const Matrix& contrasts, const Vector& d,
                         const Matrix& slope) {
  Exposures exposed = exposures(plan);
  Matrix root = product(contrasts.transpose(), exposed.own);
  for (int index = 0; index < plan.size(); ++index)
    root.col(index) *= std::sqrt(plan.steps()[index].branch.variance);
  const Spectrum k = diagonalise(product(root, root.transpose()));
  const Matrix rotation = product(contrasts, k.vectors).transpose();
  exposed = {product(rotation, exposed.own), product(rotation, exposed.parent)};

  const Eigen::Index count = k.values.size();
  const Vector t =
      (parameters.sigma2 * k.values).array() + parameters.specific2;
  const Matrix precision =
      ((t * d.transpose()).array() + parameters.noise2).inverse();
  const Matrix seen = precision * d.asDiagonal();

  // How each coordinate moves sigma^2 K + specific^2 I, flattened.
  Matrix moves = Matrix::Zero(count * count, kCoordinates + plan.nodes());
  const auto move = [&](int column) {
    return Eigen::Map<Matrix>(moves.col(column).data(), count, count);
  };
  move(kSigma2).diagonal() = k.values;
  move(kSpecific2).diagonal().setOnes();
  for (int node = 0; node < plan.nodes(); ++node) {
    const int index = plan.step_of(node);
    const Transition& branch = plan.steps()[index].branch;
    const Rates rates = plan.rates(index);
    move(kLogMu) +=
        parameters.sigma2 * moved_covariance(exposed, index, branch.decay_slope,
                                             branch.variance_slope);
    move(kCoordinates + node) =
        parameters.sigma2 *
        moved_covariance(exposed, index, rates.decay, rates.variance);
  }
  const Matrix weights = product(seen, seen.transpose());
  const Eigen::Map<const Vector> weight(weights.data(), weights.size());
  Matrix result = product(moves.transpose(), weight.asDiagonal() * moves);

  // The noise and lambda meet those moves only on the diagonal.
  const Matrix scaled = t.asDiagonal() * precision.leftCols(slope.cols());
  Matrix stretched = Matrix::Zero(count, d.size());
  stretched.leftCols(slope.cols()) = scaled * slope.diagonal().asDiagonal();
  const auto add_diagonal = [&](Coordinate coordinate, const Matrix& relative) {
    const Vector overlap = relative.cwiseProduct(seen).rowwise().sum();
    for (int column = 0; column < moves.cols(); ++column) {
      result(coordinate, column) = result(column, coordinate) =
          overlap.dot(move(column).diagonal());
    }
  };
  add_diagonal(kNoise2, precision);
  add_diagonal(kLogLambda, stretched);
  result(kNoise2, kNoise2) = precision.squaredNorm();
  result(kNoise2, kLogLambda) = result(kLogLambda, kNoise2) =
      precision.cwiseProduct(stretched).sum();
  result(kLogLambda, kLogLambda) =
      product(scaled, slope.cwiseAbs2()).cwiseProduct(scaled).sum();
  return result / 2;
}

}  // namespace evocurve
