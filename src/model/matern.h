// The Matern kernels. With t = sqrt(2 nu) r, c is exp(-t) times
//   1                  for nu = 1/2,
//   1 + t              for nu = 3/2,
//   1 + t + t^2 / 3    for nu = 5/2.
#ifndef EVOCURVE_MODEL_MATERN_H
#define EVOCURVE_MODEL_MATERN_H

#include <cmath>
#include <optional>

#include "model/kernel.h"

namespace evocurve {

class Matern final : public Kernel {
 public:
  explicit Matern(double nu)
      : rate_(std::sqrt(2 * nu)),
        linear_(nu > 1 ? 1 : 0),
        quadratic_(nu > 2 ? 1.0 / 3 : 0) {}

  Correlation at(double distance, double lambda) const override {
    const double t = rate_ * distance / lambda;
    const double decay = std::exp(-t);
    const double polynomial = 1 + t * (linear_ + t * quadratic_);
    const double derivative = linear_ + 2 * t * quadratic_;
    return {decay * polynomial, t * decay * (polynomial - derivative)};
  }

  std::optional<MarkovForm> markov_form() const override {
    MarkovForm form{rate_, {1, linear_, 2 * quadratic_}};
    while (form.coefficients.back() == 0) form.coefficients.pop_back();
    return form;
  }

 private:
  double rate_;
  double linear_;
  double quadratic_;
};

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_MATERN_H
