#include "learn/wishart.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "linalg/climb.h"
#include "observe/constants.h"

namespace evocurve {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();
constexpr int kMostCycles = 20;

double noise_at(const Vector& point) { return std::exp(point[kLogNoise]); }

// Once the mean's prior is too wide, the bound is nearly linear in its size.
void trust(const Peak& /*from*/, Quadratic& step) {
  Vector longest = Vector::Constant(kHyperparameters, 2);
  longest[kLogMeanSize] = 6;
  step.lower = step.lower.cwiseMax(-longest);
  step.upper = step.upper.cwiseMin(longest);
}

}  // namespace

Wishart::Wishart(Centre& centre, CurveSample& sample, double lambda,
                 const Estimate& noise2)
    : centre_(centre),
      sample_(sample),
      size_(static_cast<int>(sample.span().size())),
      noise2_(noise2),
      tolerance_(
          tolerance_for((sample.count() + 1) * sample.span().layout().size())),
      median_(Vector::Zero(kHyperparameters)),
      precision_(median_.size()) {
  const Layout& layout = sample.span().layout();
  const double span = layout.knots.span();
  const double usual = std::pow(constants.prior_spread, -2);
  const double earlier = noise2.error > 0 ? 1 / noise2.error : 0;
  median_ << 1, constants.prior_length * span, 2,
      earlier > 0 ? noise2.value : 0.01, size_, 1, std::exp(0.5), 1;
  median_ = median_.array().log();
  precision_ << usual, usual, 0, earlier, usual, usual, 0, usual;
  // A median with no precision is only a start. The noise's floor
  // keeps the modes' variances within 1e10 of their errors'.
  lower_ = median_.array() - 25;
  upper_ = median_.array() + 9;
  lower_[kLogSmoothness] = std::log(0.5);
  upper_[kLogSmoothness] = std::log(constants.smoothest);
  lower_[kLogNoise] = std::log(1e-10 * static_cast<double>(layout.grid.size()));
  lower_[kPower] = 0;
  upper_[kPower] = 1;
  upper_[kLogNoise] = std::log(100);
  upper_[kLogMeanSize] = 25;
  const auto hold = [&](int k, double value) { lower_[k] = upper_[k] = value; };
  if (!centre.has_heights()) hold(kLogHeight, 0);
  if (!sample.has_mean_size()) hold(kLogMeanSize, 0);
  if (!centre.is_free()) hold(kLogSmoothness, 0);
  if (!std::isnan(lambda)) hold(kLogLength, std::log(lambda));
  if (!std::isnan(noise2.value) && noise2.error == 0)
    hold(kLogNoise, std::max(std::log(noise2.value), lower_[kLogNoise]));
}

// Two steps of EM, which end the matter for whole curves. On others it may
// crawl, so BFGS climbs the bound itself from there.
WishartFit Wishart::run(Vector point) {
  if (point.size() != median_.size()) {
    // A mean that starts too smooth would leave its shape in the covariance,
    // and a kernel that starts too heavy may be stretched over the curves' own.
    point = median_;
    point[kLogWeight] -= std::log(10);
    point[kLogMeanSize] += constants.prior_spread;
    if (const std::optional<double> noise2 = sample_.leftover_variance())
      point[kLogNoise] = std::log(*noise2);
  }
  point = point.cwiseMax(lower_).cwiseMin(upper_);
  covariance_ = centre_.at(point) + sample_.error(noise_at(point));
  const Surface filled{[&](const Vector& at) { return with_scatter(at); },
                       lower_, upper_};
  Peak peak;
  for (int round = 0; round < (sample_.is_whole() ? 1 : 2); ++round) {
    sample_.set_mean_size(std::exp(point[kLogMeanSize]));
    scatter_ = regular(sample_.expected(covariance_, noise_at(point)));
    set_variance_terms(point, regular(sample_.noise_slope(covariance_, scatter_,
                                                          noise_at(point))));
    // So far from the peak, only the scatter of all the units is sure to be
    // positive definite.
    scatter_.sum = (scatter_.sum + sample_.spent() * covariance_) /
                   (1 + sample_.spent() / sample_.count());
    if (sample_.is_whole() && 4 * sample_.count() < size_)
      scatter_root_ = graded_root(scatter_.sum);
    Height first = with_scatter(point);
    first.curvature = peak.height.curvature;
    peak = climb(filled, Peak{point, first},
                 {tolerance_, 100, nullptr, round > 0});
    if (!std::isfinite(peak.height.value)) throw SingularCovariance();
    point = peak.point;
    covariance_ = (scale_matrix(point, centre_.at(point)) + scatter_.sum) /
                  (df(point) + sample_.count());
  }
  if (!sample_.is_whole()) {
    Height first = bound(point);
    first.curvature = peak.height.curvature;
    peak = climb(
        {[&](const Vector& at) { return bound(at); }, lower_, upper_, trust},
        Peak{point, first}, {tolerance_, 100, nullptr, true});
    if (bounded_ != peak.point) peak.height.value = bound(peak.point).value;
    if (!std::isfinite(peak.height.value)) throw SingularCovariance();
    set_variance_terms(peak.point, noise_slope_);
  }
  errors_ = variances_at(filled, peak);
  return summary(peak_ = peak);
}

