// The design of the mean in a form that does not depend on how it was coded.
#ifndef EVOCURVE_LEARN_TERMS_H
#define EVOCURVE_LEARN_TERMS_H

#include "learn/kernel_shape.h"

namespace evocurve {

struct Terms {
  explicit Terms(const Matrix& given);

  Index size() const { return design.cols(); }
  // The root of one less each taxon's leverage.
  Vector unexplained() const {
    return (1 - design.rowwise().squaredNorm().array() / design.rows())
        .max(0)
        .sqrt();
  }

  // The given design times `map`. Its columns are orthogonal, with a mean
  // square of 1. If they span a `constant`, that is the first.
  Matrix design;
  Matrix map;
  bool constant = false;
};

// The mean curves by least squares, a column for each term, as if the taxa were
// unrelated. They are smoothed only as far as leaves most points over.
Matrix rough_mean(const Readings& readings, const Layout& layout,
                  const Matrix& whole_values, const Terms& terms);

// The readings about the mean.
struct Residuals {
  Vector squares;  // at each knot, of the points nearest to it
  Vector count;
  Vector scale;        // the root mean square of each channel
  Matrix correlation;  // between channels
};
Residuals residuals_about(const Readings& readings, const Layout& layout,
                          const Matrix& means);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_TERMS_H
