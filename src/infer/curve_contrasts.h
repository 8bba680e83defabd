// The contrasts of whole curves, as the tests of rates and the scan for shifts
// read them: see vignette("methods"). The curves are turned to their principal
// modes. Mode m, of variance l_m beyond the noise, has over the taxa
//
//   V_m = l_m (sigma^2 K + specific^2 I + diag(nuggets)) + diag(noise),
//
// where K is the Ornstein-Uhlenbeck process that fits the modes best. Parts of
// a curve may forget at different speeds, so a mode has its own process where
// Schwarz's (1978) criterion prefers that. If its contrasts have the variance
// v_m, and a share r_m of it is not noise, it counts
//
//   w_m = r_m^2 v_m / (v_m + kFloor sum v),
//
// so that no test rests on detail that a reader could not see.
#ifndef EVOCURVE_INFER_CURVE_CONTRASTS_H
#define EVOCURVE_INFER_CURVE_CONTRASTS_H

#include <memory>
#include <vector>

#include "infer/clade_scan.h"
#include "linalg/factor.h"

namespace evocurve {

// Each part has a row for each of `node`.
struct TestedCurves {
  std::vector<int> node;
  Matrix values;
  // Draws of the errors in those that were not measured, or none.
  std::vector<Matrix> errors;
  Vector noise;    // the variance of the white noise in a value
  Vector nuggets;  // that of a smooth error, as a share of the curves'
};

// A value for each contrast.
struct ContrastSizes {
  std::vector<int> node;
  // The weighted mean of its squares over the modes, or NaN if the design
  // accounts for most of it.
  Vector size;
  // The part of that which is drawn, and so follows the fit.
  Vector drawn;
};

// The score t of a jump on the branch above each node, beside a design, with an
// entry for each mode. It is judged by the scatter S of the n contrasts:
//
//   t . u = t' (S + n diag(1 / w - 1))^-1 u.
class JumpScores {
 public:
  // `scores` has the rows of all the nodes, and the same again for each draw of
  // the errors. The modes have been divided by their `sds`.
  JumpScores(Matrix scores, const Matrix& scatter, Vector sds, Index nodes,
             double free);

  // Hotelling's (n - 1) q / (1 - q) with q = t . t, which leaves the jump out
  // of the scatter that it is judged by. NaN where the design holds the jump.
  Vector sizes() const;
  // The same with q = (t . u)^2 / u . u, where u is the score of `node` in
  // `other`: the size of each jump in that one direction.
  Vector sizes_along(const JumpScores& other, Index node) const;

 private:
  Vector hotelling(const Vector& squares) const;

  Matrix scores_;
  Cholesky scatter_;
  Vector sds_;
  Index nodes_;
  double free_;
};

class CurveContrasts {
 public:
  // The modes are those of what the `design` leaves. The tree's parameters are
  // fitted beside the `wider` one.
  CurveContrasts(const Topology& tree, double height,
                 const TestedCurves& curves, const Matrix& design,
                 const Matrix& wider);

  const Parameters& parameters() const { return parameters_; }
  // Of a typical mode.
  Vector nuggets() const;
  // The number of modes that the weights are worth.
  double modes() const;

  ContrastSizes sizes(const Matrix& design) const;
  JumpScores jumps(const Matrix& design) const;

 private:
  // A column for one mode's values, and one for each draw of their errors.
  struct Mode : CladeScan::Residuals {
    CladeScan scan;
    double variance;  // by which they have been standardised
  };
  struct Evolution {
    BranchedRows tree;
    double specific2;
  };
  // Sets each mode's process, and gives the variance of its contrasts.
  Vector fit_processes(const Topology& tree, double height,
                       const std::vector<int>& node, const Matrix& values,
                       const Matrix& design);
  Mode mode(Index m, const Matrix& design) const;
  void weigh(const Vector& variances);

  // Each has a column for each mode, in units of the root of l_m.
  std::vector<Matrix> parts_;
  Matrix errors_;
  Vector signal_;
  Vector reliability_;
  Vector weights_;
  Parameters parameters_{};
  std::vector<std::shared_ptr<const Evolution>> evolutions_;
};

}  // namespace evocurve

#endif  // EVOCURVE_INFER_CURVE_CONTRASTS_H
