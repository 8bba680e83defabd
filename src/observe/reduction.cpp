#include "observe/reduction.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "linalg/factor.h"
#include "observe/constants.h"
#include "observe/detail.h"
#include "observe/shapes.h"

namespace evocurve {
namespace {

// A span must have at most this share of the knots' dimensions, which more than
// halves the work.
constexpr double kSaving = 0.75;
// A smaller saving than this would not pay for the search.
constexpr double kWorthTrying = 0.1;

// The variance between readings that share an x, in each channel.
Eigen::ArrayXd spread_of(const Readings& readings) {
  Eigen::ArrayXXd means =
      Eigen::ArrayXXd::Zero(readings.positions(), readings.channels());
  Eigen::ArrayXXd counts = means;
  Eigen::ArrayXXd squares = means;
  for (int point = 0; point < readings.size(); ++point) {
    means(readings.cell(point)) += readings.y(point);
    ++counts(readings.cell(point));
  }
  means /= counts.max(1);
  for (int point = 0; point < readings.size(); ++point) {
    squares(readings.cell(point)) +=
        std::pow(readings.y(point) - means(readings.cell(point)), 2);
  }
  return squares.colwise().sum() / (counts - 1).max(0).colwise().sum().max(1);
}

// A curve costs about as much as all the whole ones, times the share of the
// knots that its gaps or its readings span.
double affordable_modes(const Readings& readings) {
  const double cells = readings.cells();
  double work = 1;
  for (int curve = 0; curve < readings.curves(); ++curve) {
    const double seen =
        readings.points_of(curve).size() / (readings.copies(curve) * cells);
    work += readings.is_plain(curve) && seen > 0.5 ? 1 - seen : 1;
  }
  return constants.most_modes * std::cbrt(std::min(2 / work, 1.0));
}

Places spaced_places(const Vector& x, double count) {
  const Vector knots = spaced_among(x, std::max(static_cast<int>(count), 2));
  Places places(knots.size());
  for (Index k = 0; k < knots.size(); ++k)
    places[k] = nearest_place(x, knots[k]);
  return places;
}

// A channel with no more positions than this takes them all.
double few_positions(const Readings& readings) {
  return std::clamp(constants.most_modes / readings.channels(),
                    constants.fewest_knots, 2 * constants.fewest_knots);
}

// Any other takes the nearest of its own positions for each of the places.
Reduction reduction_at(const Readings& readings, const Places& shared,
                       double few) {
  Matrix cells = readings.grid_cells();
  for (int c = 0; c < readings.channels(); ++c) {
    Places own;
    for (int k = 0; k < readings.positions(); ++k) {
      if (cells(k, c) == kRead) own.push_back(k);
    }
    if (static_cast<double>(own.size()) <= few) {
      cells.col(c) *= kKnot;
      continue;
    }
    const Vector grid = knots_at(readings, own);
    for (const int place : shared)
      cells(own[nearest_place(grid, readings.x()[place])], c) = kKnot;
  }
  Places places;
  for (int k = 0; k < readings.positions(); ++k) {
    if (cells.row(k).maxCoeff() == kKnot) places.push_back(k);
  }
  if (cells.rowwise().minCoeff() == cells.rowwise().maxCoeff())
    cells.resize(0, 0);
  return {knots_at(readings, places), cells};
}

// The curve of each coarse knot, as a column at the fine ones. Each is first
// moved to a fine knot of its channel, so that the columns are independent.
Matrix coarse_curves(const Layout& fine, const Layout& coarse) {
  Matrix rows = Matrix::Zero(coarse.size(), fine.size());
  int count = 0;
  for (int c = 0; c < fine.channels(); ++c) {
    const Vector& own = fine.own[c].x;
    Vector x = coarse.own[c].x.unaryExpr(
        [&](double position) { return own[nearest_place(own, position)]; });
    const Index distinct =
        std::unique(x.data(), x.data() + x.size()) - x.data();
    const Knots knots{x.head(distinct)};
    for (Index k = 0; k < own.size(); ++k) {
      knots.at(own[k]).shifted(count).spread(
          1, rows.col(fine.first[c] + k).data());
    }
    count += knots.size();
  }
  return rows.topRows(count).transpose();
}

// Coarse knots, beside so many shapes.
struct Candidate {
  Index shapes;
  Detail detail;
  // Its dimensions if the knots are enough, or else the detail that is left.
  double cost;

  bool beats(const Candidate& other) const {
    return detail.enough == other.detail.enough ? cost < other.cost
                                                : detail.enough;
  }
};

class Reducer {
 public:
  explicit Reducer(const Readings& readings)
      : readings_(readings),
        weights_(readings),
        visible_(constants.unseen_detail * spread_of(readings) + 1e-290),
        fewest_(spaced_places(readings.x(), constants.fewest_knots)),
        most_(affordable_modes(readings)) {
    // The first estimate of the noise is rough, since poor curves swamp it.
    for (int step = 0; step < 2 && readings.has_known_errors(); ++step)
      weights_.update(fine_detail().noise, visible_);
  }

