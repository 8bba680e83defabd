// The correlation c(x, x') of a curve with itself, at r = |x - x'| / lambda.
#ifndef EVOCURVE_MODEL_KERNEL_H
#define EVOCURVE_MODEL_KERNEL_H

#include <optional>
#include <vector>

#include "linalg/panels.h"

namespace evocurve {

struct Correlation {
  double value;
  double slope;  // the derivative with respect to log lambda
};

// c = exp(-t) * sum of coefficients[i] t^i / i!, where t = rate * r. Such a
// kernel is Markov along x, with a state of coefficients.size() numbers.
struct MarkovForm {
  double rate;
  std::vector<double> coefficients;
};

// Positions along the curve, and the amplitude a(x) at each.
struct Axis {
  Vector x;
  Vector amplitude;

  int size() const { return static_cast<int>(x.size()); }
  Axis subset(const std::vector<int>& places) const;
};

// A covariance matrix and its derivative with respect to a log scale.
struct Covariance {
  Matrix value;
  Matrix slope;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual Correlation at(double distance, double lambda) const = 0;

  // at() for a difference of either sign, and zero where that is negligible.
  Correlation apart(double difference, double lambda) const;

  // Empty for a kernel that is not Markov. Those are smooth, and their
  // matrices on fine grids have low numerical rank.
  virtual std::optional<MarkovForm> markov_form() const { return {}; }

  // a(x) c(x, x') a(x') for x in `rows` and x' in `columns`.
  Matrix between(const Axis& rows, const Axis& columns, double lambda) const;
  // The same for one axis with itself, with the derivative.
  Covariance within(const Axis& axis, double lambda) const;
};

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_KERNEL_H
