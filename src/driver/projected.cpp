#include "driver/projected.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "linalg/factor.h"
#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// How many steps the curvature draws on.
constexpr Index kMemory = 5;

struct PooledStep {
  QuadraticStep step;
  std::vector<int> pool;
};

class Ascent {
 public:
  Ascent(const Objective& objective, Peak from)
      : objective_(objective),
        timing_(objective.timing),
        surface_(objective.surface()),
        own_(objective.coordinates.size()) {
    forget(from.point.size());
    arrive(std::move(from));
  }

  Peak run(const Effort& effort);

 private:
  void arrive(Peak peak);
  void forget(Index size);
  void remember(const Peak& from);
  Projected project(const Vector& move, const Vector& weight) const;
  PooledStep step_under(const Vector& weight, const Vector& gradient) const;
  QuadraticStep corrected_step() const;
  Vector rescaled(double log_factor) const;
  void follow_ridge();

  const Objective& objective_;
  const Timing& timing_;
  Surface surface_;
  Index own_;  // the number of the parameters' coordinates

  Peak at_;
  Vector diagonal_;   // roughly that of the information there
  double scale_ = 1;  // of the curvature that the last step saw, over that
  Matrix steps_;
  Matrix changes_;  // of minus the gradient over each
};

void Ascent::arrive(Peak peak) {
  at_ = std::move(peak);
  diagonal_.resize(at_.point.size());
  diagonal_.head(own_) = at_.height.curvature.diagonal().array().abs() + 1;
  diagonal_.tail(timing_.size()) =
      timing_.information(at_.point.tail(timing_.size()), at_.height.weights);
}

void Ascent::forget(Index size) {
  scale_ = 1;
  steps_.resize(size, 0);
  changes_.resize(size, 0);
}

// A step counts only if it showed some curvature.
void Ascent::remember(const Peak& from) {
  const Vector step = at_.point - from.point;
  const Vector change = from.height.gradient - at_.height.gradient;
  const double seen = step.dot(change);
  if (seen <= 1e-6 * step.cwiseAbs2().dot(diagonal_)) return;
  scale_ =
      std::clamp(change.dot(change.cwiseQuotient(diagonal_)) / seen, 0.1, 10.0);
  const auto append = [&](Matrix& columns, const Vector& last) {
    const Index kept = std::min(columns.cols(), kMemory - 1);
    Matrix longer(last.size(), kept + 1);
    longer << columns.rightCols(kept), last;
    columns = std::move(longer);
  };
  append(steps_, step);
  append(changes_, change);
}

// The times' pools are numbered by node, and the parameters' after them.
Projected Ascent::project(const Vector& move, const Vector& weight) const {
  const Index count = timing_.size();
  Projected times = timing_.nearest(at_.point.tail(count) + move.tail(count),
                                    weight.tail(count));
  Vector least = objective_.lower.head(own_) - at_.point.head(own_);
  Vector most = objective_.upper.head(own_) - at_.point.head(own_);
  objective_.trust_parameters(at_, least, most);
  Projected result{at_.point, {}};
  for (int k = 0; k < own_; ++k) {
    const double allowed = std::min(std::max(move[k], least[k]), most[k]);
    // It overshoots a bound by a rounding error, so that it lands on it.
    result.point[k] = std::clamp(at_.point[k] + allowed * (1 + 1e-12),
                                 objective_.lower[k], objective_.upper[k]);
    result.pool.push_back(allowed == move[k] ? timing_.nodes() + k : kNone);
  }
  result.point.tail(count) = times.point;
  result.pool.insert(result.pool.end(), times.pool.begin(), times.pool.end());
  return result;
}

// The best allowed step for this gradient, under a diagonal curvature.
PooledStep Ascent::step_under(const Vector& weight,
                              const Vector& gradient) const {
  Projected goal = project(gradient.cwiseQuotient(weight), weight);
  const Vector move = goal.point - at_.point;
  return {{move, move.dot(at_.height.gradient) / 2}, std::move(goal.pool)};
}

