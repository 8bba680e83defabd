#include "observe/reduction.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "linalg/interrupt.h"

namespace evocurve {
namespace {

constexpr int kShortGrid = 64;
constexpr int kSampledCurves = 24;
constexpr int kFewestKnots = 32;
// Over all channels. Every step after the reduction costs the cube of this.
constexpr int kMostColumns = 512;
// Each taxon that is not whole costs that cube too, on every pass. If there is
// one, so does each ancestor's band, once.
constexpr double kMostCubes = 1e9;

// What least squares on some knots leaves of some curves, in each channel.
struct Leftover {
  Vector squares;
  Vector df;
};

// Turns J, of which row k holds entries k to k + 3 in `band`, and h into the
// least-squares values. Returns the rank of J.
int solve_band(std::vector<std::array<double, 4>>& band, Vector& values) {
  const auto size = static_cast<int>(values.size());
  int rank = 0;
  for (int k = 0; k < size; ++k) {
    const bool seen = band[k][0] > 1e-6;
    rank += seen ? 1 : 0;
    band[k][0] = seen ? 1 / band[k][0] : 0;
    for (int j = 1; j < 4 && k + j < size; ++j) {
      const double ratio = band[k][j] * band[k][0];
      for (int i = j; i < 4; ++i) band[k + j][i - j] -= ratio * band[k][i];
      values[k + j] -= ratio * values[k];
    }
  }
  for (int k = size - 1; k >= 0; --k) {
    for (int j = 1; j < 4 && k + j < size; ++j)
      values[k] -= band[k][j] * values[k + j];
    values[k] *= band[k][0];
  }
  return rank;
}

void add_leftover(const Readings& readings, int curve, int channel, int knots,
                  const std::vector<Stencil>& stencils, Leftover& total) {
  const Readings::Range range = readings.points_of(curve);
  count_work(100.0 * range.size());
  const int first = channel * readings.positions();
  const auto each = [&](const auto& visit) {
    for (int point = range.begin; point < range.end; ++point) {
      const int position = readings.cell(point) - first;
      if (position >= 0 && position < readings.positions())
        visit(stencils[position], readings.y(point));
    }
  };
  std::vector<std::array<double, 4>> band(knots);
  Vector values = Vector::Zero(knots);
  each([&](const Stencil& stencil, double y) {
    stencil.spread(y, values.data());
    for (int a = 0; a < 4; ++a) {
      for (int b = a; b < 4; ++b) {
        band[stencil.knot[a]][stencil.knot[b] - stencil.knot[a]] +=
            stencil.weight[a] * stencil.weight[b];
      }
    }
  });
  total.df[channel] -= solve_band(band, values);
  each([&](const Stencil& stencil, double y) {
    total.squares[channel] += std::pow(y - stencil.of(values.data()), 2);
    ++total.df[channel];
  });
}

Leftover leftover_of(const Readings& readings, const std::vector<int>& curves,
                     int count) {
  const Knots knots{spaced_among(readings.x(), count)};
  std::vector<Stencil> stencils(readings.positions());
  for (int k = 0; k < readings.positions(); ++k)
    stencils[k] = knots.at(readings.x()[k]);
  Leftover total{Vector::Zero(readings.channels()),
                 Vector::Zero(readings.channels())};
  for (const int curve : curves) {
    for (int channel = 0; channel < readings.channels(); ++channel)
      add_leftover(readings, curve, channel, knots.size(), stencils, total);
  }
  return total;
}

// The number of distinct points in a channel of the median curve.
int typical_length(const Readings& readings, const std::vector<int>& curves) {
  std::vector<int> lengths(curves.size());
  std::transform(curves.begin(), curves.end(), lengths.begin(), [&](int curve) {
    return readings.points_of(curve).size() / readings.copies(curve) /
           readings.channels();
  });
  std::sort(lengths.begin(), lengths.end());
  return lengths[lengths.size() / 2];
}

int most_knots(const Readings& readings) {
  const int partial = readings.partial_taxa();
  const double affordable = std::cbrt(
      kMostCubes / (partial > 0 ? std::max(partial, readings.taxa() / 4) : 1));
  return std::max(static_cast<int>(std::min<double>(affordable, kMostColumns)) /
                      readings.channels(),
                  kFewestKnots);
}

}  // namespace

Reduction choose_knots(const Readings& readings,
                       const std::vector<int>& order) {
  const int positions = readings.positions();
  const int most = most_knots(readings);
  if (positions <= std::min(kShortGrid, most)) return {readings.x()};
  std::vector<int> curves;
  for (int k = 0; k < std::min(kSampledCurves, readings.taxa()); ++k)
    curves.push_back(readings.curves_of(order[k]).begin);
  const int length = typical_length(readings, curves);
  std::map<int, Leftover> leftovers;
  const auto leftover = [&](int count) -> const Leftover& {
    if (leftovers.count(count) == 0)
      leftovers[count] = leftover_of(readings, curves, count);
    return leftovers[count];
  };
  double missed = 0;
  for (const int count : {24, 32, 48, 64, 96, 128, 192, 256, 384, 512}) {
    if (2 * count > length || count > most) break;
    const Leftover& coarse = leftover(count);
    const Leftover& fine = leftover(std::min(2 * count, 3 * length / 4));
    const Vector noise = fine.squares.cwiseQuotient(fine.df).array() + 1e-290;
    const Vector excess =
        coarse.squares.cwiseQuotient(noise) - coarse.df;  // over white noise
    missed = std::max(excess.cwiseQuotient(coarse.df).maxCoeff(), 0.0);
    // A mode that is lost must be weaker than its own noise, too.
    const double lost = excess.cwiseQuotient(coarse.df - fine.df).maxCoeff();
    if (missed < 0.05 && lost < 0.5)
      return {spaced_among(readings.x(), count), missed};
  }
  if (positions <= std::min(most, 4 * length)) return {readings.x()};
  const int count = std::clamp(3 * length / 2, kFewestKnots, most);
  return {spaced_among(readings.x(), count), count < length ? missed : 0};
}

}  // namespace evocurve
