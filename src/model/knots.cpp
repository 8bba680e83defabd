#include "model/knots.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace evocurve {
namespace {

// The slope at a knot is that of the parabola through it and its neighbours.
// This is the weight of the next interval's secant in it, which is cut where a
// short interval would magnify noise.
double secant_share(double own, double next) {
  return std::min(own / (own + next), 2 * next / own);
}

}  // namespace

double Knots::distance(double a, double b) const {
  return std::abs(period > 0 ? std::remainder(a - b, period) : a - b);
}

Stencil Knots::at(double position) const {
  const int last = size() - 1;
  if (last == 0) return {{0, 0, 0, 0}, {0, 1, 0, 0}};
  const bool closed = period > 0;
  position = closed ? position - period * std::floor((position - x[0]) / period)
                    : std::clamp(position, x[0], x[last]);
  const auto above = static_cast<int>(
      std::upper_bound(x.data(), x.data() + size(), position) - x.data());
  const int left = std::clamp(above - 1, 0, closed ? last : last - 1);
  Stencil result{};
  for (int k = 0; k < 4; ++k) {
    const int knot = left - 1 + k;
    result.knot[k] =
        closed ? (knot + size()) % size() : std::clamp(knot, 0, last);
  }
  const auto gap = [&](int k) {
    const double length = x[result.knot[k + 1]] - x[result.knot[k]];
    return length < 0 ? length + period : length;
  };
  const double own = gap(1);
  const double t = (position - x[left]) / own;
  // The cubic is the chord plus a bend for each end, in proportion to how far
  // the slope there is from the chord's. An outer end mirrors the inner one.
  double first = t * (1 - t) * (1 - t);
  double second = -t * t * (1 - t);
  if (gap(0) == 0) second -= first;
  if (gap(2) == 0) first -= second;
  result.weight = {0, 1 - t, t, 0};
  const auto add_bend = [&](int k, double bend) {
    if (gap(k) == 0) return;
    const double share = bend * secant_share(own, gap(k));
    result.weight[k] -= share * own / gap(k);
    result.weight[k + 1] += share * own / gap(k);
    result.weight[1] += share;
    result.weight[2] -= share;
  };
  add_bend(0, first);
  add_bend(2, second);
  return result;
}

Vector Knots::widths() const {
  const int last = size() - 1;
  if (last == 0) return Vector::Ones(1);
  Vector gaps(size() + 1);
  gaps.segment(1, last) = x.tail(last) - x.head(last);
  gaps[0] = period > 0 ? period - span() : gaps[1];
  gaps[size()] = period > 0 ? gaps[0] : gaps[last];
  const Vector result = gaps.head(size()) + gaps.tail(size());
  return result / result.sum();
}

Vector spaced_among(const Vector& x, int count) {
  const Index last = x.size() - 1;
  if (count > last) return x;
  const Vector place = Vector::LinSpaced(x.size(), 0, 0.5).array() +
                       (x.array() - x[0]) / (2 * (x[last] - x[0]));
  std::vector<double> chosen(count);
  for (int k = 0; k < count; ++k)
    chosen[k] = x[nearest_place(place, k / (count - 1.0) - 1e-7)];
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return Eigen::Map<Vector>(chosen.data(), static_cast<Index>(chosen.size()));
}

int nearest_place(const Vector& x, double position) {
  const auto above = static_cast<int>(
      std::lower_bound(x.data(), x.data() + x.size() - 1, position) - x.data());
  // A position midway goes up, however it was rounded.
  const bool lower =
      above > 0 && position - x[above - 1] < (1 - 1e-7) * (x[above] - position);
  return lower ? above - 1 : above;
}

}  // namespace evocurve
