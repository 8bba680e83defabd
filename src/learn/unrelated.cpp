#include "learn/unrelated.h"

#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "linalg/climb.h"
#include "linalg/factor.h"
#include "linalg/interrupt.h"
#include "observe/modes.h"

namespace evocurve {
namespace {

constexpr int kEnoughPoints = 4000;
constexpr int kEnoughTaxa = 12;
constexpr double kImpossible = -std::numeric_limits<double>::infinity();

// Independent curves with one covariance: rows whose scatter is theirs.
struct Batch {
  Matrix rows;
  double count = 0;

  static Batch of(const Matrix& columns, double count) {
    if (columns.cols() <= columns.rows()) return {columns.transpose(), count};
    return {graded_root(times(columns, columns.transpose())).transpose(),
            count};
  }
  double loglik(Matrix covariance) const {
    const std::optional<Cholesky> factor = Cholesky::of(std::move(covariance));
    if (!factor) return kImpossible;
    return -(count * factor->log_det() + factor->whitened(rows).squaredNorm()) /
           2;
  }
};

// Integrates out a term of independent normals with this variance, whose
// determinant counts by `counted`. Only the constant is kept if it is the
// `last`.
bool integrate(double variance, double counted, bool last, Evidence& evidence) {
  Matrix system = variance * evidence.precision;
  system.diagonal().array() += 1;
  const std::optional<Cholesky> factor = Cholesky::of(std::move(system));
  if (!factor) return false;
  evidence.constant +=
      (variance * factor->whitened(evidence.shift.transpose()).squaredNorm() -
       counted * factor->log_det()) /
      2;
  if (last) return true;
  const Matrix inverse = factor->inverse();
  evidence.precision = times(inverse, evidence.precision);
  evidence.shift = times(inverse, evidence.shift);
  return true;
}

class UnrelatedLikelihood {
 public:
  UnrelatedLikelihood(const Stage& stage, KernelShape& shape,
                      const Centred& curves)
      : stage_(stage), shape_(shape), curves_(curves) {
    gather_whole();
  }

  int whole_points() const { return whole_points_; }

  // Of the whole taxa and these others.
  double at(const UnrelatedFit& values, const std::vector<int>& partial) {
    const Matrix shape = shape_.at(values.lambda, values.power);
    const Matrix error =
        values.within2 * shape + values.noise2 * stage_.noise_shape;
    double total =
        constant_ -
        (df_ * std::log(values.noise2) + squares_ / values.noise2) / 2;
    if (departures_.count > 0) total += departures_.loglik(error);
    for (const auto& [copies, batch] : means_)
      total += batch.loglik(values.variance * shape + error / copies);
    if (partial.empty()) return total;
    Matrix root;
    for (const int taxon : partial) {
      total += absorbed_errors(taxon, values);
      // Up to here a matrix over the points costs less than one over the knots.
      if (Index{2} * curves_.readings.points_of_taxon(taxon).size() <=
          3 * shape.rows()) {
        total += of_few_points(taxon, values, shape);
        continue;
      }
      if (root.size() == 0) root = graded_root(shape);
      total += of_partial(taxon, values, root);
    }
    return total;
  }

 private:
  void gather_whole() {
    const Readings& readings = curves_.readings;
    const Index size = stage_.layout.size();
    const double log_det = regular(Cholesky::of(stage_.noise_shape)).log_det();
    std::map<int, std::vector<double>> means;
    std::vector<double> departures;
    const auto append = [](const Vector& values, std::vector<double>& to) {
      to.insert(to.end(), values.data(), values.data() + values.size());
    };
    for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
      if (!readings.is_whole_taxon(taxon)) continue;
      const Readings::Range range = readings.curves_of(taxon);
      const auto values =
          curves_.whole_values.middleCols(range.begin, range.size());
      const Vector mean = values.rowwise().mean();
      const int copies = readings.taxon_copies(taxon);
      append(mean - curves_.means.col(taxon), means[copies]);
      departures_.count += range.size() - 1;
      constant_ -= static_cast<double>(size) * std::log(copies) / 2;
      for (int k = 0; k < range.size(); ++k) {
        const int points = readings.points_of(range.begin + k).size();
        if (range.size() > 1) append(values.col(k) - mean, departures);
        whole_points_ += points;
        constant_ += (log_det - points * kLogTwoPi) / 2;
        df_ += static_cast<double>(points - size);
        if (points > size) {
          squares_ +=
              readings.squares_about(range.begin + k, values.col(k).data());
        }
      }
    }
    const auto columns = [&](const std::vector<double>& values) {
      return Eigen::Map<const Matrix>(values.data(), size,
                                      static_cast<Index>(values.size()) / size);
    };
    departures_ = Batch::of(columns(departures), departures_.count);
    for (const auto& [copies, values] : means) {
      means_[copies] = Batch::of(
          columns(values),
          curves_.counted * static_cast<double>(columns(values).cols()));
    }
  }

