#include "observe/detail.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/interrupt.h"
#include "linalg/loose.h"

namespace evocurve {
namespace {

using Cells = Eigen::ArrayXXd;  // a column for each channel

// What least squares on some knots leaves of the curves at each position, and
// its degrees of freedom: the readings there, less what a knot there takes.
struct Leftover {
  Cells squares;
  Cells df;
};

EVOCURVE_INLINE void solve_band(const Band& band, std::vector<Lanes>& values) {
  const auto size = static_cast<int>(band.size());
  for (int k = 0; k < size; ++k) {
    for (int j = 1; j < 4 && k + j < size; ++j)
      values[k + j] -= band[k][j] * band[k][0] * values[k];
  }
  for (int k = size - 1; k >= 0; --k) {
    for (int j = 1; j < 4 && k + j < size; ++j)
      values[k] -= band[k][j] * values[k + j];
    values[k] = band[k][0] * values[k];
  }
}

// Up to eight curves in a row that were read at the same cells in one order.
struct Batch {
  Readings::Range points;  // of the first
  int curves;
  bool follows;  // whether the batch before it has those cells too
};

std::vector<Batch> batches_of(const Readings& readings) {
  std::vector<Batch> result;
  for (int curve = 0; curve < readings.curves(); ++curve) {
    const Readings::Range own = readings.points_of(curve);
    const bool alike = readings.follows(curve);
    if (alike && result.back().curves < kLanes) {
      ++result.back().curves;
    } else {
      result.push_back({own, 1, alike});
    }
  }
  return result;
}

// Adds to the `squares` and the `points` of each cell.
EVOCURVE_INLINE void add_residuals(const Readings& readings, const double* all,
                                   const Batch& batch,
                                   const std::vector<Stencil>& stencils,
                                   const Band& band, Cells& squares,
                                   Cells& points) {
  const auto y = [&](int point) EVOCURVE_INLINED {
    return load(all + point, batch.points.size(), batch.curves);
  };
  std::vector<Lanes> values(band.size(), Lanes::all(0));
  for (int point = batch.points.begin; point < batch.points.end; ++point) {
    const Stencil& stencil = stencils[readings.cell(point)];
    const Lanes own = y(point);
    EVOCURVE_UNROLL
    for (int k = 0; k < 4; ++k)
      values[stencil.knot[k]] += stencil.weight[k] * own;
  }
  solve_band(band, values);
  for (int point = batch.points.begin; point < batch.points.end; ++point) {
    const int cell = readings.cell(point);
    Lanes left = y(point);
    EVOCURVE_UNROLL
    for (int k = 0; k < 4; ++k)
      left -= stencils[cell].weight[k] * values[stencils[cell].knot[k]];
    squares(cell) += sum(left * left);
    points(cell) += batch.curves;
  }
}

Leftover leftover_of(const Readings& readings, const double* y,
                     const std::vector<Batch>& batches, const Places& places) {
  const Knots knots{knots_at(readings, places)};
  const int channels = readings.channels();
  std::vector<Stencil> stencils;  // of each cell
  stencils.reserve(static_cast<std::size_t>(channels) * readings.positions());
  for (int cell = 0; cell < channels * readings.positions(); ++cell) {
    stencils.push_back(
        knots.at(readings.x()[cell % readings.positions()])
            .shifted(cell / readings.positions() * knots.size()));
  }
  Band band;
  Eigen::ArrayXXd squares =
      Eigen::ArrayXXd::Zero(readings.positions(), channels);
  Eigen::ArrayXXd points = squares;
  Eigen::ArrayXXd rank = Eigen::ArrayXXd::Zero(knots.size(), channels);
  for (const Batch& batch : batches) {
    count_work(50.0 * batch.points.size());
    if (!batch.follows) {
      band.assign(rank.size(), {});
      for (int point = batch.points.begin; point < batch.points.end; ++point)
        add_to_band(stencils[readings.cell(point)], 1, band);
      factorise_band(band);
    }
    for (Index k = 0; k < rank.size(); ++k)
      rank(k) += band[k][0] > 0 ? batch.curves : 0;
    vectorised([&] {
      add_residuals(readings, y, batch, stencils, band, squares, points);
    });
  }
  for (int k = 0; k < knots.size(); ++k) points.row(places[k]) -= rank.row(k);
  return {std::move(squares), std::move(points)};
}

// The knots that split the interval between two. Half its positions would save
// nothing, so a short one takes them all.
void split(int left, int right, Places& places) {
  if (right - left <= 4) {
    for (int place = left + 1; place < right; ++place) places.push_back(place);
  } else if (right - left > 1) {
    places.push_back((left + right) / 2);
  }
}

// Each interval between knots is cut into at least two, and into parts of about
// `step` positions, so that detail of any size shows.
Places finer_places(const Places& places, double step) {
  Places result{places.front()};
  for (std::size_t k = 1; k < places.size(); ++k) {
    const int width = places[k] - places[k - 1];
    const int parts =
        std::min(std::max(static_cast<int>(width / step), 2), width);
    for (int part = 1; part <= parts; ++part) {
      result.push_back(places[k - 1] +
                       static_cast<int>(Index{part} * width / parts));
    }
  }
  return result;
}

}  // namespace

Vector knots_at(const Readings& readings, const Places& places) {
  return Vector::NullaryExpr(static_cast<Index>(places.size()),
                             [&](Index k) { return readings.x()[places[k]]; });
}

double usual_length(const Readings& readings) {
  double total = 0;
  for (int curve = 0; curve < readings.curves(); ++curve) {
    total +=
        std::pow(readings.points_of(curve).size(), 2) / readings.copies(curve);
  }
  return total / readings.size() / readings.channels();
}

Detail resolve_detail(const Readings& readings,
                      const Eigen::Ref<const Vector>& y, Places places,
                      double most, const Eigen::ArrayXd& visible) {
  const double length = usual_length(readings);
  Eigen::ArrayXd noise = Eigen::ArrayXd::Zero(readings.channels());
  const std::vector<Batch> batches = batches_of(readings);
  // Every round adds a knot, or is the last.
  for (;;) {
    const Leftover coarse = leftover_of(readings, y.data(), batches, places);
    const Leftover fine =
        leftover_of(readings, y.data(), batches,
                    finer_places(places, 2 * readings.positions() / length));
    // Repeats aside, curves that the finer knots pass through show no noise.
    const Eigen::ArrayXd df = fine.df.colwise().sum();
    noise =
        (df > 0.5).select(fine.squares.colwise().sum().transpose() / df, noise);
    const Cells gained = coarse.df - fine.df;
    const Cells excess =
        coarse.squares - fine.squares - gained.rowwise() * noise.transpose();

    std::vector<std::pair<double, std::size_t>>
        wanted;  // intervals, by their need
    for (std::size_t k = 0; k + 1 < places.size(); ++k) {
      const auto within = [&](const Cells& table) -> Eigen::ArrayXd {
        return table.middleRows(places[k], places[k + 1] - places[k])
            .colwise()
            .sum();
      };
      const Eigen::ArrayXd least =
          (3 * noise * (2 * within(gained).max(0)).sqrt())
              .max(visible * within(coarse.df));
      const double need = (within(gained) > 0)
                              .select(within(excess) / (least + 1e-290), 0)
                              .maxCoeff();
      if (need > 1) wanted.emplace_back(need, k);
    }
    std::sort(wanted.rbegin(), wanted.rend());
    Places next = places;
    for (const auto& [need, k] : wanted) {
      if (static_cast<double>(next.size()) < most)
        split(places[k], places[k + 1], next);
    }
    if (next.size() == places.size()) {
      const double missed =
          (excess.colwise().sum() / (coarse.squares.colwise().sum() + 1e-290))
              .maxCoeff();
      const bool reduced =
          static_cast<Index>(places.size()) < readings.positions() &&
          (df > 0.5).any();
      return {places, wanted.empty(),
              reduced ? std::clamp(missed, 0.0, 1.0) : 0,
              excess.colwise().sum().transpose() /
                  coarse.df.colwise().sum().transpose().max(1),
              noise};
    }
    std::sort(next.begin(), next.end());
    places = std::move(next);
  }
}

}  // namespace evocurve
