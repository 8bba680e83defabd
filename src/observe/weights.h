// How much each reading counts in the choice of knots and shapes, so that a few
// poor curves do not hide the detail of all the rest. Its weight is in
// proportion to 1 / (noise + known error), with a mean of 1 in each stretch of
// x. Standard errors from few replicates are rough, so a curve's known errors
// are first averaged over the stretch.
#ifndef EVOCURVE_OBSERVE_WEIGHTS_H
#define EVOCURVE_OBSERVE_WEIGHTS_H

#include "observe/constants.h"
#include "observe/readings.h"

namespace evocurve {

// Each channel's positions fall into as many stretches as the fewest knots.
// These are numbered over all the channels.
inline Index stretch_of(const Readings& readings, int cell) {
  return static_cast<Index>(constants.fewest_knots) * cell /
         readings.positions();
}

inline Index stretch_count(const Readings& readings) {
  return static_cast<Index>(constants.fewest_knots) * readings.channels();
}

class Weights {
 public:
  // All are 1 at first. The readings must outlive it.
  explicit Weights(const Readings& readings) : readings_(readings) {}

  const Readings& readings() const { return readings_; }
  double operator[](int point) const {
    return weights_.size() == 0 ? 1 : weights_[point];
  }

  // Whether a curve has the cells and the weights of the one before it.
  bool follows(int curve) const;

  // Under the present weights, each channel's errors had this `variance`. The
  // noise is what the known errors leave of it, or else the `least`.
  void update(const Eigen::ArrayXd& variance, const Eigen::ArrayXd& least);

 private:
  const Readings& readings_;
  Vector weights_;
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_WEIGHTS_H
