// Two covariances along x, diagonalised together. One whole curve has the error
// covariance Omega: that of an individual's own term, plus the noise. Curves
// are written f = Phi z, where
//
//   Phi' Omega^-1 Phi = I,   Sigma = Phi Lambda Phi'.
//
// So the modes z of a whole curve are independent, with errors of variance 1.
// There are as many modes as the curves' span has coordinates.
#ifndef EVOCURVE_OBSERVE_MODES_H
#define EVOCURVE_OBSERVE_MODES_H

#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "observe/readings.h"
#include "solver/modes/mode_tree.h"

namespace evocurve {

struct SingularCovariance : std::exception {};

// What sets a curve apart from its taxon's.
struct Errors {
  double noise2;
  Matrix within_root;  // D by r, with r = 0 if there are no individuals
};

struct ModeBasis {
  Matrix loadings;   // Phi
  Matrix analysis;   // its inverse, on the span
  Vector variances;  // the diagonal of Lambda
};

// A basis in which `error` is the identity, with no variances yet.
ModeBasis white_basis(const Matrix& error);
// The basis that also diagonalises `covariance`, from one that is white.
ModeBasis diagonal_basis(const ModeBasis& white, const Matrix& covariance);

// A curve that lacks little, as a whole one less what it lacks. With c copies
// and a noise of 1, the missing information c Q^-1 - J is C C'.
struct Shortfall {
  Matrix reach;      // the rows C' Q / c
  Matrix rest_root;  // of I - C' Q C / c
  Vector values;     // by least squares
  double squares;    // that those leave
};

// The readings, with what no covariance changes of them. All is in the
// coordinates of the span.
struct ReducedCurves {
  // The readings must outlive it. `rough_mean` is that of all the curves, at
  // the knots.
  ReducedCurves(const Readings& all, Span allowed, const Vector& rough_mean);

  const Readings& readings;
  Span span;
  Vector average;
  Matrix noise_shape;   // Q
  Matrix whole_values;  // a column for each curve
  // Of each curve that has over half of its cells, and no known error.
  std::vector<std::optional<Shortfall>> shortfalls;
};

// What single curves say of their taxa's modes. The errors and the basis are at
// the knots, and all three must outlive it.
class CurveEvidence {
 public:
  CurveEvidence(const ReducedCurves& curves, const Errors& errors,
                const ModeBasis& basis);

  // Takes the span's coordinates, such as a whole curve's values, to the modes.
  const Matrix& analysis() const { return spanned_.analysis; }
  // For a curve that is not whole, in its cheapest form. Adds its h to `shift`.
  ModeMessage of(int curve, const Eigen::Ref<Vector>& shift) const;

 private:
  const ReducedCurves& curves_;
  const Errors& errors_;
  const ModeBasis& basis_;
  Errors spanned_errors_;
  ModeBasis spanned_;
};

// The evidence of each taxon about its modes. The errors and the basis are at
// the knots.
struct Leaves {
  Leaves() = default;
  Leaves(const ReducedCurves& curves, const Errors& errors,
         const ModeBasis& basis);

  std::vector<std::optional<ModeMessage>> partial;  // empty for copies * I
  Vector copies;  // no precision is above copies * I
  Matrix shift;   // a column for each

  int size() const { return static_cast<int>(copies.size()); }
  bool is_whole(int taxon) const { return !partial[taxon]; }
  // Takes each taxon's evidence about its column of `means`.
  void subtract(const Matrix& means);
  // A taxon's message from above a branch of these variances. False if that is
  // singular.
  bool above(int taxon, const Vector& variances, ModeMessage& message) const;
  // The same with its h, for a taxon that stands alone. Throws if singular.
  ModeMessage alone(int taxon, const Vector& variances, Vector& passed) const;
  // Prunes the tree and solves it. False if the covariance is singular.
  bool prune(const Vector& variances, const Parameters& parameters,
             ModeTree& tree) const;
};

// root' J root and root' h.
Evidence in_terms_of(const Evidence& evidence, const Matrix& root);

// For a factorisation that only rounding can defeat.
template <class Value>
Value regular(std::optional<Value> value) {
  if (!value) throw SingularCovariance();
  return std::move(*value);
}

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_MODES_H
