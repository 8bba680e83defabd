// What is usual at each x, by medians and quartiles over the curves.
#ifndef EVOCURVE_OBSERVE_BACKDROP_H
#define EVOCURVE_OBSERVE_BACKDROP_H

#include <algorithm>
#include <vector>

#include "observe/readings.h"

namespace evocurve {

// Neighbouring cells of a channel are pooled into bins until each has some
// readings. The readings must outlive it.
class Backdrop {
 public:
  explicit Backdrop(const Readings& readings);

  double centre(int point) const { return centres_[bin(point)]; }
  // The usual size of a departure from the centre, and of its change from one
  // reading to the next. Neither is less than its channel's own.
  double spread(int point) const { return spreads_[bin(point)]; }
  double step(int point) const { return steps_[bin(point)]; }
  // Some changes from one reading to the next, in steps.
  const std::vector<double>& changes() const { return changes_; }

  // Calls visit(points) for each channel of a curve, in the order of x.
  template <class Visit>
  void each_run(int curve, const Visit& visit) const {
    const std::vector<int>& points = in_order(curve);
    for (auto first = points.begin(); first != points.end();) {
      const int next = (readings_.channel(*first) + 1) * readings_.positions();
      const auto end = std::partition_point(
          first, points.end(),
          [&](int point) { return readings_.cell(point) < next; });
      visit(&*first, static_cast<int>(end - first));
      first = end;
    }
  }

 private:
  using Samples = std::vector<std::vector<double>>;

  int bin(int point) const { return bin_[readings_.cell(point)]; }
  void make_bins();
  std::vector<int> sample_curves() const;
  const std::vector<int>& in_order(int curve) const;
  std::vector<double> usual_sizes(Samples& sizes) const;

  const Readings& readings_;
  std::vector<int> bin_;        // of each cell
  std::vector<int> first_bin_;  // of each channel
  std::vector<double> centres_;
  std::vector<double> spreads_;
  std::vector<double> steps_;
  std::vector<double> changes_;
  mutable std::vector<int> order_;
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_BACKDROP_H
