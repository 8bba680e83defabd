// The maximum of a log-likelihood along one length or age.
#ifndef EVOCURVE_INFER_LINE_SEARCH_H
#define EVOCURVE_INFER_LINE_SEARCH_H

#include <algorithm>
#include <cmath>

namespace evocurve {

struct Interval {
  double lower;
  double upper;
  // The function changes much over a distance of x - lower + softness.
  double softness;
};

// Newton's method on differences, until about `enough` is left to gain. It
// keeps `value` equal to f(x).
template <class Function>
void maximise(const Function& f, const Interval& range, double enough,
              double& x, double& value) {
  for (int iteration = 0; iteration < 12; ++iteration) {
    const double reach = x - range.lower + range.softness;
    double h = std::min(0.01 * reach, (range.upper - range.lower) / 4);
    if (h <= 1e-6 * reach) return;
    if (x + 2 * h > range.upper) h = -h;
    const double near = f(x + h) - value;
    const double far = f(x + 2 * h) - value;
    const double slope = (2 * near - far / 2) / h;
    const double bend = (2 * near - far) / (h * h);
    if (!std::isfinite(bend)) return;
    double step = bend > 0 ? slope / bend : std::copysign(4 * reach, slope);
    step =
        std::clamp(x + std::min(step, 8 * reach), range.lower, range.upper) - x;
    for (;; step *= 0.4) {
      if (step * slope < enough) return;
      const double moved = std::clamp(x + step, range.lower, range.upper);
      const double trial = f(moved);
      if (trial <= value) continue;
      const double gain = trial - value;
      x = moved;
      value = trial;
      if (gain < 20 * enough) return;
      break;
    }
  }
}

}  // namespace evocurve

#endif  // EVOCURVE_INFER_LINE_SEARCH_H