std::optional<WishartFit> Wishart::with_noise(double noise2) {
  const double move = std::log(noise2) - peak_.point[kLogNoise];
  if (errors_[kLogNoise] == 0 ||
      move * move < 2 * tolerance_ * errors_[kLogNoise])
    return {};
  Peak from = peak_;
  lower_[kLogMeanSize] = upper_[kLogMeanSize] = from.point[kLogMeanSize];
  from.point[kLogNoise] = lower_[kLogNoise] = upper_[kLogNoise] =
      std::max(std::log(noise2), lower_[kLogNoise]);
  from.height = marginal(from.point);
  from.height.curvature = peak_.height.curvature;
  if (!std::isfinite(from.height.value)) throw SingularCovariance();
  return summary(
      climb({[&](const Vector& at) { return marginal(at); }, lower_, upper_},
            from, {tolerance_, 100, nullptr, true}));
}

double Wishart::df(const Vector& point) const {
  return std::exp(point[kLogWeight]) + size_ + 1;
}

double Wishart::multiple(const Vector& point) const {  // w
  const double total = df(point) + sample_.count();
  return (total - size_) * df(point) / total;
}

Matrix Wishart::scale_matrix(const Vector& point, const Matrix& kernel) const {
  return multiple(point) * (kernel + sample_.error(noise_at(point)));
}

// The step of EM over all the units, whose scatter is positive definite. It has
// the same fixed point as that over the contrasts.
Matrix Wishart::next_covariance(const Vector& point, const Matrix& scale,
                                const Scatter& scatter,
                                const Matrix& from) const {
  return (scale + scatter.sum + sample_.spent() * from) /
         (df(point) + sample_.count() + sample_.spent());
}

// The logarithm of the ratio of multivariate gamma functions. Its terms
// telescope, so there are as many as the lesser of D and m.
double Wishart::log_gammas(double dof) const {
  const double terms = std::min<double>(size_, sample_.count());
  const double span = std::max<double>(size_, sample_.count());
  double total = 0;
  for (int j = 0; j < terms; ++j) {
    const double low = (dof - size_ + 1 + j) / 2;
    total += std::lgamma(low + span / 2) - std::lgamma(low);
  }
  return total;
}

// Normal, but for a noise that has no earlier estimate. Its standard
// deviation is exponential, which keeps it about one standard error above
// zero where the data would allow none.
Height Wishart::log_prior(const Vector& point) const {
  const Vector slope = precision_.cwiseProduct(median_ - point);
  Height result{slope.dot(point - median_) / 2, slope};
  if (noise2_.error > 0) return result;
  const double sd = std::sqrt(noise_at(point));
  result.value += std::log(sd) - sd;
  result.gradient[kLogNoise] += (1 - sd) / 2;
  return result;
}

