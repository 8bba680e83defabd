// A kernel for closed curves. Positions lie on a circle whose circumference is
// the period p, and another kernel is applied to the chord between them,
//   (p / pi) |sin(pi (x - x') / p)|.
// A kernel that is valid in the plane is valid on a circle in it.
#ifndef EVOCURVE_MODEL_PERIODIC_H
#define EVOCURVE_MODEL_PERIODIC_H

#include <cmath>
#include <memory>
#include <utility>

#include "model/kernel.h"

namespace evocurve {

class Periodic final : public Kernel {
 public:
  Periodic(std::shared_ptr<const Kernel> planar, double period)
      : planar_(std::move(planar)), period_(period) {}

  Correlation at(double distance, double lambda) const override {
    constexpr double kPi = 3.14159265358979323846;
    const double diameter = period_ / kPi;
    const double arc = std::abs(std::remainder(distance, period_));
    return planar_->at(diameter * std::sin(arc / diameter), lambda);
  }

 private:
  std::shared_ptr<const Kernel> planar_;
  double period_;
};

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_PERIODIC_H
