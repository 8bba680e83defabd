// How readings become the values at the knots. Each channel has its own
// positions and its own knots among them, and the channels' values stand one
// after another.
#ifndef EVOCURVE_OBSERVE_LAYOUT_H
#define EVOCURVE_OBSERVE_LAYOUT_H

#include <vector>

#include "model/knots.h"

namespace evocurve {

// What a position of the grid is to a channel.
enum Cell : int { kUnread, kRead, kKnot };

struct Layout {
  Vector grid;  // the positions of a whole curve, over all its channels
  Knots knots;  // those of any channel
  // Each channel's readings are taken less its `centre`, over its `scale`.
  Vector centre;
  Vector scale;
  // A Cell for each position and channel. Empty if all channels have them all.
  Matrix cells = Matrix();

  // The rest follow from those, by arrange().
  std::vector<Knots> own = {};  // of each channel
  std::vector<int> first = {};  // the place of its first value, and then D
  // For each value: its x, its channel, its share of that channel's range, and
  // its row in a table that has all of `knots` for each channel in turn.
  Vector x = Vector();
  Eigen::VectorXi channel = Eigen::VectorXi();
  Vector widths = Vector();
  std::vector<int> rows = {};

  void arrange();

  int channels() const { return static_cast<int>(scale.size()); }
  int size() const { return first.back(); }
  bool is_read(Index position, int c) const {
    return cells.size() == 0 || cells(position, c) != kUnread;
  }
  Vector grid_of(int c) const;
  Stencil stencil(int c, double position) const {
    return own[c].at(position).shifted(first[c]);
  }
  // One entry for each channel, repeated for each of its knots.
  Vector for_each_knot(const Vector& values) const {
    return channel.unaryExpr([&](int c) { return values[c]; });
  }
  // The mean of a covariance's diagonal, weighted by the knots' widths.
  double mean_variance(const Vector& diagonal) const {
    return widths.dot(diagonal) / channels();
  }
  // Q = (B' B)^-1 for a whole curve: the covariance of its least-squares values
  // at a noise of 1.
  Matrix noise_shape() const;

  // The values' rows of such a table, and the table that they interpolate.
  Matrix held(const Matrix& table) const;
  Matrix interpolated(const Matrix& values) const;
  // The same for columns, with `filler` in those that are no value's.
  Matrix padded(const Matrix& columns, double filler) const;
};

// Adds `weight` times the stencil's outer product.
void add_square(const Stencil& stencil, double weight, Matrix& precision);

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_LAYOUT_H
