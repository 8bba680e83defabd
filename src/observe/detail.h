// Where curves have detail. The interval between two knots is split while finer
// knots catch detail there, over all the curves, which is visible and three
// standard errors above noise.
#ifndef EVOCURVE_OBSERVE_DETAIL_H
#define EVOCURVE_OBSERVE_DETAIL_H

#include <vector>

#include "observe/weights.h"

namespace evocurve {

using Places = std::vector<int>;  // of knots, among the positions

// Knots for all the channels at once.
struct Detail {
  Places places;
  bool enough;  // whether no interval is left that should be split
  // The share of what the knots leave that finer ones would catch, beyond
  // noise. Zero if the knots are the grid.
  double missed;
  // Of each channel: the variance that finer knots would catch, and that of the
  // noise.
  Eigen::ArrayXd excess;
  Eigen::ArrayXd noise;
};

// Adds to the `places` until they are enough, or are the `most`. `y` stands for
// the readings' values, and each channel has its `visible` variance.
Detail resolve_detail(const Weights& weights, const Eigen::Ref<const Vector>& y,
                      Places places, double most,
                      const Eigen::ArrayXd& visible);

// The readings in a channel of the curve that a reading lies on, on average.
double usual_length(const Readings& readings);

Vector knots_at(const Readings& readings, const Places& places);

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_DETAIL_H
