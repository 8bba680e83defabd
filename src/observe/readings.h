// The measurements, curve by curve. A curve is all that was read from one
// individual, or from one taxon if there are none. It is reduced to its
// evidence about its values f at the knots, and no later step costs more for a
// long curve than for a short one:
//
//   log p(y | f) = h' f - f' J f / 2 + constant,   J = B' W B,   h = B' W y,
//
// where B interpolates the knots and W holds the points' precisions. Gaps, own
// grids, repeats and known errors all end here. Channels stand one after
// another in f, whose length is D.
#ifndef EVOCURVE_OBSERVE_READINGS_H
#define EVOCURVE_OBSERVE_READINGS_H

#include <vector>

#include "observe/span.h"
#include "solver/data.h"

namespace evocurve {

// Views of R's vectors, like `points`. Each is empty or has an entry for each.
struct Measurements {
  Points points;
  Eigen::Map<const Eigen::VectorXi> channel;
  Eigen::Map<const Eigen::VectorXi> individual;  // numbered over all taxa
  Eigen::Map<const Vector> se;
  Vector x;  // increasing
  int taxa;
  int channels;
  // A row for each reading that does not count as it stands: its place, the
  // value that stands for it, and what the square of its standard error gains.
  // If that is infinite the reading is left out.
  Matrix amendments;

  // The same points with other values, in other curves.
  Measurements with(const Eigen::Map<const Vector>& y,
                    const Eigen::Map<const Eigen::VectorXi>& curves) const {
    return {{points.taxon, points.position, y},
            channel,
            curves,
            se,
            x,
            taxa,
            channels,
            amendments};
  }
};

struct Evidence {
  Matrix precision;  // J
  Vector shift;      // h
};

class Readings {
 public:
  struct Range {
    int begin;
    int end;
    int size() const { return end - begin; }
  };

  // Whole curves are those on the layout's grid. Without one they have every
  // position at which their channel was ever read.
  explicit Readings(const Measurements& measurements,
                    const Layout* layout = nullptr);

  // Must be called before what follows it here, and may be called again.
  void set_layout(const Layout& layout);

  int taxa() const { return static_cast<int>(first_curve_.size()) - 1; }
  int curves() const { return static_cast<int>(copies_.size()); }
  int size() const { return static_cast<int>(y_.size()); }
  int channels() const { return channels_; }
  bool has_individuals() const { return individuals_; }
  Range curves_of(int taxon) const {
    return {first_curve_[taxon], first_curve_[taxon + 1]};
  }
  Range points_of(int curve) const {
    return {first_point_[curve], first_point_[curve + 1]};
  }
  Range points_of_taxon(int taxon) const {
    return {first_point_[first_curve_[taxon]],
            first_point_[first_curve_[taxon + 1]]};
  }

  // Whether it has the cells of the curve before it, in the same order.
  bool follows(int curve) const { return follows_[curve]; }
  // The most readings that a curve has in one cell.
  int copies(int curve) const { return copies_[curve]; }
  // Whether it lies on the grid, and has no known error.
  bool is_plain(int curve) const { return plain_[curve]; }
  // A whole curve is plain, and has that many in every cell of the grid. An
  // individual's has one.
  bool is_whole(int curve) const { return whole_[curve]; }
  // The same for all of a taxon's curves together.
  int taxon_copies(int taxon) const;
  bool is_whole_taxon(int taxon) const;
  int partial_taxa() const;

  Vector channel_means() const;

  const Vector& x() const { return x_; }
  // Those of a whole curve: how many, and which, with a column for a channel.
  int cells() const { return cells_; }
  const Matrix& grid_cells() const { return on_grid_; }
  int cell(int point) const { return cell_[point]; }
  int position(int point) const { return cell_[point] % positions(); }
  int channel(int point) const { return cell_[point] / positions(); }
  int positions() const { return static_cast<int>(x_.size()); }
  int source(int point) const { return source_[point]; }  // its place in R
  double y(int point) const { return y_[point]; }
  Eigen::Map<const Vector> values() const { return {y_.data(), size()}; }
  bool has_known_errors() const { return !known_.empty(); }
  double known(int point) const {  // the square of its standard error
    return known_.empty() ? 0 : known_[point];
  }
  const Stencil& stencil(int point) const { return stencils_[cell_[point]]; }

  // About the coordinates of a span.
  Evidence evidence(int curve, double noise2, const Span& span) const;
  // B' y, added to `sums`.
  void add_sums(int curve, double* sums) const;
  // B' y for one copy of each whole curve, with a column for each curve.
  Matrix whole_sums() const;
  // The sum of the squares of a curve's readings about these values.
  double squares_about(int curve, const double* values) const;

 private:
  void sort_points(const Measurements& measurements,
                   const std::vector<int>& curve_of);
  void find_followers();
  double merge_positions(const Vector& x);
  void find_grid(const Layout* layout, double tolerance);
  void find_whole();

  Vector x_;
  int channels_;
  bool individuals_;
  Matrix on_grid_;
  int cells_ = 0;
  std::vector<int> first_curve_;
  std::vector<int> first_point_;
  std::vector<int> copies_;
  std::vector<bool> follows_;
  std::vector<bool> plain_;
  std::vector<bool> whole_;

  std::vector<int> cell_;
  std::vector<int> source_;
  std::vector<double> y_;
  std::vector<double> known_;

  Vector centre_;
  Vector scale_;
  int columns_ = 0;
  std::vector<Stencil> stencils_;  // of each cell
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_READINGS_H
