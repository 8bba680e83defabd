#include "observe/screen.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <vector>

#include "linalg/interrupt.h"
#include "observe/backdrop.h"
#include "observe/student.h"

namespace evocurve {
namespace {

// Curves are compared by their means over this many stretches of a channel.
constexpr int kStretches = 16;
// Individuals may always differ by this share of what curves do.
constexpr double kLeastWithin = 0.25;
// A curve's known error is at most this many times the curves' variance.
constexpr double kMostError = 1e6;

// How much of a departure is kept. It falls to zero as the departure grows.
double kept_at(double weight) {
  return std::pow(weight / kLeastPlainWeight, 2);
}

class Screen {
 public:
  explicit Screen(const Readings& readings)
      : readings_(readings),
        backdrop_(readings),
        points_(backdrop_.changes()),
        profiles_(Index{kStretches} * readings.channels(), readings.curves()),
        sizes_(readings.curves()) {}

  Discounts run(const Vector& unexplained);

 private:
  struct Amended {
    double y;
    double error;
  };

  void judge_points(const int* points, int size);
  void judge_spike(const int* points, int size, int first, int end);
  void add_profile(int curve, const int* points, int size);
  double distance(int curve, int other) const;
  double nearest(int curve, Readings::Range others, double enough) const;
  std::vector<double> distances_to_mates() const;
  void discount_curve(int curve, double weight);

  const Readings& readings_;
  Backdrop backdrop_;
  Student points_;
  std::vector<double> departures_;  // of the run in hand, from the centre
  double own_steps_ = 0;            // its usual change, once that is needed

