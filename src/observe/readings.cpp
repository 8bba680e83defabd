#include "observe/readings.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/interrupt.h"
#include "observe/constants.h"

namespace evocurve {
namespace {

// Calls work(curve, begin, end) on short runs of points, a few curves in turn.
// R's tables lie column by column, so those runs share their lines of cache.
template <class Work>
void in_tiles(const std::vector<int>& first_point, const Work& work) {
  constexpr int kTile = 16;
  const auto curves = static_cast<int>(first_point.size()) - 1;
  for (int first = 0; first < curves; first += kTile) {
    bool more = true;
    for (int done = 0; std::exchange(more, false); done += kTile) {
      for (int k = first; k < std::min(first + kTile, curves); ++k) {
        const int left = first_point[k + 1] - first_point[k] - done;
        if (left <= 0) continue;
        const int begin = first_point[k] + done;
        work(k, begin, begin + std::min(left, kTile));
        more = true;
      }
    }
  }
}

}  // namespace

Readings::Readings(const Measurements& measurements, const Layout* layout)
    : channels_(measurements.channels),
      individuals_(measurements.individual.size() > 0),
      first_curve_(measurements.taxa + 1, 0),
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
  find_followers();
  const double tolerance = merge_positions(measurements.x);
  for (int point = 0; point < size() && channels_ > 1; ++point)
    cell_[point] += (measurements.channel[source_[point]] - 1) * positions();
  find_followers();
  find_grid(layout, tolerance);
  find_whole();
}

// Each cell is left as the point's place among R's positions.
void Readings::sort_points(const Measurements& measurements,
                           const std::vector<int>& curve_of) {
  const Points& points = measurements.points;
  const Matrix& amendments = measurements.amendments;
  const auto& unit = individuals_ ? measurements.individual : points.taxon;
  const auto count = static_cast<int>(points.y.size());
  std::vector<int> row_of(amendments.rows() > 0 ? count : 0, kNone);
  for (int row = 0; row < amendments.rows(); ++row)
    row_of[static_cast<int>(amendments(row, 0)) - 1] = row;
  const auto is_amended = [&](int i) {
    return !row_of.empty() && row_of[i] != kNone;
  };
  const auto is_kept = [&](int i) {
    return !is_amended(i) || std::isfinite(amendments(row_of[i], 2));
  };
  // Each curve's points are chained, from its `next`.
  std::vector<int> next(curve_of.size());
  Eigen::VectorXi after(count);
  first_point_.assign(curve_of.size() + 1, 0);
  for (int i = count - 1; i >= 0; --i) {
    if (!is_kept(i)) continue;
    const int curve = curve_of[unit[i] - 1];
    after[i] = std::exchange(next[curve], i);
    ++first_point_[curve + 1];
  }
  std::partial_sum(first_point_.begin(), first_point_.end(),
                   first_point_.begin());
  source_.resize(first_point_.back());
  cell_.resize(source_.size());
  y_.resize(source_.size());
  in_tiles(first_point_, [&](int curve, int begin, int end) {
    int i = next[curve];
    for (int point = begin; point < end; ++point, i = after[i]) {
      source_[point] = i;
      cell_[point] = points.position[i] - 1;
      y_[point] = points.y[i];
    }
    next[curve] = i;
  });
  if (measurements.se.size() > 0 || !row_of.empty()) known_.resize(y_.size());
  for (std::size_t point = 0; point < known_.size(); ++point) {
    const int i = source_[point];
    if (measurements.se.size() > 0)
      known_[point] = std::pow(measurements.se[i], 2);
    if (!is_amended(i)) continue;
    y_[point] = amendments(row_of[i], 1);
    known_[point] += amendments(row_of[i], 2);
  }
}

void Readings::find_followers() {
  follows_.assign(first_point_.size() - 1, false);
  const auto start = [&](std::size_t curve) {
    return cell_.begin() + first_point_[curve];
  };
  for (std::size_t curve = 1; curve < follows_.size(); ++curve) {
    follows_[curve] = std::equal(start(curve - 1), start(curve), start(curve),
                                 start(curve + 1));
  }
}

// Returns the distance within which positions are one.
double Readings::merge_positions(const Vector& x) {
  const double range = x[x.size() - 1] - x[0];
  const double rounding = 1e-9 * range;
  double shortest = range;
  std::vector<int> places;
  for (std::size_t curve = 0; curve + 1 < first_point_.size(); ++curve) {
    if (follows_[curve]) continue;
    places.assign(cell_.begin() + first_point_[curve],
                  cell_.begin() + first_point_[curve + 1]);
    if (!std::is_sorted(places.begin(), places.end()))
      std::sort(places.begin(), places.end());
    for (std::size_t k = 1; k < places.size(); ++k) {
      const double step = x[places[k]] - x[places[k - 1]];
      if (step > rounding && step < shortest) shortest = step;
    }
  }
  const double tolerance =
      std::max(constants.same_position * shortest, rounding);
  std::vector<double> distinct{x[0]};
  places.resize(x.size());
  for (Index k = 0; k < x.size(); ++k) {
    if (x[k] - distinct.back() > tolerance) distinct.push_back(x[k]);
    places[k] = static_cast<int>(distinct.size()) - 1;
  }
  x_ = Eigen::Map<Vector>(distinct.data(), places.back() + 1);
  if (x_.size() < x.size()) {
    for (int& cell : cell_) cell = places[cell];
  }
  return tolerance;
}

