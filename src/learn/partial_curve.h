// A unit of scatter.h that is not whole, and what it says of its u. Units that
// were read alike are held as one, since only their values differ.
//
// Its readings have the information J about the knots. Had it c whole curves
// they would have E^-1, where E = (noise Q + W) / c. Their least-squares values
// then have the covariance Omega + J^-1 - E. That is held in whichever of two
// forms has fewer columns: a root of J, or a root of what is missing, E^-1 - J.
#ifndef EVOCURVE_LEARN_PARTIAL_CURVE_H
#define EVOCURVE_LEARN_PARTIAL_CURVE_H

#include <optional>
#include <vector>

#include "observe/modes.h"

namespace evocurve {

// A unit's evidence in the coordinates where Omega is the identity. Its
// precision K is V V', or I - V V' if V is what is `missing`.
struct WhiteEvidence {
  bool missing;
  // V. If it is missing, further rows complete its columns to orthonormal ones.
  Matrix columns;
  // V' u, or u itself if V is missing, with a column for each unit.
  Matrix values;
  // The units' deviance is the sum of these and the squares that scores()
  // gives.
  double log_det = 0;
  double squares = 0;
  // K itself, once add_precision() has found V to have many columns.
  Matrix precision = Matrix();

  // The rest are summed over the units.
  double units() const { return static_cast<double>(values.cols()); }
  // How many times add_gradient() leaves out the mean_variance.
  double omitted() const {
    return missing && precision.size() == 0 ? units() : 0;
  }
  void add_precision(Matrix& result);  // to its lower triangle
  // Each K (u - mean). Adds (u - mean)' K (u - mean) to `total`.
  Matrix scores(const Vector& mean, double& total) const;
  // Adds K mean_variance K - K to the lower triangle of `sum`.
  // Returns the trace of K - K mean_variance K.
  double add_gradient(const Matrix& mean_variance, Matrix& sum) const;
};

class PartialCurve {
 public:
  // Each of the `units` is some curves. A taxon's curve that `has_individuals`
  // has no form as a shortfall.
  PartialCurve(const ReducedCurves& sampled, std::vector<Readings::Range> units,
               bool has_individuals);

  bool has_known_errors() const { return has_known_errors_; }

  // Whether two units' first difference in how they were read puts `a` first.
  static bool precedes(const Readings& readings, Readings::Range a,
                       Readings::Range b);

  // The curves' `average` is at the knots.
  // `error` is c E at this noise, and W has the root `within_root`.
  void set_noise(double noise2, const Vector& average, const Matrix& error,
                 const Matrix& within_root);
  // Omega has this `factor`, and is upper' upper. Empty if a covariance is
  // singular.
  std::optional<WhiteEvidence> whitened(const Cholesky& factor,
                                        const Matrix& upper) const;

 private:
  Matrix columns_of(int place, const Vector& average,
                    const Matrix& within_root);
  std::optional<WhiteEvidence> as_shortfall(const Cholesky& factor) const;
  Matrix condensed(const Matrix& products, double squares);

  const ReducedCurves& sampled_;
  std::vector<Readings::Range> units_;
  int copies_ = 0;
  bool has_known_errors_ = false;
  double noise2_ = 0;

  // Independent readings of variance 1. Each is a column: its weights on the
  // knots, and then its value in each unit.
  Matrix columns_;
  Matrix unshared_;     // their covariance given u
  double log_det_ = 0;  // of what standardised them
  double squares_ = 0;  // that they leave of the true readings

  std::vector<const Shortfall*> shortfalls_;  // if the units have that form
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_PARTIAL_CURVE_H
