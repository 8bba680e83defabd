#include "learn/scatter.h"

#include <cmath>
#include <map>
#include <utility>

#include "learn/mean_prior.h"
#include "linalg/factor.h"
#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// The precision that stands for a flat prior, where the readings vary by 1.
constexpr double kFlat = 1e-5;

}  // namespace

CurveSample::CurveSample(const ReducedCurves& curves, double fitted)
    : curves_(curves),
      within_root_(curves.average.size(), 0),
      within_(outer_square(within_root_)),
      whole_sum_(within_),
      fitted_(fitted) {
  for (int taxon = 0; taxon < curves.readings.taxa(); ++taxon) {
    const Readings::Range range = curves.readings.curves_of(taxon);
    std::vector<Readings::Range> units;
    for (int curve = range.begin; curve < range.end; ++curve)
      units.push_back({curve, curve + 1});
    add_group(units, Matrix::Ones(range.size(), 1));
  }
  share_ /= units_;
  mirror(whole_sum_);
}

CurveSample::CurveSample(const ReducedCurves& curves, double fitted,
                         const Matrix& design, const Errors& individuals)
    : curves_(curves),
      within_root_(curves.span.coordinates(individuals.within_root)),
      within_(outer_square(within_root_)),
      of_taxa_(true),
      whole_sum_(Matrix::Zero(within_.rows(), within_.rows())),
      fitted_(within_root_.cols() > 0 ? 0 : fitted) {
  if (within_root_.cols() > 0) held_noise2_ = individuals.noise2;
  std::vector<Readings::Range> units(curves.readings.taxa());
  for (int taxon = 0; taxon < curves.readings.taxa(); ++taxon)
    units[taxon] = curves.readings.curves_of(taxon);
  add_group(units, design);
  share_ /= units_;
  mirror(whole_sum_);
  if (is_whole()) return;
  Matrix shape = span().covariance(mean_correlation(span().layout()));
  // Knots may be so close that R is singular to rounding.
  shape.diagonal().array() += 1e-10 * shape.diagonal().maxCoeff();
  mean_shape_ = regular(Cholesky::of(std::move(shape), 0));
}

void CurveSample::add_group(const std::vector<Readings::Range>& units,
                            const Matrix& design) {
  const Readings& readings = curves_.readings;
  const Index terms = design.cols();
  const Index size = within_.rows();
  Group group;
  Matrix whole(terms + size, design.rows());
  Index wholes = 0;
  std::vector<Index> rest;
  for (Index k = 0; k < design.rows(); ++k) {
    const Readings::Range range = units[k];
    bool is_whole = true;
    int copies = 0;
    int points = 0;
    for (int curve = range.begin; curve < range.end; ++curve) {
      copies += readings.copies(curve);
      is_whole = is_whole && readings.is_whole(curve);
      points += readings.points_of(curve).size();
    }
    if (points == 0) continue;
    ++units_;
    share_ += 1.0 / copies;
    if (!is_whole) {
      rest.push_back(k);
      group.readings += points;
      shows_noise_ = shows_noise_ || copies > 1 || size < readings.cells();
      continue;
    }
    const auto values =
        curves_.whole_values.middleCols(range.begin, range.size());
    whole.col(wholes++) << design.row(k).transpose(), values.rowwise().mean();
    // Where there are individuals, their own sample has counted this.
    if (within_root_.cols() > 0 || points == size) continue;
    squares_ += readings.squares_about(range.begin,
                                       span().values(values.col(0)).data());
    df_ += static_cast<double>(points - size);
  }
  whole.conservativeResize(Eigen::NoChange, wholes);
  Matrix axes(wholes, 0);  // that span the whole units' design
  if (wholes > 0 && terms > 0) {
    const Spectrum gram = diagonalise(outer_square(whole.topRows(terms)));
    const Index rank = (gram.values.array() > 1e-10 * gram.values[0]).count();
    axes =
        times(whole.topRows(terms).transpose(), gram.vectors.leftCols(rank)) *
        gram.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  }
  group.anchors = times(whole, axes);
  accumulate(-1, group.anchors, axes.transpose(), whole);
  accumulate(1, whole.bottomRows(size), whole.bottomRows(size).transpose(),
             whole_sum_, Fill::kLower);
  whole_count_ += static_cast<double>(wholes - axes.cols());
  const auto partial = static_cast<Index>(rest.size());
  count_ += static_cast<double>(wholes - axes.cols());
  if (partial == 0 || partial + axes.cols() <= terms) return;
  count_ += static_cast<double>(partial + axes.cols() - terms);
  partial_units_ += static_cast<double>(partial);
  group.readings += static_cast<double>(axes.cols() * size);
  add_partial(units, design, rest, group);
  groups_.push_back(std::move(group));
}

