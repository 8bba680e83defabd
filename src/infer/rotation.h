// The kernel model's curves as modes. With M = U diag(d) U' on some positions,
// mode j of a curve y there is u_j' (y - centre), and its signal is sigma^2
// d_j.
#ifndef EVOCURVE_INFER_ROTATION_H
#define EVOCURVE_INFER_ROTATION_H

#include <memory>
#include <optional>

#include "infer/mode_table.h"
#include "solver/data.h"

namespace evocurve {

struct Rotation {
  std::shared_ptr<const Kernel> kernel;
  double lambda;
  Axis axis;
  Matrix vectors = Matrix();   // U
  Vector spectrum = Vector();  // d, largest first

  // Finds the first mode, and each other whose eigenvalue exceeds both `least`
  // and `share` of the first's.
  void find_modes(double least, double share);
  // The regression of a curve at each of `other` (rows) on its modes.
  Matrix shapes(const Axis& other) const;
  // The derivative of log d in log lambda.
  Vector slope() const;
};

// Below, the data's `node` only counts the taxa, which need not all have
// points. They have no design: `centre` is the mean at each of their positions.

// False if the data have no known errors, and each individual, or else each
// taxon, has as many points at every one of `x` and none elsewhere.
bool has_gaps(const Data& data, const Vector& x);

// The exact modes of data that have no gaps on the rotation's axis. The scatter
// about a taxon's mean curve is left out, being the same to every tree.
ModeTable rotate_all(const Rotation& rotation, const Parameters& parameters,
                     const Data& data, const Vector& centre);

// Curves with gaps have no exact modes. Here each gives each mode a generalised
// least squares estimate, in which the other modes count as error. No tree
// enters, so none is favoured. What is lost is the correlation between those
// estimates' errors. `accrued` is as in mode_table.h. Empty if the covariance
// of a taxon's points is singular.
std::optional<ModeTable> rotate_each(const Rotation& rotation,
                                     const Parameters& parameters,
                                     double accrued, const Data& data,
                                     const Vector& centre);

// The modes of several copies of the data, side by side, each taken as one
// reading of each taxon at the rotation's positions. `centre` and the matrices
// are at those too. A gap is filled with what is `expected` of its taxon, plus
// row taxon * copies + copy of `errors`.
ModeTable rotate_filled(const Rotation& rotation, const Parameters& parameters,
                        const Data& data, const Vector& centre,
                        const Matrix& expected, const Matrix& errors);

}  // namespace evocurve

#endif  // EVOCURVE_INFER_ROTATION_H
