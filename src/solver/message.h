// The algebra of pruning. All the data below a node say about its value h is
//
//   m = loading * h + N(0, v),
//
// in which m and v differ between series and the loading does not. Variances
// are carried rather than precisions, so an exact observation (v = 0) and a
// branch of length zero need no special case. The loading is carried rather
// than divided out, so a decay may underflow. Going up a branch multiplies the
// loading by the decay, which may be negative, and adds loading^2 times the
// branch's variance to v.
#ifndef EVOCURVE_SOLVER_MESSAGE_H
#define EVOCURVE_SOLVER_MESSAGE_H

#include <algorithm>
#include <cmath>

#include "linalg/lanes.h"

namespace evocurve {

// Two messages about one node are equivalent to one such message and a
// contrast that is independent of everything else.
struct Junction {
  // The two loadings, each divided by the joined message's.
  double first = 1;
  double second = 0;
  double loading = 0;

  Junction() = default;
  Junction(double first_loading, double second_loading)
      : loading(std::max(std::abs(first_loading), std::abs(second_loading))) {
    if (loading > 0) {
      first = first_loading / loading;
      second = second_loading / loading;
    }
  }

  EVOCURVE_INLINE Lanes contrast(const Lanes& m1, const Lanes& m2) const {
    return second * m1 - first * m2;
  }
  EVOCURVE_INLINE Lanes contrast_variance(const Lanes& v1,
                                          const Lanes& v2) const {
    return (second * second) * v1 + (first * first) * v2;
  }
};

// The weights of two messages in the joined one.
struct Gain {
  Lanes first;
  Lanes second;

  // `precision` is the reciprocal of the contrast's variance.
  EVOCURVE_INLINE static Gain of(const Junction& junction, const Lanes& v1,
                                 const Lanes& v2, const Lanes& precision) {
    return {junction.first * (v2 * precision),
            junction.second * (v1 * precision)};
  }
  EVOCURVE_INLINE Lanes mean(const Lanes& m1, const Lanes& m2) const {
    return first * m1 + second * m2;
  }
};

EVOCURVE_INLINE Lanes joined_variance(const Lanes& v1, const Lanes& v2,
                                      const Lanes& precision) {
  return v1 * (v2 * precision);
}

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_MESSAGE_H