// A scatter of few curves is R R', and enters through the small matrix
// I + R' Psi^-1 R. Then only Psi is factorised.
std::optional<Wishart::Determinants> Wishart::determinants(const Matrix& scale,
                                                           double dof) const {
  const double total = dof + sample_.count();
  const std::optional<Cholesky> before = Cholesky::of(scale);
  if (!before) return {};
  if (scatter_root_.size() == 0) {
    const std::optional<Cholesky> after = Cholesky::of(scale + scatter_.sum);
    if (!after) return {};
    return Determinants{
        before->log_det(), after->log_det() - before->log_det(),
        (dof / 2) * before->inverse() - (total / 2) * after->inverse()};
  }
  const Matrix upper = before->inverse_root();
  Matrix white = before->whitened(scatter_root_.transpose());
  Matrix products = outer_square(white);
  products.diagonal().array() += 1;
  const std::optional<Cholesky> small = Cholesky::of(std::move(products));
  if (!small) return {};
  white = triangle_times(upper, small->whitened(white.transpose()));
  Matrix adjoint = triangle_square(upper);
  adjoint *= -sample_.count() / 2;
  accumulate(total / 2, white, white.transpose(), adjoint, Fill::kLower);
  mirror(adjoint);
  return Determinants{before->log_det(), small->log_det(), std::move(adjoint)};
}

// The log posterior, were scatter_ that of whole curves.
Height Wishart::marginal(const Vector& point) {
  const Matrix kernel = centre_.at(point);
  const Matrix scale = scale_matrix(point, kernel);
  const double dof = df(point);
  const double total = dof + sample_.count();
  const std::optional<Determinants> found = determinants(scale, dof);
  if (!found) return {kImpossible};
  const auto& [before, gain, adjoint] = *found;
  Height result = log_prior(point);
  result.value +=
      log_gammas(dof) - (total * gain + sample_.count() * before) / 2;
  result.gradient += multiple(point) * centre_.gradient(point, adjoint);
  result.gradient[kLogNoise] +=
      multiple(point) * noise_at(point) * sample_.error_slope(adjoint);
  const double weight = std::exp(point[kLogWeight]);
  const double step = 1e-3 * (weight + 1);
  result.gradient[kLogWeight] +=
      weight *
      (inner(adjoint, scale) * (1 / (total - size_) + 1 / dof - 1 / total) -
       gain / 2 +
       (log_gammas(dof + step) - log_gammas(dof - step)) / (2 * step));
  return result;
}

// What the readings say of the noise with Omega held. For whole curves that
// has exactly the form -(df log noise2 + squares / noise2) / 2. Others get
// the same slope and curvature. The mean's size gets that form too.
void Wishart::set_variance_terms(const Vector& point, double slope) {
  constexpr double kStep = 0.01;
  mean_squares_ = scatter_.mean_squares * std::exp(point[kLogMeanSize]);
  const double noise2 = noise_at(point);
  const double gain = regular(
      sample_.noise_gain(covariance_, scatter_, noise2 * std::exp(kStep)));
  const double bend =
      std::max(2 * (slope * kStep - gain) / (std::expm1(-kStep) + kStep), 0.0);
  squares_ = bend * noise2;
  df_ = bend - 2 * slope;
}

Height Wishart::with_scatter(const Vector& point) {
  Height result = marginal(point);
  if (!std::isfinite(result.value)) return result;
  const auto add_scale = [&](int k, double squares, double df) {
    result.value -= (df * point[k] + squares / std::exp(point[k])) / 2;
    result.gradient[k] += (squares / std::exp(point[k]) - df) / 2;
  };
  add_scale(kLogNoise, squares_, df_);
  add_scale(kLogMeanSize, mean_squares_, scatter_.mean_df);
  return result;
}

Wishart::Sweep Wishart::sweep(const Vector& point, const Matrix& scale,
                              Matrix from) {
  std::optional<Scatter> scatter = sample_.expected(from, noise_at(point));
  if (!scatter) return {};
  const double total = df(point) + sample_.count() + sample_.spent();
  Matrix to = next_covariance(point, scale, *scatter, from);
  std::optional<Cholesky> factor = Cholesky::of(to);
  if (!factor) return {};
  const double value =
      scatter->entropy +
      (sample_.spent() * scatter->log_det - total * factor->log_det()) / 2;
  return {value, std::move(from), std::move(*scatter), std::move(to),
          std::move(*factor)};
}

