#include "infer/modes.h"

#include <cmath>
#include <limits>

#include "solver/message.h"

namespace evocurve {
namespace {

// One panel of a message.
struct Belief {
  Lanes mean;
  Lanes variance;
};

EVOCURVE_INLINE Belief arriving(const Arm& arm, int panel,
                                const Lanes& signal) {
  return {arm.decay * arm.message.mean[panel],
          (arm.decay * arm.decay) * arm.message.variance[panel] +
              arm.exposure * signal};
}

// The log-density of the contrasts that joins split off.
class Contrasts {
 public:
  EVOCURVE_INLINE explicit Contrasts(const std::vector<Lanes>& weight)
      : weight_(weight) {}

  EVOCURVE_INLINE Belief join(int panel, const Junction& junction,
                              const Belief& a, const Belief& b) {
    const Lanes variance = junction.contrast_variance(a.variance, b.variance);
    const Lanes precision = 1 / variance;
    const Lanes contrast = junction.contrast(a.mean, b.mean);
    if (weight_.empty()) {
      determinant_.multiply(variance);
      squares_ += contrast * contrast * precision;
    } else {
      squares_ += weight_[panel] *
                  (contrast * contrast * precision + logarithm(variance));
    }
    return {Gain::of(junction, a.variance, b.variance, precision)
                .mean(a.mean, b.mean),
            joined_variance(a.variance, b.variance, precision)};
  }

  EVOCURVE_INLINE double loglik() const {
    const double value =
        -sum(weight_.empty() ? determinant_.log() + squares_ : squares_) / 2;
    return std::isfinite(value) ? value
                                : -std::numeric_limits<double>::infinity();
  }

 private:
  const std::vector<Lanes>& weight_;
  LogProduct determinant_;
  Lanes squares_ = Lanes::all(0);
};

}  // namespace

Message Modes::origin() const {
  Message result(panels());
  if (flat_root) return result;
  result.loading = 1;
  for (int panel = 0; panel < panels(); ++panel) {
    result.variance[panel] = process->at_root().variance * signal[panel];
  }
  return result;
}

Arm Modes::up(const Message& message, double length) const {
  const Transition branch = process->along(length, mu);
  const double loading = message.loading;
  return {message, 1, loading * loading * branch.variance,
          loading * branch.decay};
}

Arm Modes::down(const Message& message, double length) const {
  const Transition branch = process->along(length, mu);
  return {message, branch.decay, message.loading * branch.variance,
          message.loading};
}

void Modes::join(const Arm& first, const Arm& second, Message& result) const {
  const Junction junction(first.loading, second.loading);
  vectorised([&]() EVOCURVE_INLINED {
    Contrasts contrasts(weight);
    for (int panel = 0; panel < panels(); ++panel) {
      const Belief joined =
          contrasts.join(panel, junction, arriving(first, panel, signal[panel]),
                         arriving(second, panel, signal[panel]));
      result.mean[panel] = joined.mean;
      result.variance[panel] = joined.variance;
    }
    result.loglik =
        first.message.loglik + second.message.loglik + contrasts.loglik();
  });
  result.loading = junction.loading;
}

double Modes::meet(const Arm& first, const Arm& second,
                   const Arm& third) const {
  const Junction lower(first.loading, second.loading);
  const Junction upper(lower.loading, third.loading);
  double loglik = 0;
  vectorised([&]() EVOCURVE_INLINED {
    Contrasts contrasts(weight);
    for (int panel = 0; panel < panels(); ++panel) {
      const Belief joined =
          contrasts.join(panel, lower, arriving(first, panel, signal[panel]),
                         arriving(second, panel, signal[panel]));
      contrasts.join(panel, upper, joined,
                     arriving(third, panel, signal[panel]));
    }
    loglik = contrasts.loglik();
  });
  return loglik;
}

// Given the data above, the mean of the message from below is Gaussian. The
// length moves that Gaussian's mean by `drift` and its variance by `growth`.
Slope Modes::slope(const Message& below, const Message& above,
                   double length) const {
  const Transition branch = process->along(length, mu);
  const Rates rate = process->rates(branch, mu);
  const double loading = below.loading * above.loading;
  const Arm arm = down(above, length);
  Slope slope;
  vectorised([&]() EVOCURVE_INLINED {
    Lanes gradient = Lanes::all(0);
    Lanes information = Lanes::all(0);
    for (int panel = 0; panel < panels(); ++panel) {
      const Belief prior = arriving(arm, panel, signal[panel]);
      const Lanes precision =
          1 / (below.variance[panel] + (loading * loading) * prior.variance);
      const Lanes error = below.mean[panel] - loading * prior.mean;
      const Lanes drift = (loading * rate.decay) * above.mean[panel];
      const Lanes growth =
          (loading * loading) * precision *
          ((2 * branch.decay * rate.decay) * above.variance[panel] +
           rate.variance * signal[panel]);
      const Lanes counted = weight.empty() ? Lanes::all(1) : weight[panel];
      gradient +=
          counted *
          (error * precision * (drift + 0.5 * error * growth) - 0.5 * growth);
      information +=
          counted * (drift * drift * precision + 0.5 * growth * growth);
    }
    slope = {sum(gradient), sum(information)};
  });
  return slope;
}

}  // namespace evocurve
