// The leading principal axes of a data matrix.
#ifndef EVOCURVE_LINALG_PRINCIPAL_H
#define EVOCURVE_LINALG_PRINCIPAL_H

#include "linalg/panels.h"

namespace evocurve {

// data is nearest to scores * axes' among matrices of its rank.
struct Principal {
  Matrix axes;     // orthonormal columns, where the square is not zero
  Matrix scores;   // data * axes
  Vector squares;  // the sum of each column of scores squared, largest first
};

// A start for subspace iteration. Any in general position serves, so R's
// generator is left alone.
Matrix arbitrary_columns(Eigen::Index rows, Eigen::Index columns);

// The first `count` axes, in time linear in both sides of the data. They are
// exact if the shorter side is short. Otherwise they come from subspace
// iteration, which converges every axis that stands clear of the rest of the
// spectrum.
Principal principal_axes(const Eigen::Ref<const Matrix>& data, int count,
                         int threads);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_PRINCIPAL_H
