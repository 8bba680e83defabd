// The prior of one positive number.
#ifndef EVOCURVE_INFER_MCMC_PRIOR_H
#define EVOCURVE_INFER_MCMC_PRIOR_H

#include <cmath>
#include <limits>

namespace evocurve {

// The logarithm of a density of zero.
inline constexpr double kNever = -std::numeric_limits<double>::infinity();

// Log-normal with median `scale` and log sd `shape`, or gamma with that mean
// and shape.
class Prior {
 public:
  Prior(bool gamma, double scale, double shape)
      : gamma_(gamma),
        scale_(scale),
        shape_(shape),
        constant_(gamma ? shape * std::log(shape) - std::lgamma(shape)
                        : -std::log(shape * kRootTwoPi)) {}

  // The log density of the value's logarithm.
  double on_log_scale(double value) const {
    const double z = std::log(value / scale_);
    return constant_ + (gamma_ ? shape_ * (z - value / scale_)
                               : -z * z / (2 * shape_ * shape_));
  }

 private:
  static constexpr double kRootTwoPi = 2.5066282746310005024;

  bool gamma_;
  double scale_;
  double shape_;
  double constant_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_MCMC_PRIOR_H
