// The units, and the kernel of curves taken as unrelated.
#include <algorithm>
#include <cmath>

#include "learn/learner.h"
#include "learn/mean_prior.h"
#include "linalg/factor.h"
#include "observe/reduction.h"

namespace evocurve {
namespace {

Layout first_layout(const Readings& readings, const Syllabus& syllabus,
                    const Terms& terms, const Vector& knots) {
  const bool closed = syllabus.period > knots.maxCoeff() - knots.minCoeff();
  Layout layout{readings.x(),
                {knots, closed ? syllabus.period : 0},
                Vector::Zero(readings.channels()),
                Vector::Ones(readings.channels())};
  if (terms.constant) layout.centre = readings.channel_means();
  return layout;
}

}  // namespace

// Chooses the knots, and gives each channel a variance of 1 about a rough mean.
// Returns the logarithm of the amplitude there.
Vector Learner::standardise() {
  const Reduction reduction = syllabus_.reduce
                                  ? choose_knots(readings_, syllabus_.order)
                                  : Reduction{readings_.x()};
  learned().missed = reduction.missed;
  Layout& layout = stage_.layout =
      first_layout(readings_, syllabus_, terms_, reduction.knots);
  readings_.set_layout(layout);
  readings_.fill_small_gaps(layout);
  stage_.noise_shape = layout.noise_shape();
  values_ = readings_.whole_values(stage_.noise_shape);
  mean_ = rough_mean(readings_, layout, values_, terms_);
  const Residuals residuals = residuals_about(readings_, layout, taxon_means());
  const Vector level = layout.centre.cwiseAbs().array() + mean_.norm();
  if (!residuals.scale.allFinite()) throw ExtremeScale();
  if ((residuals.scale.array() <= 1e-14 * level.array()).any())
    throw NoVariation();
  if ((residuals.scale.array().log10().abs() > 50).any()) throw ExtremeScale();
  layout.scale = residuals.scale;
  stage_.channels = residuals.correlation;
  unit2_ = layout.scale.squaredNorm() / layout.channels();
  if (syllabus_.channels.size() > 0) {
    const Vector sd = syllabus_.channels.diagonal().cwiseSqrt();
    stage_.channels = syllabus_.channels.cwiseQuotient(sd * sd.transpose());
    unit2_ = layout.scale.cwiseQuotient(sd).squaredNorm() / layout.channels();
    layout.scale = std::sqrt(unit2_) * sd;
  }
  learned().unit = std::sqrt(unit2_);
  readings_.set_layout(layout);
  for (int c = 0; c < layout.channels(); ++c) {
    const Index size = layout.knots.size();
    values_.middleRows(c * size, size) /= layout.scale[c];
    mean_.middleRows(c * size, size) /= layout.scale[c];
  }
  learned().layout = layout;
  return smooth_log_amplitude(layout, residuals.squares, residuals.count);
}

// The floor on the noise keeps the modes' variances within 1e10 of their
// errors'. Nor is the noise less than rounding makes it, however well repeats
// agree.
VarianceBounds Learner::variance_bounds() const {
  int longest = 0;
  for (int curve = 0; curve < readings_.curves(); ++curve)
    longest = std::max(longest, readings_.points_of(curve).size());
  VarianceBounds bounds{1e-10 * longest, 10, 1e-6, 1e3};
  if (!std::isnan(syllabus_.noise2)) {
    bounds.least_noise2 = bounds.most_noise2 =
        std::max(syllabus_.noise2 / unit2_, bounds.least_noise2);
  } else if (readings_.mean_known() == 0) {
    const double step = rounding_.cwiseQuotient(stage_.layout.scale).minCoeff();
    bounds.least_noise2 =
        std::clamp(step * step / 12, bounds.least_noise2, 0.1);
  }
  if (!readings_.has_individuals()) {
    bounds.least_within2 = bounds.most_within2 = 0;
  } else if (!std::isnan(syllabus_.within2)) {
    bounds.least_within2 = bounds.most_within2 = syllabus_.within2 / unit2_;
  }
  return bounds;
}

// Least squares on curves that are not whole is a poor mean, so the kernel is
// fitted again about the mean that it implies.
void Learner::fit_kernel(KernelShape& shape) {
  const double counted =
      syllabus_.criterion == Criterion::kReml
          ? 1 - static_cast<double>(terms_.size()) / readings_.taxa()
          : 1;
  const auto fit_from = [&](const UnrelatedFit* start) {
    kernel_ = fit_unrelated(stage_, shape,
                            {readings_, values_, taxon_means(), counted},
                            syllabus_.order, variance_bounds(), start);
    learned().errors = {kernel_.noise2, Matrix(stage_.layout.size(), 0)};
    if (kernel_.within2 == 0) return;
    learned().errors.within_root =
        graded_root(kernel_.within2 * shape.at(kernel_.lambda, kernel_.power));
  };
  fit_from(nullptr);
  const int rounds = readings_.partial_taxa() > 0 && terms_.size() > 0 ? 4 : 0;
  for (int round = 0; round < rounds; ++round) {
    const Matrix smooth =
        kernel_.variance * shape.at(kernel_.lambda, kernel_.power);
    const ModeBasis basis =
        diagonal_basis(white_basis(error_covariance()), smooth);
    const Leaves leaves =
        leaves_of(readings_, values_, learned().errors, basis);
    ModeTree tree(plan_, leaves, terms_.design, basis.variances);
    if (!tree.prune(0, Vector::Ones(leaves.size()))) throw SingularCovariance();
    learn_mean_prior(tree, stage_.layout, basis, terms_, smooth);
    mean_ = times(basis.loadings, tree.beta());
    const UnrelatedFit first = kernel_;
    fit_from(&first);
    if (std::abs(std::log(kernel_.lambda / first.lambda)) < 0.05) break;
  }
  const double points = readings_.size() -
                        (1 - counted) * readings_.taxa() * stage_.layout.size();
  lesson_.baseline =
      kernel_.loglik - points * stage_.layout.scale.array().log().mean();
  lesson_.within2 = {kernel_.within2, 0};
}

}  // namespace evocurve
