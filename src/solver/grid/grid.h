// Curves on a common grid, reduced to what the likelihood needs.
#ifndef EVOCURVE_SOLVER_GRID_GRID_H
#define EVOCURVE_SOLVER_GRID_GRID_H

#include <vector>

#include "solver/data.h"

namespace evocurve {

// The mean curve at a position is a mix of its values at two on the grid.
struct Interpolation {
  int left;   // the last grid point at or before the position, or kNone
  int lower;  // the two grid points and their weights, for scaled values
  int upper;
  double lower_weight;
  double upper_weight;
};

// Every curve has the same number k of measurements at a position. Their
// mean times sqrt(k) has the noise of one measurement, so values and amplitude
// are scaled by sqrt(k), and the scatter within cells is a sum of squares. A
// taxon with several curves, its individuals, is their mean.
class Grid {
 public:
  Grid(const Data& data, const Structure& structure);

  int rows() const { return static_cast<int>(node.size()); }
  int columns() const { return axis.size(); }
  bool replicated() const { return weight.size() > 0; }
  int terms() const { return static_cast<int>(design.cols()); }

  // Adds what the scatter, the scaling and the constants contribute to a score
  // of `residual` with `design`.
  void complete(Score& score, double noise2, Criterion criterion) const;

  std::vector<Interpolation> interpolate(const Vector& x) const;
  // Whether the axis is all grid points, with the grid's amplitude.
  bool contains(const Axis& other) const;
  // `values`, a row for each grid point, interpolated to a row for each x.
  Matrix interpolated(const Matrix& values, const Vector& x) const;

  // Rows of the user's design in terms of `design`.
  Matrix orthonormal(const Matrix& design_rows) const;
  // Adds the least-squares mean that `residual` lacks, for rows of `design`.
  void add_offset(const Matrix& design_rows, const Vector& x, Panels& mean,
                  int threads) const;

  // Rows are in the tree's preorder, so that pruning reads them in sequence.
  std::vector<int> node;   // of each row
  std::vector<int> taxon;  // of each row
  Axis axis;               // with the amplitude scaled
  Vector scale;            // sqrt(k)
  Matrix design;           // orthonormal columns that span the user's
  Panels residual;         // the scaled values less design * offset
  Matrix offset;           // p by n
  // Both are empty without individuals.
  Vector weight;      // of each row: the reciprocal of its number of curves
  Matrix departures;  // of each curve from its taxon's mean

 private:
  void average_cells(const Points& points, const std::vector<int>& row_of,
                     int threads);
  void average_individuals(const Data& data, int threads);
  void remove_offset(int threads);

  MeanBasis basis_;
  Matrix triangle_;  // the user's design is design * triangle_
  double scatter_ = 0;
  double scatter_df_ = 0;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_GRID_GRID_H
