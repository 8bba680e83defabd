#include "observe/readings.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "linalg/interrupt.h"

namespace evocurve {
namespace {

double rounding_of(const Vector& x) { return 1e-9 * (x[x.size() - 1] - x[0]); }

void add_square(const Stencil& stencil, double weight, Matrix& precision) {
  for (int k = 0; k < 4; ++k) {
    if (stencil.weight[k] == 0) continue;
    stencil.spread(weight * stencil.weight[k],
                   precision.col(stencil.knot[k]).data());
  }
}

}  // namespace

Matrix Layout::noise_shape() const {
  Matrix result = Matrix::Identity(size(), size());
  if (!reduced()) return result;
  const int count = knots.size();
  Matrix precision = Matrix::Zero(count, count);
  for (Index i = 0; i < grid.size(); ++i)
    add_square(knots.at(grid[i]), 1, precision);
  // The knots lie on the grid, so B has the rows of the identity among its own.
  const Matrix shape = Cholesky::of(precision).value().inverse();
  for (int first = 0; first < size(); first += count)
    result.block(first, first, count, count) = shape;
  return result;
}

Vector distinct_positions(const Vector& x) {
  Vector result = x;
  const double rounding = rounding_of(x);
  const double* end =
      std::unique(result.data(), result.data() + x.size(),
                  [&](double a, double b) { return b - a <= rounding; });
  return result.head(end - result.data());
}

Readings::Readings(const Measurements& measurements, const Vector& grid)
    : x_(distinct_positions(measurements.x)),
      channels_(measurements.channels),
      individuals_(measurements.individual.size() > 0),
      first_curve_(measurements.taxa + 1, 0),
      given_(Vector::Zero(channels_)),
      centre_(Vector::Zero(channels_)),
      scale_(Vector::Ones(channels_)) {
  std::vector<int> owner(individuals_ ? measurements.individual.maxCoeff()
                                      : measurements.taxa);
  std::iota(owner.begin(), owner.end(), 0);
  for (Index i = 0; i < measurements.individual.size(); ++i)
    owner[measurements.individual[i] - 1] = measurements.points.taxon[i] - 1;
  for (const int taxon : owner) ++first_curve_[taxon + 1];
  std::partial_sum(first_curve_.begin(), first_curve_.end(),
                   first_curve_.begin());
  std::vector<int> next = first_curve_;
  for (int& taxon_then_curve : owner)
    taxon_then_curve = next[taxon_then_curve]++;
  sort_points(measurements, owner);
  find_whole(grid);
}

void Readings::sort_points(const Measurements& measurements,
                           const std::vector<int>& curve_of) {
  const Points& points = measurements.points;
  const auto& unit = individuals_ ? measurements.individual : points.taxon;
  const auto count = static_cast<int>(points.y.size());
  first_point_.assign(curve_of.size() + 1, 0);
  for (int i = 0; i < count; ++i) ++first_point_[curve_of[unit[i] - 1] + 1];
  std::partial_sum(first_point_.begin(), first_point_.end(),
                   first_point_.begin());
  std::vector<int> merged(measurements.x.size());
  for (Index k = 0; k < measurements.x.size(); ++k)
    merged[k] = nearest_place(x_, measurements.x[k]);
  source_.resize(count);
  std::vector<int> next = first_point_;
  for (int i = 0; i < count; ++i) source_[next[curve_of[unit[i] - 1]]++] = i;
  cell_.resize(count);
  y_.resize(count);
  known_.resize(measurements.se.size());
  for (int point = 0; point < count; ++point) {
    const int i = source_[point];
    cell_[point] = merged[points.position[i] - 1];
    if (channels_ > 1)
      cell_[point] += (measurements.channel[i] - 1) * positions();
    y_[point] = points.y[i];
    if (known_.empty()) continue;
    known_[point] = std::pow(measurements.se[i], 2);
    given_[channel(point)] += known_[point];
  }
}

void Readings::find_whole(const Vector& grid) {
  std::vector<char> on_grid(static_cast<std::size_t>(positions()) * channels_);
  for (int cell = 0; cell < static_cast<int>(on_grid.size()); ++cell) {
    const double x = x_[cell % positions()];
    on_grid[cell] = static_cast<char>(
        std::abs(grid[nearest_place(grid, x)] - x) <= rounding_of(grid));
  }
  std::vector<int> count(on_grid.size(), 0);
  for (int curve = 0; curve + 1 < static_cast<int>(first_point_.size());
       ++curve) {
    const Range range = points_of(curve);
    int most = 0;
    bool plain = true;
    for (int point = range.begin; point < range.end; ++point) {
      most = std::max(most, ++count[cell_[point]]);
      plain = plain && on_grid[cell_[point]] != 0 && known(point) == 0;
    }
    for (int point = range.begin; point < range.end; ++point)
      count[cell_[point]] = 0;
    copies_.push_back(most);
    whole_.push_back(plain && (most == 1 || !individuals_) &&
                     range.size() == most * grid.size() * channels_);
  }
}

void Readings::amend(const Amendments& amendments) {
  if (amendments.rows() > 0) known_.resize(size());
  for (Index row = 0; row < amendments.rows(); ++row) {
    const auto point = static_cast<int>(amendments(row, 0));
    y_[point] = amendments(row, 1);
    known_[point] += amendments(row, 2);
    whole_[std::upper_bound(first_point_.begin(), first_point_.end(), point) -
           first_point_.begin() - 1] = false;
  }
}

void Readings::set_layout(const Layout& layout) {
  columns_ = layout.size();
  stencils_.resize(static_cast<std::size_t>(positions()) * channels_);
  Vector factor(stencils_.size());
  Vector shift(stencils_.size());
  for (int position = 0; position < positions(); ++position) {
    const Stencil stencil = layout.knots.at(x_[position]);
    for (int c = 0; c < channels_; ++c) {
      const int cell = c * positions() + position;
      stencils_[cell] = stencil.shifted(c * layout.knots.size());
      factor[cell] = scale_[c] / layout.scale[c];
      shift[cell] = (centre_[c] - layout.centre[c]) / scale_[c];
    }
  }
  for (int point = 0; point < size(); ++point) {
    const int cell = cell_[point];
    y_[point] = (y_[point] + shift[cell]) * factor[cell];
    if (!known_.empty()) known_[point] *= factor[cell] * factor[cell];
  }
  centre_ = layout.centre;
  scale_ = layout.scale;
}

int Readings::taxon_copies(int taxon) const {
  const Range range = curves_of(taxon);
  return std::accumulate(copies_.begin() + range.begin,
                         copies_.begin() + range.end, 0);
}

bool Readings::is_whole_taxon(int taxon) const {
  const Range range = curves_of(taxon);
  return std::all_of(whole_.begin() + range.begin, whole_.begin() + range.end,
                     [](bool whole) { return whole; });
}

int Readings::partial_taxa() const {
  int count = 0;
  for (int taxon = 0; taxon < taxa(); ++taxon)
    count += is_whole_taxon(taxon) ? 0 : 1;
  return count;
}

Evidence Readings::evidence(int curve, double noise2, const Vector& mean,
                            bool single) const {
  const Range range = points_of(curve);
  count_work(50.0 * range.size());
  std::vector<int> repeats(single && copies(curve) > 1 ? stencils_.size() : 0);
  for (int point = range.begin; point < range.end && !repeats.empty(); ++point)
    ++repeats[cell_[point]];
  Evidence result{Matrix::Zero(columns_, columns_), Vector::Zero(columns_)};
  // A running product spares most of the logarithms.
  double product = 1;
  for (int point = range.begin; point < range.end; ++point) {
    const double variance =
        (noise2 + known(point)) * (repeats.empty() ? 1 : repeats[cell_[point]]);
    const double weight = 1 / variance;
    const double residual = y_[point] - stencil(point).of(mean.data());
    add_square(stencil(point), weight, result.precision);
    stencil(point).spread(weight * residual, result.shift.data());
    result.constant -= (weight * residual * residual + kLogTwoPi) / 2;
    product *= variance;
    if (product < 1e-100 || product > 1e100 || point + 1 == range.end) {
      result.constant -= std::log(product) / 2;
      product = 1;
    }
  }
  return result;
}

Matrix Readings::gram(int curve) const {
  const Range range = points_of(curve);
  Matrix result = Matrix::Zero(columns_, columns_);
  for (int point = range.begin; point < range.end; ++point)
    add_square(stencil(point), 1, result);
  return result;
}

void Readings::add_sums(int curve, double* sums) const {
  const Range range = points_of(curve);
  count_work(10.0 * range.size());
  for (int point = range.begin; point < range.end; ++point)
    stencil(point).spread(y_[point], sums);
}

Vector Readings::channel_means() const {
  if (channels_ == 1) {
    return Vector::Constant(1,
                            Eigen::Map<const Vector>(y_.data(), size()).mean());
  }
  Vector sums = Vector::Zero(channels_);
  Vector count = sums;
  for (int point = 0; point < size(); ++point) {
    sums[channel(point)] += y_[point];
    ++count[channel(point)];
  }
  return sums.cwiseQuotient(count);
}

double Readings::mean_known() const {
  return given_.cwiseQuotient(scale_.cwiseAbs2()).sum() / size();
}

Vector Readings::rounding() const {
  constexpr int kMostDigits = 8;
  std::vector<int> digits(channels_, 0);
  for (int point = 0; point < size(); point += 1 + size() / 997) {
    for (int& own = digits[channel(point)]; own <= kMostDigits; ++own) {
      const double units = y_[point] * std::pow(10, own);
      if (std::abs(units - std::round(units)) <= 1e-14 * std::abs(units)) break;
    }
  }
  Vector result(channels_);
  for (int c = 0; c < channels_; ++c)
    result[c] = digits[c] > kMostDigits ? 0 : std::pow(10, -digits[c]);
  return result;
}

Matrix Readings::whole_values(const Matrix& noise_shape) const {
  Matrix sums = Matrix::Zero(columns_, curves());
  for (int curve = 0; curve < curves(); ++curve) {
    if (!is_whole(curve)) continue;
    add_sums(curve, sums.col(curve).data());
    sums.col(curve) /= copies(curve);
  }
  return noise_shape.isIdentity(0) ? sums : times(noise_shape, sums);
}

double Readings::squares_about(int curve, const double* values) const {
  const Range range = points_of(curve);
  double total = 0;
  for (int point = range.begin; point < range.end; ++point)
    total += std::pow(y_[point] - stencil(point).of(values), 2);
  return total;
}

}  // namespace evocurve
