#include "linalg/quadratic.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "linalg/dense.h"
#include "linalg/factor.h"

namespace evocurve {
namespace {

// Keeps a step finite along a direction without curvature.
constexpr double kRidge = 1e-9;

// normals' d >= -slack, with a unit column for each constraint: the lower
// bounds, the upper bounds, then the rows.
struct Constraints {
  Matrix normals;
  Vector slack;
  // Those that hold with equality. Their normals are linearly independent.
  std::vector<Index> active;

  Matrix active_normals() const {
    Matrix result(normals.rows(), active.size());
    for (Index k = 0; k < result.cols(); ++k) {
      result.col(k) = normals.col(active[k]);
    }
    return result;
  }
};

Constraints scaled_constraints(const Quadratic& quadratic,
                               const Vector& scale) {
  const Index size = scale.size();
  const Index count = 2 * size + quadratic.slack.size();
  Constraints result{Matrix(size, count), Vector(count), {}};
  result.normals << Matrix::Identity(size, size), -Matrix::Identity(size, size),
      quadratic.rows.transpose();
  result.slack << -quadratic.lower, quadratic.upper, quadratic.slack;
  result.normals.array().colwise() /= scale.array();
  for (Index k = 0; k < count; ++k) {
    const double norm = result.normals.col(k).norm();
    result.normals.col(k) /= norm;
    result.slack[k] /= norm;
  }
  return result;
}

// The best move at right angles to the columns of `held`. The ridge grows where
// rounding has left the curvature indefinite.
Vector move_within(const Matrix& held, const Matrix& curvature,
                   const Vector& pull) {
  const Matrix free = complement_of(held);
  Matrix reduced = times(free.transpose(), times(curvature, free));
  for (int attempt = 0; attempt < 12 && free.cols() > 0; ++attempt) {
    if (const auto factor = Cholesky::of(reduced)) {
      const Matrix root = times(free, factor->inverse_root());
      return root * (root.transpose() * pull);
    }
    reduced.diagonal().array() += kRidge * std::pow(10.0, attempt);
  }
  return Vector::Zero(pull.size());
}

// Takes as much of `move` as is allowed, and returns whether that was all.
bool advance(const Vector& move, Constraints& constraints, Vector& step) {
  const Vector change = constraints.normals.transpose() * move;
  const double rounding = 1e-12 * std::max(move.cwiseAbs().maxCoeff(), 1e-4);
  double fraction = 1;
  Index blocking = -1;
  for (Index k = 0; k < change.size(); ++k) {
    const double room = std::max(constraints.slack[k], 0.0);
    if (change[k] < -rounding && room < -fraction * change[k]) {
      fraction = room / -change[k];
      blocking = k;
    }
  }
  step += fraction * move;
  constraints.slack += fraction * change;
  if (blocking >= 0) constraints.active.push_back(blocking);
  return blocking < 0;
}

// Drops the constraint that `pull` most draws away from, if there is one.
bool release(const Vector& pull, Constraints& constraints) {
  if (constraints.active.empty()) return false;
  const Orthogonalised held = orthogonalise(constraints.active_normals());
  const Vector along = held.basis.transpose() * pull;
  const Vector drawn =
      held.triangle.triangularView<Eigen::Upper>().solve(along);
  Index most = 0;
  if (drawn.maxCoeff(&most) < 1e-8) return false;
  constraints.active.erase(constraints.active.begin() + most);
  return true;
}

}  // namespace

QuadraticStep maximise(const Quadratic& quadratic) {
  const Index size = quadratic.gradient.size();
  const Vector scale =
      (quadratic.curvature.diagonal().array().abs() + 1e-10).sqrt();
  const Vector gradient = quadratic.gradient.cwiseQuotient(scale);
  Matrix curvature =
      quadratic.curvature.cwiseQuotient(scale * scale.transpose());
  curvature.diagonal().array() += kRidge;
  Constraints constraints = scaled_constraints(quadratic, scale);
  Vector step = Vector::Zero(size);
  for (Index pass = 0; pass < 4 * constraints.slack.size(); ++pass) {
    const Vector move = move_within(constraints.active_normals(), curvature,
                                    gradient - curvature * step);
    if (advance(move, constraints, step) &&
        !release(gradient - curvature * step, constraints)) {
      break;
    }
  }
  QuadraticStep result{step.cwiseQuotient(scale),
                       step.dot(gradient - curvature * step / 2)};
  for (const Index k : constraints.active) {
    if (k >= 2 * size) continue;
    const Vector& bound = k < size ? quadratic.lower : quadratic.upper;
    result.move[k % size] = bound[k % size] * (1 + 1e-12);
  }
  return result;
}

}  // namespace evocurve
