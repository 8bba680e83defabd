// Unrelated curves as a sample from one covariance Omega, errors included.
//
// A unit is a taxon, or an individual. Had it c whole curves, their mean u at
// the knots would have the error (noise Q + W) / c, where W is the individuals'
// covariance. Each u is taken to have the covariance Omega about its mean, and
// the readings are what was seen of it. If their log-likelihood has the
// derivative G / 2 in Omega, the scatter of the m contrasts is expected to be
// m Omega + Omega G Omega.
//
// Whole curves lose their mean in their contrasts. Taxa that share few x would
// lose everything so, and their mean's terms have the prior `mean_size` R.
#ifndef EVOCURVE_LEARN_SCATTER_H
#define EVOCURVE_LEARN_SCATTER_H

#include <cmath>
#include <optional>
#include <vector>

#include "learn/partial_curve.h"
#include "observe/modes.h"

namespace evocurve {

struct Scatter {
  Matrix sum;
  // The readings' log-likelihood, up to terms that do not depend on the noise,
  // and the part of it that comes from what the knots leave of whole curves.
  double loglik;
  double leftover;
  // The readings' log-likelihood, less that of whole contrasts with this sum.
  double entropy;
  double seen;  // the share of the contrasts that the readings determine
  // The derivative in log mean_size is half the first of these less the second.
  double mean_squares = 0;
  double mean_df = 0;
  // Twice the derivative in log noise of the units that are not whole, if they
  // have no other error.
  double noise_score = 0;
  double log_det = 0;  // of the Omega under which it was expected
};

class CurveSample {
 public:
  // Of the individuals, about their taxa. Choosing the span has `fitted` so
  // many of the readings that lie outside it.
  CurveSample(const ReducedCurves& curves, double fitted);
  // Of the taxa, about the mean's design. Any `individuals` have said all that
  // readings can of the errors, and gaps are filled under those.
  CurveSample(const ReducedCurves& curves, double fitted, const Matrix& design,
              const Errors& individuals);

  const Span& span() const { return curves_.span; }
  double count() const { return count_; }
  // If so, neither the scatter nor its entropy depends on Omega.
  bool is_whole() const { return groups_.empty(); }
  bool has_mean_size() const { return of_taxa_ && !is_whole(); }
  // The units that such a mean takes from the contrasts.
  double spent() const { return has_mean_size() ? units_ - count_ : 0; }
  void set_mean_size(double size) { mean_size_ = size; }
  Matrix whole_error(double noise2) const {
    return noise2 * curves_.noise_shape + within_;
  }
  double share() const { return share_; }
  // The mean error of a unit, and the derivative of sum(adjoint * that) in the
  // noise's variance.
  Matrix error(double noise2) const {
    return share_ * (noise2 * curves_.noise_shape + within_);
  }
  double error_slope(const Matrix& adjoint) const {
    return share_ * inner(adjoint, curves_.noise_shape);
  }

  // The mean square that the knots leave of whole curves, if they leave any.
  std::optional<double> leftover_variance() const {
    return squares_ > 0 ? std::optional(squares_ / df_) : std::nullopt;
  }

  // Each is empty if a covariance is singular.
  std::optional<Scatter> expected(const Matrix& covariance, double noise2);
  // What the log-likelihood of the scatter that was expected under this
  // covariance would gain at another noise.
  std::optional<double> noise_gain(const Matrix& covariance,
                                   const Scatter& scatter, double noise2);
  // Its derivative in log noise, at the noise under which it was expected.
  std::optional<double> noise_slope(const Matrix& covariance,
                                    const Scatter& scatter, double noise2);

 private:
  // Units that share a mean. The `anchors` hold all that the whole ones say of
  // it: each has a column of terms, and then its u.
  struct Group {
    std::vector<PartialCurve> units;
    std::vector<Vector> terms;  // of each
    Matrix anchors;
    double readings = 0;  // of both
  };

  double leftover(double noise2) const {
    return -((df_ - fitted_) * std::log(noise2) + squares_ / noise2) / 2;
  }
  void add_group(const std::vector<Readings::Range>& units,
                 const Matrix& design);
  void add_partial(const std::vector<Readings::Range>& units,
                   const Matrix& design, const std::vector<Index>& rows,
                   Group& group);
  void set_noise(double noise2);
  // With Omega = upper' upper, adds to the lower triangle of upper G upper' if
  // that `sum` is not empty. `prior` is the mean's precision in those
  // coordinates. Returns the log-likelihood, less its terms in log |Omega|.
  std::optional<double> add_group_terms(const Group& group,
                                        const Cholesky& factor,
                                        const Matrix& upper,
                                        const Matrix& prior,
                                        Scatter& sums) const;
  std::optional<double> pass(const Cholesky& factor, double noise2,
                             Scatter& sums);

  const ReducedCurves& curves_;
  Matrix within_root_;
  Matrix within_;
  std::vector<Group> groups_;  // that have units which are not whole
  double noise2_ = 0;          // under which those were standardised
  std::optional<double> held_noise2_;
  // If each has at most a reading at each knot, Omega holds all of its noise.
  bool shows_noise_ = false;
  bool has_known_errors_ = false;

  bool of_taxa_ = false;
  Cholesky mean_shape_;  // of R
  double mean_size_ = 1;

  double count_ = 0;
  double units_ = 0;
  double partial_units_ = 0;
  double share_ = 0;  // the mean of 1 / c
  // The contrasts among whole units: their number and their scatter.
  double whole_count_ = 0;
  Matrix whole_sum_;
  // What the knots leave of whole curves.
  double squares_ = 0;
  double df_ = 0;
  double fitted_;
};

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_SCATTER_H