// These `rows` of the units, gathered by their terms and by how they were read.
void CurveSample::add_partial(const std::vector<Readings::Range>& units,
                              const Matrix& design,
                              const std::vector<Index>& rows, Group& group) {
  const Readings& readings = curves_.readings;
  const auto precedes = [&](Index a, Index b) {
    for (Index j = 0; j < design.cols(); ++j) {
      if (design(a, j) != design(b, j)) return design(a, j) < design(b, j);
    }
    return PartialCurve::precedes(readings, units[a], units[b]);
  };
  std::map<Index, std::vector<Readings::Range>, decltype(precedes)> kinds(
      precedes);
  for (const Index row : rows) kinds[row].push_back(units[row]);
  for (auto& [row, alike] : kinds) {
    group.units.emplace_back(curves_, std::move(alike),
                             within_root_.cols() > 0);
    group.terms.emplace_back(design.row(row));
    has_known_errors_ =
        has_known_errors_ || group.units.back().has_known_errors();
  }
}

void CurveSample::set_noise(double noise2) {
  if (noise2 == noise2_) return;
  const Matrix error = whole_error(noise2);
  const Vector average = span().values(curves_.average);
  for (Group& group : groups_) {
    for (PartialCurve& unit : group.units)
      unit.set_noise(noise2, average, error, within_root_);
  }
  noise2_ = noise2;
}

// All is in the coordinates in which Omega is the identity, since the digits of
// G would not survive being multiplied by Omega twice.
std::optional<double> CurveSample::add_group_terms(const Group& group,
                                                   const Cholesky& factor,
                                                   const Matrix& upper,
                                                   const Matrix& prior,
                                                   Scatter& sums) const {
  const Index size = upper.rows();
  const Index terms = group.anchors.rows() - size;
  std::vector<std::pair<Vector, WhiteEvidence>> rows;  // with their terms
  double log_det = 0;
  double squares = 0;
  Index count = group.anchors.cols();
  for (Index k = 0; k < group.anchors.cols(); ++k) {
    const auto anchor = group.anchors.col(k);
    rows.emplace_back(
        anchor.head(terms),
        WhiteEvidence{
            true, Matrix(size, 0),
            factor.whitened(anchor.tail(size).transpose()).transpose()});
  }
  for (std::size_t k = 0; k < group.units.size(); ++k) {
    std::optional<WhiteEvidence> own = group.units[k].whitened(factor, upper);
    if (!own) return {};
    log_det += own->log_det;
    squares += own->squares;
    count += own->values.cols();
    rows.emplace_back(group.terms[k], std::move(*own));
  }

  Matrix gram = kronecker(Matrix::Identity(terms, terms), prior);
  const double ridge = 1e-12 * static_cast<double>(count);
  gram.diagonal().array() += ridge;
  Matrix mean = Matrix::Zero(size, terms);
  // Rows in a run that have the same terms share their work of order D^2.
  const auto ends_run = [&](std::size_t k) {
    return k + 1 == rows.size() || rows[k + 1].first != rows[k].first;
  };
  Matrix own = Matrix::Zero(size, size);
  const Vector zero = Vector::Zero(size);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    auto& [x, evidence] = rows[row];
    double unused = 0;
    mean +=
        Vector(evidence.scores(zero, unused).rowwise().sum()) * x.transpose();
    evidence.add_precision(own);
    if (!ends_run(row)) continue;
    mirror(own);
    gram += kronecker(x * x.transpose(), own);
    own.setZero();
  }
  const std::optional<Cholesky> system = Cholesky::of(std::move(gram));
  if (!system) return {};
  const Matrix mean_variance = system->inverse();
  Eigen::Map<Vector> stacked(mean.data(), mean.size());
  stacked = times(mean_variance, stacked);
  sums.mean_squares = inner(mean, times(prior, mean));
  sums.mean_df = static_cast<double>(mean.size());
  for (Index j = 0; j < terms; ++j) {
    sums.mean_df -=
        inner(prior, mean_variance.block(j * size, j * size, size, size));
  }
  log_det += system->log_det() +
             static_cast<double>(mean.size()) * std::log(mean_size_);

  double missing = 0;  // rows of the run so far
  double seen = 0;
  Matrix scores(size, count);
  Index column = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto& [x, evidence] = rows[row];
    scores.middleCols(column, evidence.values.cols()) =
        evidence.scores(times(mean, x), squares);
    column += evidence.values.cols();
    if (sums.sum.size() == 0) continue;
    if (row == 0 || ends_run(row - 1)) {
      own.setZero();
      for (Index j = 0; j < terms; ++j)
        add_terms(x[j] * x, mean_variance.middleCols(j * size, size), own);
    }
    seen += evidence.add_gradient(own, sums.sum);
    missing += evidence.omitted();
    if (ends_run(row)) sums.sum += std::exchange(missing, 0) * own;
  }
  accumulate(1, scores, scores.transpose(), sums.sum, Fill::kLower);
  sums.seen += seen;
  // The readings' covariance is in proportion to the noise, Omega and the
  // mean's prior together. So the derivative in the first is what the others
  // leave.
  sums.noise_score += squares - group.readings + seen - scores.squaredNorm() +
                      sums.mean_df - ridge * mean_variance.trace();
  return -(log_det + squares + sums.mean_squares) / 2;
}

