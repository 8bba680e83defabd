// A curve is known by its values at the knots, and is a local cubic between
// them. On a short grid the knots are its positions, which loses nothing.
#ifndef EVOCURVE_MODEL_KNOTS_H
#define EVOCURVE_MODEL_KNOTS_H

#include <array>

#include "linalg/dense.h"

namespace evocurve {

// The value at some x, as a weighted sum of the values at four knots.
struct Stencil {
  std::array<int, 4> knot;
  std::array<double, 4> weight;

  double of(const double* values) const {
    return (weight[0] * values[knot[0]] + weight[1] * values[knot[1]]) +
           (weight[2] * values[knot[2]] + weight[3] * values[knot[3]]);
  }
  void spread(double amount, double* values) const {
    for (int k = 0; k < 4; ++k) values[knot[k]] += amount * weight[k];
  }
  // The same among values that start `offset` places later.
  Stencil shifted(int offset) const {
    Stencil result = *this;
    for (int& place : result.knot) place += offset;
    return result;
  }
};

struct Knots {
  Vector x;  // increasing
  // Longer than their range. Zero for an open curve, which is constant beyond
  // the outer knots.
  double period = 0;

  int size() const { return static_cast<int>(x.size()); }
  // Any length serves a single knot.
  double span() const { return size() > 1 ? x[size() - 1] - x[0] : 1; }
  double distance(double a, double b) const;
  Stencil at(double position) const;
  // The share of the range of x that each knot stands for.
  Vector widths() const;
};

// At most `count` of the increasing positions `x`, with both ends. They lie
// halfway between even spacing and even ranks.
Vector spaced_among(const Vector& x, int count);

// The place of the entry of the increasing `x` that is nearest to `position`.
int nearest_place(const Vector& x, double position);

}  // namespace evocurve

#endif  // EVOCURVE_MODEL_KNOTS_H