void Readings::find_grid(const Layout* layout, double tolerance) {
  on_grid_.setZero(positions(), channels_);
  if (layout == nullptr) {
    for (int point = 0; point < size() && channels_ > 1; ++point)
      on_grid_(cell_[point]) = 1;
    // A curve needs two knots.
    for (int c = 0; c < channels_; ++c) {
      if (on_grid_.col(c).sum() < 2) on_grid_.col(c).setOnes();
    }
    cells_ = static_cast<int>(on_grid_.sum());
    return;
  }
  for (int c = 0; c < channels_; ++c) {
    const Vector grid = layout->grid_of(c);
    cells_ += static_cast<int>(grid.size());
    for (int k = 0; k < positions(); ++k) {
      const double apart = std::abs(grid[nearest_place(grid, x_[k])] - x_[k]);
      on_grid_(k, c) = apart <= tolerance ? 1 : 0;
    }
  }
}

void Readings::find_whole() {
  std::vector<int> count(on_grid_.size(), 0);
  for (int curve = 0; curve + 1 < static_cast<int>(first_point_.size());
       ++curve) {
    if (follows(curve) && known_.empty()) {
      copies_.push_back(copies_.back());
      plain_.push_back(plain_.back());
      whole_.push_back(whole_.back());
      continue;
    }
    const Range range = points_of(curve);
    int most = 1;
    bool plain = true;
    for (int point = range.begin; point < range.end; ++point) {
      most = std::max(most, ++count[cell_[point]]);
      plain = plain && on_grid_(cell_[point]) != 0 && known(point) == 0;
    }
    for (int point = range.begin; point < range.end; ++point)
      count[cell_[point]] = 0;
    copies_.push_back(most);
    plain_.push_back(plain);
    whole_.push_back(plain && (most == 1 || !individuals_) &&
                     range.size() == Index{most} * cells_);
  }
}

void Readings::set_layout(const Layout& layout) {
  columns_ = layout.size();
  stencils_.resize(static_cast<std::size_t>(positions()) * channels_);
  Vector factor(stencils_.size());
  Vector shift(stencils_.size());
  for (int position = 0; position < positions(); ++position) {
    for (int c = 0; c < channels_; ++c) {
      const int cell = c * positions() + position;
      stencils_[cell] = layout.stencil(c, x_[position]);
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

Evidence Readings::evidence(int curve, double noise2, const Span& span) const {
  const Range range = points_of(curve);
  count_work(50.0 * range.size());
  Band band(columns_);
  Vector sums = Vector::Zero(columns_);
  for (int point = range.begin; point < range.end; ++point) {
    const double weight = 1 / (noise2 + known(point));
    add_to_band(stencil(point), weight, band);
    stencil(point).spread(weight * y_[point], sums.data());
  }
  return {span.precision(band), span.sums(sums)};
}

void Readings::add_sums(int curve, double* sums) const {
  const Range range = points_of(curve);
  count_work(10.0 * range.size());
  // Points between the same knots are added up before they are stored.
  for (int point = range.begin; point < range.end;) {
    Stencil total{stencil(point).knot, {}};
    for (; point < range.end && stencil(point).knot[1] == total.knot[1];
         ++point) {
      EVOCURVE_UNROLL
      for (int k = 0; k < 4; ++k)
        total.weight[k] += y_[point] * stencil(point).weight[k];
    }
    total.spread(1, sums);
  }
}

Vector Readings::channel_means() const {
  if (channels_ == 1) {
    return Vector::Constant(1, values().mean());
  }
  Vector sums = Vector::Zero(channels_);
  Vector count = sums;
  for (int point = 0; point < size(); ++point) {
    sums[channel(point)] += y_[point];
    ++count[channel(point)];
  }
  return sums.cwiseQuotient(count);
}

Matrix Readings::whole_sums() const {
  Matrix sums = Matrix::Zero(columns_, curves());
  for (int curve = 0; curve < curves(); ++curve) {
    if (!is_whole(curve)) continue;
    add_sums(curve, sums.col(curve).data());
    sums.col(curve) /= copies(curve);
  }
  return sums;
}

double Readings::squares_about(int curve, const double* values) const {
  const Range range = points_of(curve);
  double total = 0;
  for (int point = range.begin; point < range.end; ++point)
    total += std::pow(y_[point] - stencil(point).of(values), 2);
  return total;
}

}  // namespace evocurve