  // The mean takes up a share of the errors along the knots too. If they
  // counted in full, the likelihood would grow without bound as the noise
  // vanished.
  double absorbed_errors(int taxon, const UnrelatedFit& values) const {
    if (values.within2 > 0) return 0;
    const Readings& readings = curves_.readings;
    const int size =
        std::min(readings.points_of_taxon(taxon).size(), stage_.layout.size());
    return (1 - curves_.counted) * size *
           std::log(values.noise2 + readings.mean_known()) / 2;
  }

  // What of_partial() gives, from the covariance between a taxon's points.
  double of_few_points(int taxon, const UnrelatedFit& values,
                       const Matrix& shape) const {
    const Readings& readings = curves_.readings;
    const Readings::Range points = readings.points_of_taxon(taxon);
    const int count = points.size();
    count_work(10.0 * count * static_cast<double>(shape.rows()));
    Matrix between = Matrix::Zero(count, count);
    Matrix residuals(1, count);
    Vector noise(count);
    Vector column(shape.rows());
    for (int i = 0; i < count; ++i) {
      const int point = points.begin + i;
      const Stencil& stencil = readings.stencil(point);
      column.setZero();
      for (int k = 0; k < 4; ++k)
        column += stencil.weight[k] * shape.col(stencil.knot[k]);
      for (int j = i; j < count; ++j)
        between(j, i) = readings.stencil(points.begin + j).of(column.data());
      residuals(0, i) =
          readings.y(point) - stencil.of(curves_.means.col(taxon).data());
      noise[i] = values.noise2 + readings.known(point);
    }
    Matrix total = values.variance * between;
    total.diagonal() += noise;
    double errors_log_det = values.within2 > 0 ? 0 : noise.array().log().sum();
    const Readings::Range curves = readings.curves_of(taxon);
    for (int curve = curves.begin; values.within2 > 0 && curve < curves.end;
         ++curve) {
      const int first = readings.points_of(curve).begin - points.begin;
      const int size = readings.points_of(curve).size();
      Matrix own = values.within2 * between.block(first, first, size, size);
      total.block(first, first, size, size) += own;
      own.diagonal() += noise.segment(first, size);
      const std::optional<Cholesky> factor = Cholesky::of(std::move(own));
      if (!factor) return kImpossible;
      errors_log_det += factor->log_det();
    }
    const std::optional<Cholesky> factor = Cholesky::of(std::move(total));
    if (!factor) return kImpossible;
    return -(count * kLogTwoPi + curves_.counted * factor->log_det() +
             (1 - curves_.counted) * errors_log_det +
             factor->whitened(std::move(residuals)).squaredNorm()) /
           2;
  }

  double of_partial(int taxon, const UnrelatedFit& values,
                    const Matrix& root) const {
    const Readings::Range range = curves_.readings.curves_of(taxon);
    Evidence total{Matrix::Zero(root.cols(), root.cols()),
                   Vector::Zero(root.cols())};
    for (int curve = range.begin; curve < range.end; ++curve) {
      Evidence own =
          in_terms_of(curves_.readings.evidence(curve, values.noise2,
                                                curves_.means.col(taxon)),
                      root);
      if (values.within2 > 0 && !integrate(values.within2, 1, false, own))
        return kImpossible;
      total.precision += own.precision;
      total.shift += own.shift;
      total.constant += own.constant;
    }
    if (!integrate(values.variance, curves_.counted, true, total))
      return kImpossible;
    return total.constant;
  }

