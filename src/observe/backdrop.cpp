#include "observe/backdrop.h"

#include <cmath>
#include <numeric>

#include "observe/student.h"

namespace evocurve {
namespace {

constexpr int kLeastInBin = 8;
constexpr std::size_t kMostInBin = 21;
constexpr std::size_t kChanges = 500;
// A step is at least this share of the spread, since a smaller slip is
// harmless.
constexpr double kLeastStep = 0.1;

}  // namespace

Backdrop::Backdrop(const Readings& readings) : readings_(readings) {
  make_bins();
  const std::vector<int> curves = sample_curves();
  Samples values(first_bin_.back());
  Samples changes(values.size());
  const auto add = [&](Samples& samples, int point, double value) {
    std::vector<double>& sample = samples[bin(point)];
    if (sample.empty()) sample.reserve(kMostInBin);
    if (sample.size() < kMostInBin) sample.push_back(value);
  };
  for (const int curve : curves) {
    const Readings::Range range = readings.points_of(curve);
    for (int point = range.begin; point < range.end; ++point)
      add(values, point, readings.y(point));
  }
  for (std::vector<double>& sample : values) {
    centres_.push_back(quantile_of(sample, 0.5));
    for (double& value : sample) value = std::abs(value - centres_.back());
  }
  spreads_ = usual_sizes(values);
  for (const int curve : curves) {
    each_run(curve, [&](const int* points, int size) {
      for (int i = 1; i < size; ++i) {
        const double change =
            std::abs(readings.y(points[i]) - centre(points[i]) -
                     readings.y(points[i - 1]) + centre(points[i - 1]));
        add(changes, points[i], change);
      }
    });
  }
  steps_ = usual_sizes(changes);
  const std::size_t stride = 1 + steps_.size() * kMostInBin / kChanges;
  for (std::size_t b = 0; b < steps_.size(); ++b) {
    for (const double change : changes[b]) {
      if (b % stride == 0 && steps_[b] > 0)
        changes_.push_back(change / steps_[b]);
    }
  }
  // A reading lies between the changes of its own bin and of the next. Scores
  // may always change by their unit.
  const Vector unit = readings.rounding();
  for (std::size_t c = 0; c + 1 < first_bin_.size(); ++c) {
    for (int b = first_bin_[c]; b < first_bin_[c + 1]; ++b) {
      steps_[b] = std::max({steps_[b], kLeastStep * spreads_[b],
                            unit[static_cast<Index>(c)],
                            steps_[std::min(b + 1, first_bin_[c + 1] - 1)]});
    }
  }
}

void Backdrop::make_bins() {
  const int positions = readings_.positions();
  std::vector<int> count(
      static_cast<std::size_t>(positions) * readings_.channels(), 0);
  for (int point = 0; point < readings_.size(); ++point)
    ++count[readings_.cell(point)];
  int bins = 0;
  for (auto first = count.begin(); first != count.end(); first += positions) {
    first_bin_.push_back(bins);
    int left = std::accumulate(first, first + positions, 0);
    int held = 0;
    for (auto cell = first; cell != first + positions; ++cell) {
      if (held >= kLeastInBin && left >= kLeastInBin) {
        ++bins;
        held = 0;
      }
      bin_.push_back(bins);
      held += *cell;
      left -= *cell;
    }
    ++bins;
  }
  first_bin_.push_back(bins);
}

// Enough curves to fill the bins, taken from all over the data, since
// neighbouring rows are often relatives.
std::vector<int> Backdrop::sample_curves() const {
  const int curves = readings_.curves();
  auto stride = static_cast<int>(0.618 * curves);
  while (std::gcd(stride, curves) != 1) ++stride;
  std::vector<std::size_t> count(first_bin_.back(), 0);
  std::size_t unfilled = count.size();
  std::vector<int> result;
  for (int k = 0, curve = 0; k < curves && unfilled > 0;
       ++k, curve = (curve + stride) % curves) {
    const Readings::Range range = readings_.points_of(curve);
    bool adds = false;
    for (int point = range.begin; point < range.end; ++point) {
      const std::size_t held = ++count[bin(point)];
      adds = adds || held <= kMostInBin;
      if (held == kMostInBin) --unfilled;
    }
    if (adds) result.push_back(curve);
  }
  return result;
}

const std::vector<int>& Backdrop::in_order(int curve) const {
  const Readings::Range range = readings_.points_of(curve);
  order_.resize(range.size());
  std::iota(order_.begin(), order_.end(), range.begin);
  const auto before = [&](int a, int b) {
    return readings_.cell(a) < readings_.cell(b);
  };
  if (!std::is_sorted(order_.begin(), order_.end(), before))
    std::stable_sort(order_.begin(), order_.end(), before);
  return order_;
}

std::vector<double> Backdrop::usual_sizes(Samples& sizes) const {
  std::vector<double> result;
  for (std::vector<double>& sample : sizes)
    result.push_back(usual_size(sample));
  for (std::size_t c = 0; c + 1 < first_bin_.size(); ++c) {
    const auto first = result.begin() + first_bin_[c];
    const auto end = result.begin() + first_bin_[c + 1];
    std::vector<double> own(first, end);
    const double least = quantile_of(own, 0.75);
    for (auto size = first; size != end; ++size) *size = std::max(*size, least);
  }
  return result;
}

}  // namespace evocurve
