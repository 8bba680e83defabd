#include "infer/mcmc_space.h"

#include <algorithm>
#include <cmath>

namespace evocurve {
namespace {

constexpr double kDegrees = 7;  // of freedom of the proposal
constexpr double kPi = 3.14159265358979323846;

bool may_vanish(int coordinate) {
  return coordinate == kSpecific2 || coordinate == kNoise2 ||
         coordinate == kWithin2;
}

double square(double value) { return value * value; }

}  // namespace

Parameters parameters_of(const UserValues& values) {
  return {square(values[kSigma2]),
          square(values[kSpecific2]),
          square(values[kNoise2]),
          values[kLogLambda],
          values[kLogMu],
          square(values[kWithin2]),
          nullptr,
          square(values[kWarp2]),
          values[kLogWarpLambda]};
}

bool ParameterSpace::is_free(int coordinate) const {
  return std::find(free.begin(), free.end(), coordinate) != free.end();
}

// w / sigma.
double ParameterSpace::accrued_sd(const UserValues& values) const {
  if (!is_free(kLogMu)) return std::sqrt(accrued);
  return std::sqrt(process->accrued(height, values[kLogMu]).variance);
}

UserValues ParameterSpace::values(const Vector& point) const {
  UserValues result = given;
  for (int i = 0; i < size(); ++i) {
    result[free[i]] = may_vanish(free[i]) ? unit * square(std::sinh(point[i]))
                                          : std::exp(point[i]);
  }
  if (is_free(kNoise2)) result[kNoise2] += floor;
  if (!is_free(kSigma2)) return result;
  if (is_free(kSpecific2)) {
    const double ratio = result[kSpecific2] / unit;
    result[kSigma2] /= std::hypot(1, ratio);
    result[kSpecific2] = ratio * result[kSigma2];
  }
  result[kSigma2] /= accrued_sd(result);
  return result;
}

Vector ParameterSpace::point(UserValues values) const {
  values[kNoise2] -= floor;
  if (is_free(kSigma2)) {
    const double heritable = values[kSigma2] *= accrued_sd(values);
    if (is_free(kSpecific2)) {
      values[kSigma2] = std::hypot(heritable, values[kSpecific2]);
      values[kSpecific2] *= unit / heritable;
    }
  }
  Vector result(size());
  for (int i = 0; i < size(); ++i) {
    const double value = values[free[i]];
    result[i] = may_vanish(free[i]) ? std::asinh(std::sqrt(value / unit))
                                    : std::log(value);
  }
  return result;
}

// Mixing sigma with specific and mu keeps volume on the logarithmic scale, so
// only the square roots have a Jacobian.
double ParameterSpace::log_jacobian(const Vector& point) const {
  double total = 0;
  for (int i = 0; i < size(); ++i) {
    if (may_vanish(free[i])) total += std::log(2 / std::tanh(point[i]));
    if (free[i] == kNoise2) {
      total -= std::log1p(floor / (unit * square(std::sinh(point[i]))));
    }
  }
  return total;
}

double ParameterSpace::rescale(Vector& point, Random& random) const {
  const double before = log_jacobian(point);
  UserValues moved = values(point);
  const int coordinate = free[random.below(size())];
  moved[coordinate] *= std::exp(random.step(3));
  point = this->point(moved);
  return before - log_jacobian(point);
}

double ParameterSpace::log_prior(const Vector& point) const {
  const UserValues at = values(point);
  double total = log_jacobian(point);
  for (int i = 0; i < size(); ++i) total += priors[i].on_log_scale(at[free[i]]);
  if (!std::isfinite(total)) return kNever;
  return total;
}

Vector Proposal::step(Random& random, int held) const {
  Vector result = Vector::Zero(centre.size());
  for (Eigen::Index i = held; i < centre.size(); ++i) {
    result += random.normal() * root.col(i);
  }
  return result;
}

Vector Proposal::draw(Random& random) const {
  const double spread =
      std::sqrt(kDegrees / random.chi_squared(static_cast<int>(kDegrees)));
  return centre + spread * step(random, 0);
}

double Proposal::log_density(const Vector& point) const {
  if (centre.size() == 0) return 0;
  const auto size = static_cast<double>(centre.size());
  const double distance =
      root.triangularView<Eigen::Lower>().solve(point - centre).squaredNorm();
  return std::lgamma((kDegrees + size) / 2) - std::lgamma(kDegrees / 2) -
         size / 2 * std::log(kDegrees * kPi) -
         root.diagonal().array().log().sum() -
         (kDegrees + size) / 2 * std::log1p(distance / kDegrees);
}

}  // namespace evocurve
