// The curves that the model allows. Long curves often need many knots, yet
// share their detail. Their values at the D knots are then f = U g, for a few
// coordinates g in which a whole curve's noise is white:
//
//   U' J U = I,   g = A f,   A = U' J,
//
// where J is a whole curve's information. What U leaves out counts as noise.
// Without U, the coordinates are the values themselves.
#ifndef EVOCURVE_OBSERVE_SPAN_H
#define EVOCURVE_OBSERVE_SPAN_H

#include "observe/band.h"

namespace evocurve {

class Span {
 public:
  // That of these independent columns, or all curves if there are none or D.
  // The layout must outlive it.
  Span(const Layout& layout, const Matrix& columns);

  const Layout& layout() const { return layout_; }
  bool is_all() const { return rows_.size() == 0; }
  Index size() const { return is_all() ? layout_.size() : rows_.rows(); }

  Matrix values(const Matrix& coordinates) const;  // U g
  Matrix coordinates(const Matrix& values) const;  // A f
  // Sums such as B' y go by U', and what reads the coordinates goes back by A'.
  Matrix sums(const Matrix& at_knots) const;
  Matrix sums_at_knots(const Matrix& sums) const;
  // Adds `weight` times U' b.
  void spread(const Stencil& stencil, double weight, double* sums) const;

  Matrix precision(const Band& band) const;
  // A C A'. Only the lower triangle of C is read.
  Matrix covariance(const Matrix& at_knots) const;
  // The lower triangle of A' G A.
  Matrix adjoint_at_knots(const Matrix& adjoint) const;
  // The diagonal of U C U'.
  Vector variances(const Matrix& covariance) const;
  // The covariance of a whole curve's coordinates at a noise of 1.
  Matrix noise_shape() const;

 private:
  const Layout& layout_;
  Matrix rows_;      // U'
  Matrix analysis_;  // A'
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_SPAN_H
