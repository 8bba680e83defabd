// The knots and the units in which curves are learned.
#ifndef EVOCURVE_LEARN_UNITS_H
#define EVOCURVE_LEARN_UNITS_H

#include "learn/learn.h"
#include "observe/reduction.h"

namespace evocurve {

// A first look at the readings, at the knots.
struct Marginals {
  Vector average;        // the least-squares curve through them all
  Vector log_amplitude;  // of their smoothed spread about it
  // Under the positive family a height multiplies each curve, which moves it by
  // this shape v on the link's scale. The spread is then what heights leave.
  // Under any other it is zero.
  Vector shape;
  // As a Reduction has them, in the layout's units.
  Matrix span = Matrix();
  double fitted = 0;
};

// Gives `learned` its layout, its unit, what the knots miss and the channels'
// correlation, and puts the readings in that layout. Each channel then has a
// variance of 1 about the mean. The average is zero unless that has a constant.
Marginals set_units(const LearnOptions& options, const Terms& terms,
                    const Reduction& reduction, Readings& readings,
                    Learned& learned);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_UNITS_H
