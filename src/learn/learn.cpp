#include "learn/learn.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learn/mean_prior.h"
#include "learn/scatter.h"
#include "learn/table_likelihood.h"
#include "learn/unrelated.h"
#include "learn/whitening.h"
#include "linalg/factor.h"
#include "observe/reduction.h"

namespace evocurve {
namespace {

Table in_user_units(Table table, const Learned& learned) {
  const double unit = learned.unit;
  table.values *= unit;
  table.errors *= unit * unit;
  table.weights *= learned.traits;
  return table;
}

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

// The stages of learning, in order, and what each leaves for the next.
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

void Learner::learn_individuals(KernelShape& shape) {
  if (kernel_.within2 == 0 || readings_.curves() == readings_.taxa()) return;
  Errors& errors = learned().errors;
  const ModeBasis noise = white_basis(errors.noise2 * stage_.noise_shape);
  const auto set_within = [&](const Matrix& total, double curves) {
    const ModeBasis basis = diagonal_basis(noise, total);
    errors.within_root =
        basis.loadings *
        less_error(basis.variances, 1, curves).cwiseSqrt().asDiagonal();
  };
  const Shrunk shrunk = learn_covariance(
      stage_,
      kernel_.within2 * shape.at(kernel_.lambda, kernel_.power) +
          errors.noise2 * stage_.noise_shape,
      centre_near(kernel_.within2, errors.noise2),
      Matrix::Zero(stage_.layout.size(), stage_.layout.size()),
      [&](const Matrix& total) {
        if (readings_.partial_taxa() > 0) set_within(total, 1e8);
        return departure_scatter(readings_, values_, errors,
                                 stage_.noise_shape);
      });
  const Scatter& scatter = shrunk.scatter;
  set_within(shrunk.covariance, shrunk.centre.weight + scatter.count);
  const double own =
      stage_.mean_variance(errors.within_root.rowwise().squaredNorm());
  const double measured = variance_of(scatter.sum / scatter.count -
                                      errors.noise2 * stage_.noise_shape);
  const double traits = effective_traits(
      scatter.sum, scatter.count, shrunk.covariance, shrunk.centre.weight);
  lesson_.within2 = {std::max(measured, 0.01 * own), 0};
  lesson_.within2.error =
      2 * std::pow(variance_of(shrunk.covariance) / lesson_.within2.value, 2) /
      (traits * scatter.count * (1 - scatter.missing));
  if (!std::isnan(syllabus_.within2)) lesson_.within2 = {kernel_.within2, 0};
  errors.within_root *= std::sqrt(lesson_.within2.value / own);
}

// The tree's side under the kernel, which sets the contrasts.
void Learner::fit_reference(KernelShape& shape) {
  const Layout& layout = stage_.layout;
  bool measured = layout.reduced() || !std::isnan(syllabus_.noise2) ||
                  readings_.mean_known() > 0;
  for (int taxon = 0; taxon < readings_.taxa(); ++taxon)
    measured = measured || readings_.taxon_copies(taxon) > 1;
  Errors& errors = learned().errors;
  const Matrix kernel =
      kernel_.variance * shape.at(kernel_.lambda, kernel_.power);
  if (!measured) {
    // The kernel can pass noise off as the finest detail that it has.
    const std::optional<Cholesky> factor = Cholesky::of(kernel);
    errors.noise2 = variance_bounds().least_noise2;
    unmeasured_ = std::max(
        kernel_.noise2, factor ? 1 / factor->inverse().diagonal().mean() : 0);
  }
  const Matrix covariance = kernel + unmeasured_ * stage_.noise_shape;
  const double spread = variance_of(covariance);
  const Matrix error = errors.covariance(stage_.noise_shape);
  const ModeBasis basis =
      diagonal_basis(white_basis(error), covariance / spread);
  const Leaves leaves = centred_leaves(errors, basis);
  Table table = tabulate(readings_, layout, leaves,
                         {basis.loadings, basis.variances, spread});
  table.weights *= effective_traits(covariance);
  TableLikelihood likelihood(structure_, syllabus_.node, terms_.design, table);
  tree_ = fit_tree(likelihood, syllabus_.height, 1, Criterion::kReml);
  plan_.set_branches(tree_.parameters);
  nuggets_ =
      tree_.parameters.specific2 + variance_of(error) / leaves.copies.array();
}

void Learner::learn_taxa(KernelShape& shape) {
  Errors& errors = learned().errors;
  Matrix error = error_covariance();
  ModeBasis white = white_basis(error);
  const ContrastScatter contrasts(plan_, terms_.design, tree_.parameters.sigma2,
                                  nuggets_, white,
                                  centred_leaves(errors, white));
  const double share = contrasts.error_share();
  const Matrix kernel = shape.at(kernel_.lambda, kernel_.power);
  const double noise2 = share * (errors.noise2 + unmeasured_);
  const Matrix within =
      times(errors.within_root, errors.within_root.transpose(), share);
  const Matrix known = within + noise2 * stage_.noise_shape;
  const double scale =
      std::max(1 - variance_of(known), 0.05) / variance_of(kernel);
  const Shrunk shrunk = learn_covariance(
      stage_, scale * kernel + known, centre_near(scale, noise2), within,
      [&](const Matrix& total) { return contrasts.expected(total); });
  const Centre& centre = shrunk.centre;
  const double rough = shrunk.unseen * centre.scale * centre.white;
  if (unmeasured_ > 0) {
    // Contrasts magnify noise, so what is whiter in them than in the curves is
    // noise too. There is no more of it than close relatives differ by.
    double& specific2 = tree_.parameters.specific2;
    const double shown =
        std::max(kernel_.noise2, (rough - unmeasured_) / share);
    errors.noise2 +=
        std::min({shown, rough / share, specific2 + 2 * tree_.specific_error});
    kernel_.noise_error = std::max(kernel_.noise_error, shrunk.white_error);
    specific2 = std::max(specific2 - errors.noise2, 1e-4 * specific2);
    error = error_covariance();
    white = white_basis(error);
  }

  // Sigma is the contrasts' covariance less their errors'.
  ModeBasis& basis = learned().basis = diagonal_basis(white, shrunk.covariance);
  basis.variances =
      less_error(basis.variances, share, centre.weight + shrunk.scatter.count);
  const double variance = stage_.mean_variance(
      times(Matrix(basis.loadings.cwiseAbs2()), basis.variances));
  basis.variances /= variance;
  const double unseen =
      std::min(shrunk.unseen / variance, 1 / variance_of(shrunk.kernel));
  const double inherited =
      rough - share * errors.noise2 * variance_of(stage_.noise_shape);
  learned().extension = {
      centre.lambda,         shrunk.amplitude,
      stage_.channels,       centre.white,
      unseen * centre.scale, std::clamp(inherited / variance, 0.0, 1.0)};
  learned().weight = centre.weight;
  lesson_.lambda = {centre.lambda, shrunk.lambda_error};
  set_columns(shrunk, share, error);
  finish(shrunk.kernel / variance_of(shrunk.kernel),
         leaves_of(readings_, values_, errors, basis));
}

void Learner::set_columns(const Shrunk& shrunk, double error_share,
                          const Matrix& error) {
  const Scatter& scatter = shrunk.scatter;
  const ModeBasis& basis = learned().basis;
  const Vector width =
      stage_.layout.for_each_channel(stage_.layout.knots.widths());
  const Matrix filter = trusted_whitening(shrunk, error_share * error, width);
  const auto filtered = [&](const Matrix& covariance) {
    return filter.size() == 0
               ? covariance
               : times(times(filter, covariance), filter.transpose());
  };
  const Matrix loadings =
      filter.size() == 0 ? basis.loadings : times(filter, basis.loadings);
  const Vector signal = times(Matrix(loadings.cwiseAbs2()), basis.variances);
  const Vector errors = error_share * row_dots(loadings, loadings);
  const Matrix sum = filtered(scatter.sum);
  // The columns are scaled by what the contrasts show in them, so that sigma
  // means the same under any filter.
  const double seen =
      stage_.mean_variance(sum.diagonal() / scatter.count - errors);
  const double plain =
      variance_of(scatter.sum / scatter.count - error_share * error);
  const double gain =
      seen > 0 && plain > 0
          ? std::clamp(seen / plain / stage_.mean_variance(signal), 0.1, 10.0)
          : 1;
  const double spread =
      std::max(1 - learned().errors.noise2 - lesson_.within2.value -
                   readings_.mean_known(),
               0.05);
  learned().columns = {loadings, gain * basis.variances, spread};
  const Vector weight = (width.array() * signal.array() /
                         (signal + errors / std::max(plain, 0.01)).array())
                            .sqrt();
  const auto weighed = [&](const Matrix& covariance) {
    return Matrix(weight.asDiagonal() * covariance * weight.asDiagonal());
  };
  learned().traits = effective_traits(weighed(sum), scatter.count,
                                      weighed(filtered(shrunk.covariance)),
                                      attested_weight(shrunk));
}

void Learner::finish(const Matrix& smooth, Leaves leaves) {
  Learned& result = learned();
  const ModeBasis& basis = result.basis;
  const Parameters& reference = tree_.parameters;
  {
    ModeTree tree(plan_, leaves, terms_.design, basis.variances);
    if (!tree.prune(reference.sigma2,
                    Vector::Constant(leaves.size(), reference.specific2)))
      throw SingularCovariance();
    result.mean_variances =
        learn_mean_prior(tree, stage_.layout, basis, terms_, smooth);
    result.mean = times(tree.beta(), terms_.map.transpose());
  }
  const Matrix means = times(result.mean, syllabus_.design.transpose());
  result.average = means.rowwise().mean();
  leaves.subtract(means);
  lesson_.table = in_user_units(
      tabulate(readings_, stage_.layout, leaves, result.columns), result);
  TableLikelihood likelihood(structure_, syllabus_.node, terms_.design,
                             lesson_.table);
  lesson_.baseline -=
      fit_tree(likelihood, 0, unit2_, syllabus_.criterion).loglik;
  lesson_.noise2 = {unit2_ * result.errors.noise2, kernel_.noise_error};
  lesson_.within2.value *= unit2_;
  lesson_.heritable = unit2_ * tree_.heritable;
  lesson_.specific2 = unit2_ * reference.specific2;
  lesson_.mu = reference.mu;
}

}  // namespace

Lesson learn(const Structure& structure, const Measurements& measurements,
             const Syllabus& syllabus) {
  return Learner(structure, measurements, syllabus).run();
}

Readings readings_under(const Layout& layout, const Measurements& measurements,
                        const Amendments& amendments) {
  Readings readings(measurements, layout.grid);
  readings.amend(amendments);
  readings.set_layout(layout);
  return readings;
}

void retabulate(const Measurements& measurements, const Matrix& design,
                Lesson& lesson) {
  const Learned& learned = lesson.learned;
  const Layout& layout = learned.layout;
  if (lesson.discounts.freedom.size() > 0) {
    lesson.discounts = screen(Readings(measurements, layout.grid),
                              Terms(design).unexplained());
  }
  Readings readings =
      readings_under(layout, measurements, lesson.discounts.amendments);
  readings.fill_small_gaps(layout);
  Leaves leaves =
      leaves_of(readings, readings.whole_values(layout.noise_shape()),
                learned.errors, learned.basis);
  leaves.subtract(times(learned.mean, design.transpose()));
  lesson.table = in_user_units(
      tabulate(readings, layout, leaves, learned.columns), learned);
}

}  // namespace evocurve
