// The kernel on the knots, times a smooth amplitude and the correlation between
// channels. It is the centre of the learned covariance's prior.
#ifndef EVOCURVE_LEARN_KERNEL_SHAPE_H
#define EVOCURVE_LEARN_KERNEL_SHAPE_H

#include "observe/readings.h"

namespace evocurve {

// What every stage of learning shares.
struct Stage {
  const Kernel& kernel;
  Layout layout;
  Matrix channels;     // their correlation
  Matrix noise_shape;  // Q
  double lambda;       // if it is given, or NaN
  double period;       // of the kernel, or zero

  // The bounds of log lambda.
  double shortest() const;
  double longest() const;
  // The mean of a covariance's diagonal, weighted by the knots' widths.
  double mean_variance(const Vector& diagonal) const;
};

// The logarithm of a smooth amplitude of mean square 1, from a sum of `squares`
// and its `count` at each knot.
Vector smooth_log_amplitude(const Layout& layout, const Vector& squares,
                            const Vector& count);

// a(x) c(x, x') a(x'), for a = exp(power * log_amplitude). A power of zero is
// the kernel itself, which suits curves that follow it.
class KernelShape {
 public:
  KernelShape(const Stage& stage, Vector log_amplitude);

  Matrix at(double lambda, double power);
  // Its derivative in log lambda.
  Matrix slope(double lambda, double power);
  const Vector& log_amplitude() const { return log_amplitude_; }

 private:
  void set_lambda(double lambda);
  Matrix scaled(const Matrix& correlation, double power) const;

  const Stage& stage_;
  Vector log_amplitude_;
  double lambda_ = -1;
  Covariance correlation_;
};

// channels (x) block.
Matrix across_channels(const Matrix& channels, const Matrix& block);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_KERNEL_SHAPE_H
