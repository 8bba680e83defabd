// The stages of learning, in order, and what each leaves for the next. Those of
// the kernel, the covariances and the table have a file each.
#ifndef EVOCURVE_LEARN_LEARNER_H
#define EVOCURVE_LEARN_LEARNER_H

#include <algorithm>

#include "learn/learn.h"
#include "learn/table_likelihood.h"
#include "learn/unrelated.h"
#include "learn/wishart.h"

namespace evocurve {

class Learner {
 public:
  Learner(const Structure& structure, const Measurements& measurements,
          const Syllabus& syllabus)
      : structure_(structure),
        syllabus_(syllabus),
        readings_(measurements, distinct_positions(measurements.x)),
        terms_(syllabus.design),
        plan_(structure, syllabus.node),
        stage_{*structure.kernel, {}, {}, {}, syllabus.lambda,
               syllabus.period} {}

  Lesson run() {
    rounding_ = readings_.rounding();
    if (syllabus_.robust)
      lesson_.discounts = screen(readings_, terms_.unexplained());
    readings_.amend(lesson_.discounts.amendments);
    KernelShape shape(stage_, standardise());
    fit_kernel(shape);
    learn_individuals(shape);
    fit_reference(shape);
    learn_taxa(shape);
    return lesson_;
  }

 private:
  Vector standardise();
  void fit_kernel(KernelShape& shape);
  void learn_individuals(KernelShape& shape);
  void fit_reference(KernelShape& shape);
  void learn_taxa(KernelShape& shape);
  void set_columns(const Shrunk& shrunk, double error_share,
                   const Matrix& error);
  void finish(const Matrix& smooth, Leaves leaves);

  Matrix taxon_means() const { return times(mean_, terms_.design.transpose()); }
  Leaves centred_leaves(const Errors& errors, const ModeBasis& basis) const {
    Leaves leaves = leaves_of(readings_, values_, errors, basis);
    leaves.subtract(times(basis.analysis, taxon_means()));
    return leaves;
  }
  Matrix error_covariance() const {
    return learned().errors.covariance(stage_.noise_shape);
  }
  double variance_of(const Matrix& covariance) const {
    return stage_.mean_variance(covariance.diagonal());
  }
  // A start for the prior of a covariance that is near the kernel's fit.
  Centre centre_near(double scale, double noise2) const {
    return {scale, kernel_.lambda, kernel_.power,
            std::max(noise2 * variance_of(stage_.noise_shape) / scale, 1e-8),
            static_cast<double>(stage_.layout.size())};
  }
  VarianceBounds variance_bounds() const;
  Learned& learned() { return lesson_.learned; }
  const Learned& learned() const { return lesson_.learned; }

  const Structure& structure_;
  const Syllabus& syllabus_;
  Readings readings_;
  Terms terms_;
  TreePlan plan_;
  Stage stage_;

  Vector rounding_;
  double unit2_ = 1;
  Matrix values_;  // of the whole curves
  Matrix mean_;    // at the knots, a column for each term
  UnrelatedFit kernel_{};
  TreeFit tree_{};
  // The noise that no repeat, knot or known error measures. It is left in the
  // taxa's covariance until that is learned.
  double unmeasured_ = 0;
  Vector nuggets_;  // the specific part and the errors of each taxon
  Lesson lesson_{};
};

// The table in the units of the user's parameters, weighed by the traits.
Table in_user_units(Table table, const Learned& learned);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_LEARNER_H