  const Stage& stage_;
  KernelShape& shape_;
  const Centred& curves_;
  std::map<int, Batch> means_;  // of the whole taxa with so many copies
  Batch departures_;
  // What the whole curves' least-squares values leave.
  double squares_ = 0;
  double df_ = 0;
  double constant_ = 0;
  int whole_points_ = 0;
};

enum Place : int {
  kLogVariance,
  kLogScale,
  kPower,
  kLogNoise,
  kLogWithin,
  kPlaces
};

Vector point_of(const UnrelatedFit& values) {
  Vector point(kPlaces);
  point << std::log(values.variance), std::log(values.lambda), values.power,
      std::log(values.noise2), std::log(values.within2 + 1e-300);
  return point;
}

UnrelatedFit values_at(const Vector& point, const VarianceBounds& bounds) {
  return {std::exp(point[kLogVariance]), std::exp(point[kLogScale]),
          point[kPower], std::exp(point[kLogNoise]),
          bounds.most_within2 > 0 ? std::exp(point[kLogWithin]) : 0};
}

// The best of a few short and long, clean and noisy starts. Far below the
// `known` errors' variance, the likelihood is too flat in the noise to climb.
Vector best_start(const Surface& surface, const Stage& stage, double known) {
  Peak best{Vector(), {kImpossible}};
  for (const double noise2 : {0.1, 0.003, 1e-4}) {
    for (const double length : {0.02, 0.08, 0.3}) {
      const Vector point =
          point_of({0.8, length * stage.layout.knots.span(), 0.5,
                    noise2 + std::min(known, 1.0) / 4, 0.2})
              .cwiseMax(surface.lower)
              .cwiseMin(surface.upper);
      const Height height = surface.at(point);
      if (best.point.size() == 0 || height.value > best.height.value)
        best = {point, height};
    }
  }
  return best.point;
}

}  // namespace

UnrelatedFit fit_unrelated(const Stage& stage, KernelShape& shape,
                           const Centred& curves, const std::vector<int>& order,
                           const VarianceBounds& bounds,
                           const UnrelatedFit* start) {
  const Readings& readings = curves.readings;
  UnrelatedLikelihood likelihood(stage, shape, curves);
  std::vector<int> partial;
  std::vector<int> sampled;
  int points = likelihood.whole_points();
  int taxa = readings.taxa() - readings.partial_taxa();
  for (const int taxon : order) {
    if (readings.is_whole_taxon(taxon)) continue;
    partial.push_back(taxon);
    if (points >= kEnoughPoints && taxa >= kEnoughTaxa) continue;
    sampled.push_back(taxon);
    points += readings.points_of_taxon(taxon).size();
    ++taxa;
  }
  // A few points often fit best with no noise at all, which would give them
  // bands of no width. A prior in proportion to its standard deviation keeps
  // the noise about one standard error above zero.
  const auto log_prior = [](const Vector& point) {
    return point[kLogNoise] / 2;
  };
  const Surface surface{
      [&](const Vector& point) {
        return Height{likelihood.at(values_at(point, bounds), sampled) +
                      log_prior(point)};
      },
      point_of({1e-6, std::exp(stage.shortest()), 0, bounds.least_noise2,
                bounds.least_within2}),
      point_of({1e3, std::exp(stage.longest()), 1, bounds.most_noise2,
                bounds.most_within2})};
  const Peak peak = climb(
      surface,
      start != nullptr ? point_of(*start)
                       : best_start(surface, stage, readings.mean_known()),
      1e-3);
  if (!std::isfinite(peak.height.value)) throw SingularCovariance();
  UnrelatedFit result = values_at(peak.point, bounds);
  result.loglik = sampled == partial ? peak.height.value - log_prior(peak.point)
                                     : likelihood.at(result, partial);
  result.noise_error = variances_at(surface, peak)[kLogNoise];
  return result;
}

}  // namespace evocurve
