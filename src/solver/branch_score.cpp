#include "solver/branch_score.h"

#include "linalg/dense.h"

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

Vector partner(const Exposures& exposed, int step, const Rates& rates) {
  return rates.variance / 2 * exposed.own.col(step) +
         rates.decay * exposed.parent.col(step);
}

namespace {

Matrix moved_covariance(const Exposures& exposed, int step,
                        const Rates& rates) {
  const Matrix half =
      exposed.own.col(step) * partner(exposed, step, rates).transpose();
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
  Matrix root = times(contrasts.transpose(), exposed.own);
  for (int index = 0; index < plan.size(); ++index)
    root.col(index) *= std::sqrt(plan.steps()[index].branch.variance);
  const Spectrum k = diagonalise(times(root, root.transpose()));
  const Matrix rotation = times(contrasts, k.vectors).transpose();
  exposed = {times(rotation, exposed.own), times(rotation, exposed.parent)};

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
    move(kLogMu) +=
        parameters.sigma2 *
        moved_covariance(exposed, index,
                         {branch.decay_slope, branch.variance_slope});
    move(kCoordinates + node) =
        parameters.sigma2 * moved_covariance(exposed, index, plan.rates(index));
  }
  const Matrix weights = times(seen, seen.transpose());
  const Eigen::Map<const Vector> weight(weights.data(), weights.size());
  Matrix result = times(moves.transpose(), Matrix(weight.asDiagonal() * moves));

  // The noise and lambda meet those moves only on the diagonal.
  const Matrix scaled = t.asDiagonal() * precision.leftCols(slope.cols());
  Matrix along_lambda = Matrix::Zero(count, d.size());
  along_lambda.leftCols(slope.cols()) = scaled * slope.diagonal().asDiagonal();
  const auto add_diagonal = [&](Coordinate coordinate, const Matrix& relative) {
    const Vector overlap = relative.cwiseProduct(seen).rowwise().sum();
    for (int column = 0; column < moves.cols(); ++column) {
      result(coordinate, column) = result(column, coordinate) =
          overlap.dot(move(column).diagonal());
    }
  };
  add_diagonal(kNoise2, precision);
  add_diagonal(kLogLambda, along_lambda);
  result(kNoise2, kNoise2) = precision.squaredNorm();
  result(kNoise2, kLogLambda) = result(kLogLambda, kNoise2) =
      precision.cwiseProduct(along_lambda).sum();
  result(kLogLambda, kLogLambda) =
      times(scaled, Matrix(slope.cwiseAbs2())).cwiseProduct(scaled).sum();
  return result / 2;
}

RotatedBranches::RotatedBranches(const TreePlan& plan,
                                 const Parameters& parameters, const Matrix& q)
    : u_(plan.nodes(), plan.rows()), v_(plan.nodes(), plan.rows()) {
  const Exposures exposed = exposures(plan);
  for (int node = 0; node < plan.nodes(); ++node) {
    const int index = plan.step_of(node);
    u_.row(node) = exposed.own.col(index);
    v_.row(node) = partner(exposed, index, plan.rates(index));
  }
  u_ = times(u_, q);
  v_ = times(v_, q, parameters.sigma2);
}

Vector RotatedBranches::gradient(const Matrix& pull) const {
  return row_dots(times(u_, pull), v_);
}

void RotatedBranches::extend(const SignalInformation& information, Matrix slope,
                             Score& score) const {
  const Index nodes = u_.rows();
  const Index size = kCoordinates + nodes;
  score.gradient.conservativeResizeLike(Vector::Zero(size));
  const Vector weight = information.own.cwiseAbs().cwiseSqrt();
  const Matrix u = u_ * weight.asDiagonal();
  const Matrix v = v_ * weight.asDiagonal();
  score.length_information = row_dots(u, u_).cwiseProduct(row_dots(v, v_)) +
                             row_dots(u, v_).cwiseAbs2();
  if (nodes > kMostJointNodes) return;
  Matrix shared = times(Matrix(u_.cwiseProduct(v_)), information.shared);
  slope.diagonal().setZero();
  shared.col(kLogMu) += row_dots(times(u, slope), v);
  const Matrix across = times(u, v_.transpose());
  Matrix joint(size, size);
  joint << score.information, shared.transpose(), shared,
      times(u, u_.transpose()).cwiseProduct(times(v, v_.transpose())) +
          across.cwiseProduct(across.transpose());
  score.information = joint;
}

}  // namespace evocurve