  Reduction run() const {
    const Detail fine = fine_detail();
    const Layout layout = layout_at(fine.places, least_sizes(fine));
    Candidate best{0, fine, kSaving * layout.size()};
    best.detail.enough = true;
    if (layout.size() > most_)
      best = candidate(0, readings_.values(), fewest_, most_);
    const double room =
        std::min(kSaving * layout.size(), most_) - size_of(fewest_);
    // A shape takes a degree of freedom from each curve, and one from each
    // knot.
    const double spare = std::min<double>(
        readings_.curves(),
        usual_length(readings_) * readings_.channels() - size_of(fewest_));
    const auto count = static_cast<Index>(std::min(room, spare / 2));
    if (count < 1 ||
        static_cast<double>(fine.places.size()) <= few_positions(readings_))
      return reduction_of(best.detail);
    const Shapes shapes(weights_, layout, count);
    for (Index k = shapes.size(); k > 0; k /= 2) {
      const double most =
          best.detail.enough ? std::min(best.cost, most_) : most_;
      const Places places = with_unshared(fewest_, shapes, k);
      if (size_of(places) + static_cast<double>(k) > most) continue;
      const Candidate next = candidate(k, shapes.residuals(k), places, most);
      const bool gains = next.beats(best);
      if (gains) best = next;
      if (!gains && best.shapes > 0) break;
      // Halving the shapes can save no more than their number.
      if (best.detail.enough &&
          static_cast<double>(k) / 2 < kWorthTrying * most)
        break;
    }
    if (best.shapes == 0) return reduction_of(best.detail);
    Reduction result = reduction_of(fine);
    set_span(layout, shapes, best, result);
    return result;
  }

 private:
  // No curve can use many more knots than it has readings.
  Detail fine_detail() const {
    return resolve_detail(weights_, readings_.values(), fewest_,
                          std::min(constants.most_knots / readings_.channels(),
                                   2 * usual_length(readings_)),
                          visible_);
  }

  Reduction reduction_of(const Detail& detail) const {
    Reduction result =
        reduction_at(readings_, detail.places, few_positions(readings_));
    result.missed = detail.missed;
    return result;
  }

  Layout layout_at(const Places& places, const Vector& scale) const {
    const Reduction own =
        reduction_at(readings_, places, few_positions(readings_));
    Layout result{readings_.x(),
                  {own.knots},
                  readings_.channel_means(),
                  scale,
                  own.cells};
    result.arrange();
    return result;
  }

  double size_of(const Places& places) const {
    const Reduction own =
        reduction_at(readings_, places, few_positions(readings_));
    return static_cast<double>(own.cells.size() == 0
                                   ? own.knots.size() * readings_.channels()
                                   : (own.cells.array() == kKnot).count());
  }

  // In each channel, the root sum of squares over all the readings that a shape
  // must have. That is more than noise gives any (Marchenko and Pastur 1967),
  // and would be visible if it lay between two of the fewest knots.
  Vector least_sizes(const Detail& fine) const {
    const double edge =
        std::sqrt(size_of(fine.places)) + std::sqrt(readings_.curves());
    return (edge * edge * fine.noise)
        .max(visible_ * readings_.size() /
             (readings_.channels() * constants.fewest_knots))
        .sqrt();
  }

  // The places, and the knots at which too few curves were read to trust k
  // shapes.
  Places with_unshared(Places places, const Shapes& shapes, Index k) const {
    for (const int knot : shapes.unshared(k))
      places.push_back(nearest_place(readings_.x(), shapes.layout().x[knot]));
    std::sort(places.begin(), places.end());
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return places;
  }

  // The shapes' own error adds to what they leave of a new curve.
  Candidate candidate(Index k, const Eigen::Ref<const Vector>& y,
                      const Places& places, double most) const {
    const auto shapes = static_cast<double>(k);
    const double kept = 1 - shapes / readings_.curves();
    Detail detail =
        resolve_detail(weights_, y, places,
                       (most - shapes) / readings_.channels(), kept * visible_);
    const double size = size_of(detail.places) + shapes;
    const double left = (detail.excess / (kept * visible_)).sum();
    const bool enough = detail.enough;
    return {k, std::move(detail), enough ? size : left};
  }

  // The coarse knots' curves, and what is visible of the shapes beside them.
  void set_span(const Layout& layout, const Shapes& shapes,
                const Candidate& best, Reduction& result) const {
    result.span =
        coarse_curves(layout, layout_at(best.detail.places, layout.scale));
    const Index coarse = result.span.cols();
    const Span smooth(layout, result.span);
    Matrix rest = shapes.departures(best.shapes);
    rest -= smooth.values(smooth.coordinates(rest));
    const Matrix weighted =
        times_band(rest.transpose(), layout, whole_band(layout));
    rest = layout.for_each_knot(layout.scale).asDiagonal() *
           times(rest, diagonalise(times(weighted, rest)).vectors);
    const Eigen::ArrayXd least = layout.for_each_knot(visible_.sqrt());
    for (Index k = 0; k < rest.cols(); ++k) {
      if (!(rest.col(k).array().abs() > least).any()) continue;
      result.span.conservativeResize(Eigen::NoChange, result.span.cols() + 1);
      result.span.rightCols(1) = rest.col(k);
    }
    result.fitted = static_cast<double>((result.span.cols() - coarse) *
                                        (layout.size() - result.span.cols()));
    result.missed = std::max(best.detail.missed, result.missed);
  }

  const Readings& readings_;
  Weights weights_;
  Eigen::ArrayXd visible_;  // the least such variance, in each channel
  Places fewest_;
  double most_;
};

}  // namespace

Reduction choose_knots(const Readings& readings, bool reduced) {
  const double longest = readings.grid_cells().colwise().sum().maxCoeff();
  if (!reduced || longest <= few_positions(readings))
    return reduction_at(readings, {}, longest);
  return Reducer(readings).run();
}

}  // namespace evocurve
