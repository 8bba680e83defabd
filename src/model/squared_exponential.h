// The squared exponential kernel, c = exp(-r^2 / 2).
#ifndef EVOCURVE_MODEL_SQUARED_EXPONENTIAL_H
#define EVOCURVE_MODEL_SQUARED_EXPONENTIAL_H

#include <cmath>

#include "model/kernel.h"

namespace evocurve {

class SquaredExponential final : public Kernel {
 public:
  Correlation at(double distance, double lambda) const override {
    const double r = distance / lambda;
    const double value = std::exp(-r * r / 2);
    return {value, r * r * value};
  }
};

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_SQUARED_EXPONENTIAL_H
