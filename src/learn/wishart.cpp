#include "learn/wishart.h"

#include <cmath>
#include <limits>
#include <utility>

#include "linalg/climb.h"
#include "observe/modes.h"

namespace evocurve {
namespace {

constexpr int kMostRounds = 12;
// A round is the last if the next would move variances by about this share.
constexpr double kSettled = 0.02;

// The scale is that of the prior's mode, which the data fix even where they
// leave the weight open.
enum Entry : int {
  kLogMode,
  kLogLength,
  kAmplitude,
  kLogWhite,
  kLogWeight,
  kEntries
};

class MarginalLikelihood {
 public:
  MarginalLikelihood(const Stage& stage, const Scatter& scatter,
                     const Matrix& known)
      : scatter_(scatter),
        known_(known),
        size_(stage.layout.size()),
        white_(stage.noise_shape /
               stage.mean_variance(stage.noise_shape.diagonal())),
        shape_(stage,
               smooth_log_amplitude(
                   stage.layout,
                   (1 - scatter.missing) * scatter.sum.diagonal().cwiseAbs(),
                   Vector::Constant(size_,
                                    scatter.count * (1 - scatter.missing)))) {}

  Vector point_of(const Centre& centre) const {
    Vector point(kEntries);
    point << std::log(centre.scale * centre.weight / df(centre.weight)),
        std::log(centre.lambda), centre.power, std::log(centre.white),
        std::log(centre.weight);
    return point;
  }

  Centre centre_at(const Vector& point) const {
    const double weight = std::exp(point[kLogWeight]);
    return {std::exp(point[kLogMode]) * df(weight) / weight,
            std::exp(point[kLogLength]), point[kAmplitude],
            std::exp(point[kLogWhite]), weight};
  }

  Height at(const Vector& point) {
    const Centre centre = centre_at(point);
    const double total = centre.weight * centre.scale;
    const Matrix kernel = total * shape_.at(centre.lambda, centre.power);
    const Matrix prior =
        kernel + (total * centre.white) * white_ + centre.weight * known_;
    const std::optional<Cholesky> before = Cholesky::of(prior);
    const std::optional<Cholesky> after = Cholesky::of(prior + scatter_.sum);
    if (!before || !after) return {-std::numeric_limits<double>::infinity()};
    const double dof = df(centre.weight);
    const double gain = after->log_det() - before->log_det();
    const Matrix pull = (dof / 2) * before->inverse() -
                        ((dof + scatter_.count) / 2) * after->inverse();
    const Vector by_position = row_dots(pull, kernel);
    Vector gradient(kEntries);
    gradient[kLogWhite] = total * centre.white * inner(pull, white_);
    gradient[kLogMode] = by_position.sum() + gradient[kLogWhite];
    gradient[kLogLength] =
        total * inner(pull, shape_.slope(centre.lambda, centre.power));
    gradient[kAmplitude] = 2 * by_position.dot(shape_.log_amplitude());
    const double step = 1e-4 * centre.weight;
    gradient[kLogWeight] =
        centre.weight *
        (gradient[kLogMode] / dof + inner(pull, known_) - gain / 2 +
         (log_gammas(dof + step) - log_gammas(dof - step)) / (2 * step));
    // As in unrelated.cpp, a prior keeps the white share off zero.
    gradient[kLogWhite] += 0.5 / (1 + centre.white);
    return {log_gammas(dof) - (dof * gain + scatter_.count * after->log_det() +
                               std::log1p(1 / centre.white)) /
                                  2,
            gradient};
  }

  Shrunk posterior(const Centre& centre) {
    const Matrix kernel = centre.scale * shape_.at(centre.lambda, centre.power);
    const Matrix prior =
        kernel + (centre.scale * centre.white) * white_ + known_;
    const Matrix covariance = (centre.weight * prior + scatter_.sum) /
                              (centre.weight + scatter_.count);
    const double spread =
        inner(regular(Cholesky::of(prior)).inverse(), covariance);
    return {scatter_,
            centre,
            (centre.power * shape_.log_amplitude()).array().exp(),
            kernel,
            covariance,
            (centre.weight + spread) / (centre.weight + size_)};
  }

 private:
  double df(double weight) const { return weight + size_ + 1; }

  // The logarithm of the ratio of multivariate gamma functions. Its terms
  // telescope, so there are as many as the lesser of D and m.
  double log_gammas(double dof) const {
    const double size = size_;
    const double terms = std::min(size, scatter_.count);
    const double span = std::max(size, scatter_.count);
    double total = 0;
    for (int j = 0; j < terms; ++j) {
      const double low = (dof - size + 1 + j) / 2;
      total += std::lgamma(low + span / 2) - std::lgamma(low);
    }
    return total;
  }

  const Scatter& scatter_;
  const Matrix& known_;
  int size_;
  Matrix white_;
  KernelShape shape_;
};

// The root mean square of the relative changes in its eigenvalues.
double relative_change(const Matrix& before, const Matrix& after) {
  const Cholesky factor = regular(Cholesky::of(before));
  return factor.whitened(factor.whitened(after - before).transpose()).norm() /
         std::sqrt(static_cast<double>(before.rows()));
}

}  // namespace

Shrunk learn_covariance(const Stage& stage, Matrix first, Centre start,
                        const Matrix& known,
                        const std::function<Scatter(const Matrix&)>& expect) {
  for (int round = 1;; ++round) {
    const Scatter scatter = expect(first);
    MarginalLikelihood likelihood(stage, scatter, known);
    Surface surface{[&](const Vector& point) { return likelihood.at(point); },
                    Vector(kEntries), Vector(kEntries)};
    surface.lower << -25, stage.shortest(), 0, -23, -2;
    surface.upper << 8, stage.longest(), 1, 10, 9;
    const Peak peak = climb(surface, likelihood.point_of(start), 1e-3);
    start = likelihood.centre_at(peak.point);
    Shrunk result = likelihood.posterior(start);
    if (round == kMostRounds || scatter.missing == 0 ||
        scatter.missing * relative_change(first, result.covariance) <
            kSettled) {
      const Vector errors = variances_at(surface, peak) / (1 - scatter.missing);
      result.lambda_error = errors[kLogLength];
      result.white_error = errors[kLogWhite];
      return result;
    }
    first = std::move(result.covariance);
  }
}

Vector less_error(const Vector& total, double known, double curves) {
  const double error2 = known * known / curves;
  return total.unaryExpr([&](double value) {
    const double excess = value - known;
    const double size = std::sqrt(excess * excess + 4 * error2);
    return excess > 0 ? (excess + size) / 2 : 2 * error2 / (size - excess);
  });
}

}  // namespace evocurve
