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

#include "observe/knots.h"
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
};

struct Evidence {
  Matrix precision;  // J
  Vector shift;      // h
  double constant = 0;
};

// How readings become the values at the knots.
struct Layout {
  Vector grid;  // the positions of a whole curve
  Knots knots;
  // Each channel's readings are taken less its `centre`, over its `scale`.
  Vector centre;
  Vector scale;

  int channels() const { return static_cast<int>(scale.size()); }
  int size() const { return knots.size() * channels(); }
  bool reduced() const { return knots.size() < grid.size(); }
  // One entry for each knot, repeated for each channel.
  Vector for_each_channel(const Vector& values) const {
    return values.replicate(channels(), 1);
  }
  // Q = (B' B)^-1 for a whole curve: the covariance of its least-squares values
  // at a noise of 1.
  Matrix noise_shape() const;
};

// A row for each reading that is changed: its place among the Readings, its new
// value, and what the square of its standard error gains.
using Amendments = Matrix;

// Positions that differ only by rounding are one.
Vector distinct_positions(const Vector& x);

class Readings {
 public:
  struct Range {
    int begin;
    int end;
    int size() const { return end - begin; }
  };

  Readings(const Measurements& measurements, const Vector& grid);

  // Before any layout is set.
  void amend(const Amendments& amendments);
  // Must be called before what follows it here, and may be called again.
  void set_layout(const Layout& layout);
  // See readings_fill.cpp. The points then have no `source`.
  void fill_small_gaps(const Layout& layout);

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

  // The most readings that a curve has in one cell.
  int copies(int curve) const { return copies_[curve]; }
  // A whole curve has that many in every cell of the grid, and no known error.
  // An individual's has one.
  bool is_whole(int curve) const { return whole_[curve]; }
  // The same for all of a taxon's curves together.
  int taxon_copies(int taxon) const;
  bool is_whole_taxon(int taxon) const;
  int partial_taxa() const;

  Vector channel_means() const;
  double mean_known() const;  // of the errors that the user gave
  // The largest power of ten of which a channel's readings are all multiples,
  // before any layout is set. It is zero if they were not rounded.
  Vector rounding() const;

  const Vector& x() const { return x_; }
  int cell(int point) const { return cell_[point]; }
  int position(int point) const { return cell_[point] % positions(); }
  int channel(int point) const { return cell_[point] / positions(); }
  int positions() const { return static_cast<int>(x_.size()); }
  int source(int point) const { return source_[point]; }  // its place in R
  double y(int point) const { return y_[point]; }
  double known(int point) const {  // the square of its standard error
    return known_.empty() ? 0 : known_[point];
  }
  const Stencil& stencil(int point) const { return stencils_[cell_[point]]; }

  // About `mean`. With `single`, the repeats in a cell count as one reading.
  Evidence evidence(int curve, double noise2, const Vector& mean,
                    bool single = false) const;
  // B' B, and B' y added to `sums`.
  Matrix gram(int curve) const;
  void add_sums(int curve, double* sums) const;
  // The least-squares values of the whole curves, a column for each curve.
  Matrix whole_values(const Matrix& noise_shape) const;
  // The sum of the squares of a curve's readings about these values.
  double squares_about(int curve, const double* values) const;

 private:
  void sort_points(const Measurements& measurements,
                   const std::vector<int>& curve_of);
  void find_whole(const Vector& grid);
  bool is_nearly_whole(int curve, const Vector& whole) const;
  Vector filled(int curve) const;  // a value for each cell

  Vector x_;
  int channels_;
  bool individuals_;
  std::vector<int> first_curve_;
  std::vector<int> first_point_;
  std::vector<int> copies_;
  std::vector<bool> whole_;

  std::vector<int> cell_;
  std::vector<int> source_;
  std::vector<double> y_;
  std::vector<double> known_;
  Vector given_;  // the sum of the user's part of that, in each channel

  Vector centre_;
  Vector scale_;
  int columns_ = 0;
  std::vector<Stencil> stencils_;  // of each cell
};

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_READINGS_H
