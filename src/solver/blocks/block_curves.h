// A query's curves on a block tree that has been solved. A curve's error is
//
//   loading * (error of its anchor) + direct * b + an error of its own.
//
// Without data of its own a curve is X beta + F z, plus s and what the features
// miss, and its anchor is z. The tree's kind of leaf says what data change.
#ifndef EVOCURVE_SOLVER_BLOCKS_BLOCK_CURVES_H
#define EVOCURVE_SOLVER_BLOCKS_BLOCK_CURVES_H

#include "solver/blocks/block_tree.h"

namespace evocurve {

// Its own error has the covariance whole * M + missed * (M - F F'), less
// cross * weights'.
struct BlockCurve {
  Vector mean;
  Matrix direct;
  Matrix loading;
  double whole = 0;
  double missed = 0;
  Matrix cross;    // with its own points, or no columns
  Matrix weights;  // cross * R^-1
};

class BlockCurves {
 public:
  // The error of beta is `beta_errors` times b. The other arguments must
  // outlive the curves.
  BlockCurves(const BlockTree& tree, const Solution& solution,
              const Query& query, const Matrix& beta_errors);

  // The query's curve `target`, which lies at step `index`.
  BlockCurve at(int index, int target) const;
  // The same without `direct`, `loading` and `weights`.
  BlockCurve mean_at(int index, int target) const;
  // Turns `direct` into the curve's whole loading on b.
  CurveMoments moments(BlockCurve& curve,
                       const PosteriorCovariance& anchor) const;

  // M and M - F F' on the query's axis, and the scale of their rounding.
  struct Prior {
    Matrix whole;
    Matrix missed;
    double scale;

    Matrix missed_root() const;
  };
  Prior prior() const;
  // Draws of its error as columns, where `beta_errors` and `anchor` are draws.
  // They lack what the features miss if those are exact.
  Matrix draw(BlockCurve curve, const Matrix& anchor, const Prior& prior,
              const NormalSource& normals) const;

  const Solution& solution() const { return solution_; }
  const Axis& axis() const { return query_.axis; }
  const Matrix& features() const { return features_; }
  // M between the axis and the data's positions, if the features are exact.
  const Matrix& kernel() const { return kernel_; }
  // On the sample's basis.
  const Matrix& beta_errors() const { return beta_errors_; }

 private:
  const BlockTree& tree_;
  const Solution& solution_;
  const Query& query_;
  Matrix features_;
  Matrix kernel_;
  Vector missed_;      // the diagonal of M - F F'
  Matrix term_means_;  // the mean curve of each of the design's terms
  Matrix beta_errors_;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BLOCKS_BLOCK_CURVES_H
