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

// The last three values are kept in registers. The band's entries beyond its
// last knot are zero.
EVOCURVE_INLINE void solve_band(const BandOf<Lanes>& band,
                                std::vector<Lanes>& values) {
  std::array<Lanes, 3> near{};
  for (std::size_t k = 0; k < band.size(); ++k) {
    values[k] -= near[0];
    const Lanes scaled = band[k][0] * values[k];
    near = {near[1] + band[k][1] * scaled, near[2] + band[k][2] * scaled,
            band[k][3] * scaled};
  }
  near = {};
  for (std::size_t k = band.size(); k-- > 0;) {
    values[k] = band[k][0] * (values[k] - band[k][3] * near[2] -
                              band[k][2] * near[1] - band[k][1] * near[0]);
    near = {values[k], near[0], near[1]};
  }
}

// The curves in batches of eight, one in each lane. A batch has an entry for
// each cell at which any of its curves was read.
class Batches {
 public:
  // `y` stands for the readings' values.
  Batches(const Weights& weights, const double* y)
      : readings_(weights.readings()),
        weights_(weights),
        repeats_{Cells::Zero(readings_.positions(), readings_.channels()),
                 Cells::Zero(readings_.positions(), readings_.channels())} {
    std::vector<int> entry(repeats_.df.size(), kNone);
    for (int first = 0; first < readings_.curves(); first += kLanes)
      add(first, y, entry);
    for (const Run& run : runs_) {
      const auto batches = static_cast<double>(run.means.size());
      for (std::size_t k = 0; k < run.cells.size(); ++k)
        repeats_.df(run.cells[k]) += run.counts[k] * batches;
    }
  }

  Leftover leftover(const Places& places) const {
    const Knots knots{knots_at(readings_, places)};
    const int positions = readings_.positions();
    std::vector<Stencil> stencils(repeats_.df.size());  // of each cell
    for (int k = 0; k < positions; ++k) {
      const Stencil stencil = knots.at(readings_.x()[k]);
      for (int c = 0; c < readings_.channels(); ++c)
        stencils[c * positions + k] = stencil.shifted(c * knots.size());
    }
    Leftover result = repeats_;
    Cells rank = Cells::Zero(knots.size(), readings_.channels());
    BandOf<Lanes> band;
    std::vector<Lanes> values;
    std::vector<Lanes> squares;
    for (const Run& run : runs_) {
      count_work(100.0 *
                 static_cast<double>(run.cells.size() * run.means.size()));
      band.assign(rank.size(), {});
      vectorised([&] {
        for (std::size_t k = 0; k < run.cells.size(); ++k)
          add_to_band(stencils[run.cells[k]], run.weights[k], band);
      });
      factorise_band(band);
      for (Index k = 0; k < rank.size(); ++k) {
        int determined = 0;
        for (int lane = 0; lane < kLanes; ++lane)
          determined += band[k][0][lane] > 0 ? 1 : 0;
        rank(k) += determined * static_cast<double>(run.means.size());
      }
      squares.assign(run.cells.size(), Lanes{});
      for (const std::vector<Lanes>& means : run.means) {
        values.assign(band.size(), Lanes{});
        vectorised([&] {
          add_residuals(run, means, stencils, band, values, squares);
        });
      }
      for (std::size_t k = 0; k < run.cells.size(); ++k)
        result.squares(run.cells[k]) += sum(squares[k]);
    }
    for (int k = 0; k < knots.size(); ++k)
      result.df.row(places[k]) -= rank.row(k);
    return result;
  }

 private:
  // Batches in a row that have the same weights at the same cells.
  struct Run {
    std::vector<int> cells;
    std::vector<int> counts;  // of one batch's readings
    std::vector<Lanes> weights;
    std::vector<std::vector<Lanes>> means;  // of each batch's readings there
  };

  // Whether a batch has one reading at each of the cells of the one before it.
  bool repeats_last(int first) const {
    if (first < kLanes || first + kLanes > readings_.curves()) return false;
    for (int curve = first - kLanes + 1; curve < first + kLanes; ++curve) {
      if (!weights_.follows(curve)) return false;
    }
    return readings_.copies(first) == 1;
  }