// The curvature is diag(weight) - basis core^-1 basis'. Its second term acts as
// a pull along `basis`, which is linear in the step while the pools stay.
QuadraticStep Ascent::corrected_step() const {
  const Vector weight = scale_ * diagonal_;
  PooledStep proposal = step_under(weight, at_.height.gradient);
  const Index count = steps_.cols();
  if (count == 0) return proposal.step;
  Matrix basis(weight.size(), 2 * count);
  basis << weight.asDiagonal() * steps_, changes_;
  const Matrix products = times(steps_.transpose(), basis);
  const Matrix seen = products.rightCols(count);
  const Matrix below = seen.triangularView<Eigen::StrictlyLower>();
  Matrix core(2 * count, 2 * count);
  core << products.leftCols(count), below, below.transpose(),
      Matrix((-seen.diagonal()).asDiagonal());
  Vector pull = Vector::Zero(2 * count);
  for (int pass = 0; pass < 3; ++pass) {
    const std::vector<int> pool = std::move(proposal.pool);
    Matrix sums = Matrix::Zero(2 * count, timing_.nodes() + own_);
    Vector totals = Vector::Constant(sums.cols(), 1e-300);
    for (Index k = 0; k < weight.size(); ++k) {
      if (pool[k] == kNone) continue;
      sums.col(pool[k]) += basis.row(k).transpose();
      totals[pool[k]] += weight[k];
    }
    sums *= totals.cwiseSqrt().cwiseInverse().asDiagonal();
    const Matrix response = times(sums, sums.transpose());
    const Orthogonalised system = orthogonalise(core - response);
    const Vector wanted =
        times(basis.transpose(), proposal.step.move) - times(response, pull);
    pull = times(system.basis.transpose(), wanted);
    system.triangle.triangularView<Eigen::Upper>().solveInPlace(pull);
    if (!pull.allFinite()) break;
    proposal = step_under(weight, at_.height.gradient + times(basis, pull));
    if (proposal.pool == pool) break;
  }
  return proposal.step;
}

// All the free times can grow together, if mu or sigma makes up for it. Only
// the few fixed ages resist.
Vector Ascent::rescaled(double log_factor) const {
  const Coordinates& coordinates = objective_.coordinates;
  const double factor = std::exp(log_factor);
  Vector values = coordinates.at(at_.point.head(own_)).values;
  if (coordinates.is_free(kLogMu)) {
    values[kLogMu] *= factor;
  } else {
    values[kSigma2] /= std::sqrt(factor);
  }
  Vector move(at_.point.size());
  move << coordinates.point_of(values) - at_.point.head(own_),
      (factor - 1) * (at_.point.tail(timing_.size()).array() -
                      timing_.base() / timing_.unit);
  return project(move, diagonal_).point;
}

// Straight steps only creep along that ridge. This follows it while it gains.
void Ascent::follow_ridge() {
  const double slope = at_.height.gradient.dot(rescaled(1e-6) - at_.point);
  for (const double distance : {0.01, 0.03, 0.09, 0.27, 0.81}) {
    const Vector point = rescaled(std::copysign(distance, slope));
    Height height = objective_.at(point);
    if (!(height.value > at_.height.value)) return;
    arrive({point, std::move(height)});
  }
}

// The diagonal understates what is left to gain, so the last three steps must
// have gained little too.
Peak Ascent::run(const Effort& effort) {
  std::array<double, 3> recent{};
  recent.fill(at_.height.value);
  const auto plain_step = [&] {
    return step_under(diagonal_, at_.height.gradient).step;
  };
  const auto is_slow = [&] {
    return at_.height.value - recent[0] < effort.tolerance;
  };
  for (int count = 1; count <= effort.steps; ++count) {
    count_work(1000.0 * timing_.nodes());
    if (own_ > 0 && (count % 8 == 0 || (count > 3 && is_slow())))
      follow_ridge();
    if (is_slow() && plain_step().gain < effort.tolerance) break;
    const QuadraticStep step = corrected_step();
    std::optional<Peak> next;
    if (step.gain > 0) next = backtrack(surface_, at_, step);
    if (!next) {
      forget(at_.point.size());
      next = backtrack(surface_, at_, plain_step());
    }
    if (!next) break;
    recent = {recent[1], recent[2], at_.height.value};
    const Peak from = std::move(at_);
    arrive(std::move(*next));
    remember(from);
  }
  at_.shortfall = plain_step().gain;
  return at_;
}

}  // namespace

Peak climb_projected(const Objective& objective, Peak from,
                     const Effort& effort) {
  if (!std::isfinite(from.height.value)) return from;
  return Ascent(objective, std::move(from)).run(effort);
}

}  // namespace evocurve