// What its step from one covariance to the next adds to the bound. Later steps
// of EM add less.
double Wishart::gain_of(const Vector& point, const Sweep& sweep) const {
  const Matrix change = sweep.factor.whitened(
      sweep.factor.whitened(sweep.to - sweep.from).transpose());
  return (df(point) + sample_.count() + sample_.spent()) *
         change.squaredNorm() / 4;
}

// EM with squared extrapolation (Varadhan and Roland 2008). It ends once its
// gains are under `enough` plus a small part of the first.
Wishart::Sweep Wishart::best_sweep(const Vector& point, double enough) {
  const Matrix scale = scale_matrix(point, centre_.at(point));
  Sweep first =
      sweep(point, scale, next_covariance(point, scale, scatter_, covariance_));
  if (std::isfinite(first.value) && gain_of(point, first) < enough)
    return first;
  for (int cycle = 0; cycle < kMostCycles && std::isfinite(first.value);
       ++cycle) {
    Sweep second = sweep(point, scale, first.to);
    const double gain = second.value - first.value;
    if (!(gain > 0)) break;
    if (cycle == 0) enough += 0.03 * gain;
    if (gain < enough || gain_of(point, second) < enough) return second;
    const auto size = [&](const Matrix& change) {
      return second.factor.whitened(second.factor.whitened(change).transpose())
          .norm();
    };
    const Matrix step = first.to - first.from;
    const Matrix bend = second.to - second.from - step;
    const double reach = std::max(size(step) / size(bend), 1.0);
    Sweep leap = sweep(point, scale,
                       first.from + 2 * reach * step + reach * reach * bend);
    if (!(leap.value > second.value)) leap = sweep(point, scale, second.to);
    first = std::move(leap);
  }
  return first;
}

// EM need only be exact beside what the step to this point has promised.
Height Wishart::bound(const Vector& point) {
  sample_.set_mean_size(std::exp(point[kLogMeanSize]));
  const double promised =
      bounded_.size() > 0 ? std::abs(slope_.dot(point - bounded_)) : 0;
  bounded_ = point;
  Sweep best = best_sweep(point, tolerance_ + 0.1 * promised);
  if (!std::isfinite(best.value)) return {kImpossible};
  covariance_ = std::move(best.from);
  scatter_ = std::move(best.scatter);
  const std::optional<double> noisier =
      sample_.noise_slope(covariance_, scatter_, noise_at(point));
  Height result = marginal(point);
  if (!noisier || !std::isfinite(result.value)) return {kImpossible};
  result.value += scatter_.entropy;
  noise_slope_ = *noisier;
  result.gradient[kLogNoise] += noise_slope_;
  result.gradient[kLogMeanSize] +=
      (scatter_.mean_squares - scatter_.mean_df) / 2;
  slope_ = result.gradient;
  return result;
}

WishartFit Wishart::summary(const Peak& peak) {
  const Vector& point = peak.point;
  const double weight = std::exp(point[kLogWeight]);
  const double curves = weight + sample_.count();
  const Matrix kernel = centre_.at(point);
  const Matrix scale = scale_matrix(point, kernel);
  const Matrix mean = (scale + scatter_.sum) / curves;
  ModeBasis basis =
      diagonal_basis(white_basis(sample_.whole_error(noise_at(point))), mean);
  const Vector least = row_dots(
      times(basis.analysis, kernel, multiple(point) / curves), basis.analysis);
  basis.variances =
      (basis.variances.array() - sample_.share()).max(least.array()).max(1e-12);
  basis.loadings = sample_.span().values(basis.loadings);
  basis.analysis =
      sample_.span().sums_at_knots(basis.analysis.transpose()).transpose();
  const double reach = inner(regular(Cholesky::of(scale)).inverse(), mean);
  const double seen = std::max(scatter_.seen, 1e-3);
  return {point,
          peak.height.value,
          {std::exp(point[kLogLength]), errors_[kLogLength] / seen},
          {noise_at(point), errors_[kLogNoise] / seen},
          weight,
          seen,
          multiple(point) * kernel,
          std::move(basis),
          multiple(point) * (1 + reach) / (weight + size_)};
}

}  // namespace evocurve