std::optional<double> CurveSample::pass(const Cholesky& factor, double noise2,
                                        Scatter& sums) {
  set_noise(held_noise2_.value_or(shows_noise_ ? noise2 : 1));
  const Matrix upper = factor.root().transpose();
  const Matrix prior =
      of_taxa_ ? Matrix(outer_square(mean_shape_.whitened(upper)) / mean_size_)
               : kFlat * outer_square(upper);
  double total = leftover(noise2);
  for (const Group& group : groups_) {
    const std::optional<double> own =
        add_group_terms(group, factor, upper, prior, sums);
    if (!own) return {};
    total += *own;
  }
  return total;
}

std::optional<double> CurveSample::noise_gain(const Matrix& covariance,
                                              const Scatter& scatter,
                                              double noise2) {
  if (!shows_noise_ || held_noise2_) return leftover(noise2) - scatter.leftover;
  Scatter none{};
  const std::optional<Cholesky> factor = Cholesky::of(covariance);
  if (!factor) return {};
  const std::optional<double> height = pass(*factor, noise2, none);
  return height ? std::optional(*height - scatter.loglik) : std::nullopt;
}

std::optional<double> CurveSample::noise_slope(const Matrix& covariance,
                                               const Scatter& scatter,
                                               double noise2) {
  const double whole = (squares_ / noise2 - (df_ - fitted_)) / 2;
  if (!shows_noise_ || held_noise2_) return whole;
  if (!has_known_errors_) return whole + scatter.noise_score / 2;
  constexpr double kStep = 1e-5;
  const std::optional<double> gain =
      noise_gain(covariance, scatter, noise2 * std::exp(kStep));
  return gain ? std::optional(*gain / kStep) : std::nullopt;
}

std::optional<Scatter> CurveSample::expected(const Matrix& covariance,
                                             double noise2) {
  if (is_whole())
    return Scatter{whole_sum_, 0, leftover(noise2), leftover(noise2), 1};
  const std::optional<Cholesky> factor = Cholesky::of(covariance);
  if (!factor) return {};
  const Matrix root = factor->root();
  const auto size = static_cast<double>(root.rows());
  Scatter result{
      (count_ - whole_count_) * Matrix::Identity(root.rows(), root.rows()), 0,
      leftover(noise2), 0, whole_count_ * size};
  const std::optional<double> height = pass(*factor, noise2, result);
  if (!height) return {};
  Matrix sum = std::exchange(result.sum, whole_sum_);
  mirror(sum);
  result.loglik = *height;
  result.log_det = factor->log_det();
  result.entropy =
      *height + (partial_units_ * factor->log_det() + sum.trace()) / 2;
  result.seen /= count_ * size;
  accumulate(1, times(root, sum), root.transpose(), result.sum, Fill::kLower);
  mirror(result.sum);
  return result;
}

}  // namespace evocurve
