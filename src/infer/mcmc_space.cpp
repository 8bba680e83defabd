#include "infer/mcmc_space.h"

#include <cmath>

namespace evocurve {
namespace {

constexpr double kDegrees = 7;  // of freedom of the proposal
constexpr double kPi = 3.14159265358979323846;

}  // namespace

double ParameterSpace::rescale(Vector& point, Random& random) const {
  Mapped moved = coordinates.at(point);
  const double before = coordinates.log_jacobian(moved);
  const int slot = coordinates.rows[random.below(size())].slot;
  moved.values[slot] *= std::exp(random.step(3));
  point = coordinates.point_of(moved.values);
  return before - coordinates.log_jacobian(coordinates.at(point));
}

double ParameterSpace::log_prior(const Vector& point) const {
  const Mapped mapped = coordinates.at(point);
  double total = coordinates.log_jacobian(mapped);
  for (int k = 0; k < size(); ++k)
    total += priors[k].on_log_scale(mapped.values[coordinates.rows[k].slot]);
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