  Matrix profiles_;  // in spreads, and NaN where there is no reading
  std::vector<double> sizes_;
  std::map<int, Amended> amended_;
  std::vector<std::array<double, 3>> outliers_;
};

// Equal readings in a row count as one, since a code for no data repeats.
void Screen::judge_points(const int* points, int size) {
  departures_.resize(size);
  for (int i = 0; i < size; ++i)
    departures_[i] = readings_.y(points[i]) - backdrop_.centre(points[i]);
  own_steps_ = 0;
  const double least = points_.departure_at(kLeastPlainWeight);
  for (int first = 0, end = 1; first < size; first = end++) {
    while (end < size && readings_.y(points[end]) == readings_.y(points[first]))
      ++end;
    if (end - first == size) return;
    const double beside = departures_[first > 0 ? first - 1 : end];
    if (std::abs(departures_[first] - beside) >
        least * backdrop_.step(points[first]))
      judge_spike(points, size, first, end);
  }
}

// A spike lies beyond both its neighbours. One that is long, or has a neighbour
// on one side only, must also lie far from the other curves.
void Screen::judge_spike(const int* points, int size, int first, int end) {
  const double left = departures_[first > 0 ? first - 1 : end];
  const double right = departures_[end < size ? end : first - 1];
  const double own = departures_[first];
  const int point = points[first];
  // A reading with a known error counts by how far it would move its curve.
  const double step = backdrop_.step(point);
  double z =
      std::max(own - std::max(left, right), std::min(left, right) - own) /
      (step + readings_.known(point) / step);
  if (end - first > 1 || first == 0 || end == size)
    z = std::min(z, std::abs(own) / backdrop_.spread(point));
  if (!(z > 0 && std::isfinite(z)) || points_.weight(z) >= kLeastPlainWeight)
    return;
  if (own_steps_ == 0) {
    std::vector<double> changes;
    for (int i = 1; i < size; ++i) {
      if (i >= first && i <= end) continue;
      changes.push_back(std::abs(departures_[i] - departures_[i - 1]) /
                        backdrop_.step(points[i]));
    }
    own_steps_ = std::max(quantile_of(changes, 0.5) / 0.674, 1.0);
  }
  const double weight = points_.weight(z / own_steps_);
  if (weight >= kLeastPlainWeight) return;
  const double kept = kept_at(weight);
  for (int i = first; i < end; ++i) {
    departures_[i] = kept * departures_[i] + (1 - kept) * (left + right) / 2;
    amended_[points[i]] = {
        backdrop_.centre(points[i]) + departures_[i],
        (1 - kept) * (end - first) * std::pow(backdrop_.spread(points[i]), 2)};
    outliers_.push_back({1.0 * readings_.source(points[i]), 0, weight});
  }
}

void Screen::add_profile(int curve, const int* points, int size) {
  const int channel = readings_.channel(points[0]);
  const int first_cell = channel * readings_.positions();
  const double rate = 1.0 * kStretches / readings_.positions();
  for (int i = 0; i < size;) {
    const auto stretch_of = [&](int k) {
      return static_cast<int>(rate * (readings_.cell(points[k]) - first_cell));
    };
    const int stretch = stretch_of(i);
    double departure = 0;
    double spread = 0;
    double known = 0;
    for (; i < size && stretch_of(i) == stretch; ++i) {
      departure += departures_[i];
      spread += backdrop_.spread(points[i]);
      known += readings_.known(points[i]);
    }
    profiles_(channel * kStretches + stretch, curve) =
        spread > 0 ? departure / std::hypot(spread, std::sqrt(known)) : 0;
  }
}

// The root mean square of the entries that are not NaN, or NaN if all are.
template <class Profile>
double size_of(const Profile& profile) {
  const auto missing = profile.array().isNaN();
  return std::sqrt(missing.select(0, profile.array().square()).sum() /
                   static_cast<double>((!missing).count()));
}

double Screen::distance(int curve, int other) const {
  return size_of(profiles_.col(curve) - profiles_.col(other));
}

// The search ends at a curve that is near `enough`.
double Screen::nearest(int curve, Readings::Range others, double enough) const {
  double least = std::numeric_limits<double>::infinity();
  for (int other = others.begin; other < others.end && least > enough;
       ++other) {
    count_work(5.0 * static_cast<double>(profiles_.rows()));
    if (other != curve) least = std::fmin(least, distance(curve, other));
  }
  return least;
}

// NaN for a curve with under two mates: of a pair, either may be the wrong one.
std::vector<double> Screen::distances_to_mates() const {
  std::vector<double> result(readings_.curves(), std::nan(""));
  for (int taxon = 0; taxon < readings_.taxa(); ++taxon) {
    const Readings::Range mates = readings_.curves_of(taxon);
    if (mates.size() < 3) continue;
    std::vector<double> values;
    Vector middle(profiles_.rows());
    for (Index row = 0; row < middle.size(); ++row) {
      values.clear();
      for (int curve = mates.begin; curve < mates.end; ++curve) {
        if (!std::isnan(profiles_(row, curve)))
          values.push_back(profiles_(row, curve));
      }
      middle[row] = values.size() < 3 ? std::nan("") : quantile_of(values, 0.5);
    }
    for (int curve = mates.begin; curve < mates.end; ++curve)
      result[curve] = size_of(profiles_.col(curve) - middle);
  }
  return result;
}

// Independent errors average out, so each is that many times as large.
void Screen::discount_curve(int curve, double weight) {
  const double kept = kept_at(weight);
  const Readings::Range range = readings_.points_of(curve);
  const double error = std::min(range.size() * (1 / kept - 1), kMostError);
  for (int point = range.begin; point < range.end; ++point) {
    Amended& own = amended_.try_emplace(point, Amended{readings_.y(point), 0})
                       .first->second;
    own.y = kept * own.y + (1 - kept) * backdrop_.centre(point);
    own.error += error * std::pow(backdrop_.spread(point), 2);
  }
  outliers_.push_back({1.0 * readings_.source(range.begin), 1, weight});
}

Discounts Screen::run(const Vector& unexplained) {
  profiles_.setConstant(std::nan(""));
  for (int curve = 0; curve < readings_.curves(); ++curve) {
    count_work(30.0 * readings_.points_of(curve).size());
    backdrop_.each_run(curve, [&](const int* points, int size) {
      judge_points(points, size);
      add_profile(curve, points, size);
    });
    sizes_[curve] = size_of(profiles_.col(curve));
  }
  const std::vector<double> apart = distances_to_mates();
  std::vector<double> measured;
  std::copy_if(apart.begin(), apart.end(), std::back_inserter(measured),
               [](double distance) { return distance > 0; });
  const Student curves(sizes_);
  const Student individuals(measured);
  const double scale = std::max(curves.scale(), 1.0);
  const double within = std::max(individuals.scale(), kLeastWithin * scale);
  const double far = curves.departure_at(kLeastPlainWeight);
  for (int taxon = 0; taxon < readings_.taxa(); ++taxon) {
    const Readings::Range mates = readings_.curves_of(taxon);
    for (int curve = mates.begin; curve < mates.end; ++curve) {
      double z = unexplained[taxon] * sizes_[curve] / scale;
      if (z > far) {
        z = std::min(
            z, nearest(curve, {0, readings_.curves()}, far * scale) / scale);
      }
      double weight = curves.weight(z);
      if (individuals.weight(apart[curve] / within) < kLeastPlainWeight) {
        weight = std::min(
            weight, individuals.weight(nearest(curve, mates, 0) / within));
      }
      if (weight < kLeastPlainWeight) discount_curve(curve, weight);
    }
  }

  Discounts result{Amendments(amended_.size(), 3), Matrix(outliers_.size(), 3),
                   Eigen::Vector3d(points_.freedom(), curves.freedom(),
                                   individuals.freedom())};
  Index row = 0;
  for (const auto& [point, own] : amended_)
    result.amendments.row(row++) << point, own.y, own.error;
  row = 0;
  for (const auto& [source, whole, weight] : outliers_)
    result.outliers.row(row++) << source, whole, weight;
  return result;
}

}  // namespace

Discounts screen(const Readings& readings, const Vector& unexplained) {
  return Screen(readings).run(unexplained);
}

}  // namespace evocurve