  // `entry` is scratch, which has kNone for each cell.
  void add(int first, const double* y, std::vector<int>& entry) {
    if (repeats_last(first)) {
      const Readings::Range points = readings_.points_of(first);
      std::vector<Lanes>& means = runs_.back().means.emplace_back();
      means.reserve(points.size());
      vectorised([&] {
        for (int point = points.begin; point < points.end; ++point)
          means.push_back(load(y + point, points.size(), kLanes));
      });
      return;
    }
    Run& run = runs_.emplace_back();
    const int lanes = std::min(kLanes, readings_.curves() - first);
    for (int point = readings_.points_of(first).begin;
         point < readings_.points_of(first + lanes - 1).end; ++point) {
      int& own = entry[readings_.cell(point)];
      if (own != kNone) continue;
      own = static_cast<int>(run.cells.size());
      run.cells.push_back(readings_.cell(point));
    }
    run.counts.assign(run.cells.size(), 0);
    run.weights.assign(run.cells.size(), Lanes{});
    std::vector<Lanes>& means = run.means.emplace_back(run.weights);
    for (int lane = 0; lane < lanes; ++lane) {
      const auto [begin, end] = readings_.points_of(first + lane);
      for (int point = begin; point < end; ++point) {
        const int k = entry[readings_.cell(point)];
        const double weight = weights_[point];
        const double total = run.weights[k][lane] + weight;
        const double apart = y[point] - means[k][lane];
        const double move = apart * weight / total;
        ++run.counts[k];
        run.weights[k].set(lane, total);
        means[k].set(lane, means[k][lane] + move);
        repeats_.squares(readings_.cell(point)) +=
            weight * apart * (apart - move);
      }
    }
    for (const int cell : run.cells) entry[cell] = kNone;
  }

  // Fits one batch's `values` at the knots, which start at zero. Adds to the
  // `squares` of each entry.
  EVOCURVE_INLINE static void add_residuals(
      const Run& run, const std::vector<Lanes>& means,
      const std::vector<Stencil>& stencils, const BandOf<Lanes>& band,
      std::vector<Lanes>& values, std::vector<Lanes>& squares) {
    const std::size_t size = run.cells.size();
    // Entries between the same knots are added up before they are stored.
    for (std::size_t k = 0; k < size;) {
      const std::array<int, 4> knots = stencils[run.cells[k]].knot;
      std::array<Lanes, 4> sums{};
      for (; k < size && stencils[run.cells[k]].knot[1] == knots[1]; ++k) {
        const Lanes total = run.weights[k] * means[k];
        EVOCURVE_UNROLL
        for (int j = 0; j < 4; ++j)
          sums[j] += stencils[run.cells[k]].weight[j] * total;
      }
      EVOCURVE_UNROLL
      for (int j = 0; j < 4; ++j) values[knots[j]] += sums[j];
    }
    solve_band(band, values);
    for (std::size_t k = 0; k < size; ++k) {
      const Stencil& stencil = stencils[run.cells[k]];
      Lanes left = means[k];
      EVOCURVE_UNROLL
      for (int j = 0; j < 4; ++j)
        left -= stencil.weight[j] * values[stencil.knot[j]];
      squares[k] += run.weights[k] * left * left;
    }
  }

  const Readings& readings_;
  const Weights& weights_;
  std::vector<Run> runs_;
  Leftover repeats_;  // their squares about those means, and all the readings
};

// The knots that split the interval between two. Half its positions would save
// nothing, so a short one takes them all.
void split(int left, int right, Places& places) {
  if (right - left <= 4) {
    for (int place = left + 1; place < right; ++place) places.push_back(place);
  } else {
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

Detail resolve_detail(const Weights& weights, const Eigen::Ref<const Vector>& y,
                      Places places, double most,
                      const Eigen::ArrayXd& visible) {
  const Readings& readings = weights.readings();
  const double length = usual_length(readings);
  Eigen::ArrayXd noise = Eigen::ArrayXd::Zero(readings.channels());
  const Batches batches(weights, y.data());
  // Every round adds a knot, or is the last.
  for (;;) {
    const Leftover coarse = batches.leftover(places);
    const Leftover fine = batches.leftover(
        finer_places(places, 2 * readings.positions() / length));
    // Repeats aside, curves that the finer knots pass through show no noise.
    const Eigen::ArrayXd df = fine.df.colwise().sum();
    noise =
        (df > 0.5).select(fine.squares.colwise().sum().transpose() / df, noise);
    const Cells gained = coarse.df - fine.df;
    const Cells excess =
        coarse.squares - fine.squares - gained.rowwise() * noise.transpose();

    // Intervals, by their need.
    std::vector<std::pair<double, std::size_t>> wanted;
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
