// What is read off whole curves, and the shapes that they may be held to. Each
// row of a table is one curve, at increasing positions.
#ifndef EVOCURVE_INFER_CURVE_FEATURES_H
#define EVOCURVE_INFER_CURVE_FEATURES_H

#include "linalg/dense.h"

namespace evocurve {

// A curve is a straight line between its positions. Its breadth is the length
// over which it is above half of its peak, or NaN if that is not above zero.
enum Feature : int {
  kPeakPosition,
  kPeakHeight,
  kArea,
  kBreadth,
  kSteepestRise,
  kSteepestPosition,
  kFeatures
};

// A column for each Feature. A rise is taken over a stretch of at least
// `reach`, or else over the whole curve. One position has no rise, which is
// then NaN. A peak's position is that of the parabola through its neighbours.
Matrix curve_features(const ConstBlock& curves, const Vector& x, double reach);

enum class Shape : int { kIncreasing, kDecreasing, kPeaked };

// The nearest curve of that shape by weighted least squares: isotonic
// regression, or two of them back to back (Stout 2008), in linear time. Values
// that are NaN stay so.
Vector with_shape(Vector values, const Vector& weights, Shape shape);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_CURVE_FEATURES_H
