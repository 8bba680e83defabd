// The times of a tree whose branches are estimated: under a clock each node's
// age, and otherwise the length of the branch above it. The free ones are
// coordinates, in multiples of `unit`.
#ifndef EVOCURVE_DRIVER_TIMING_H
#define EVOCURVE_DRIVER_TIMING_H

#include <vector>

#include "linalg/dense.h"
#include "tree/topology.h"

namespace evocurve {

// An allowed point, and the pool of coordinates that each then moves with, or
// kNone if it is on a bound.
struct Projected {
  Vector point;
  std::vector<int> pool;
};

// It has no nodes if the tree keeps its own lengths.
struct Timing {
  bool clock = false;
  std::vector<int> parent = {};
  std::vector<double> times = {};  // read where they are not free
  std::vector<int> free = {};
  std::vector<bool> measured = {};
  std::vector<bool> tied = {};  // to its parent's age
  double unit = 1;
  double longest = 0;  // no free time exceeds it

  int nodes() const { return static_cast<int>(times.size()); }
  int size() const { return static_cast<int>(free.size()); }

  std::vector<double> times_at(const Vector& point) const;
  Vector point_of(const std::vector<double>& all) const;
  // A length within rounding of zero is zero, so that nodes meet exactly.
  std::vector<double> lengths(const std::vector<double>& all) const;
  // The time from which the others count.
  double base() const;
  // From there to the greatest time, in the unit.
  double span(const Vector& point) const;

  // Turns columns of derivatives in the lengths into those in the point.
  Matrix pull_back(const ConstBlock& by_length) const;
  // Roughly the information in each coordinate, from that in each length.
  Vector information(const Vector& point, const Vector& in_lengths) const;
  // The nearest allowed point, with a weight for each coordinate.
  Projected nearest(const Vector& wanted, const Vector& weight) const;

 private:
  Matrix sums_over_children(const ConstBlock& values) const;
};

}  // namespace evocurve

#endif  // EVOCURVE_DRIVER_TIMING_H
