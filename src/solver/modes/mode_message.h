// What the data at or below a step say about its curve u, in the modes, and
// about the mean's coefficients beta. They add to the log density
//
//   u' (h - B beta) - u' J u / 2,
//
// and terms in beta alone, which go to MeanEvidence. A message holds J and B in
// the cheapest of three forms:
//
//   diagonal, for whole curves, at O(D) a step;
//   diagonal + sign U [U' W'], for k gaps or k points, at O(D k^2);
//   full, at O(D^3), once k nears D.
#ifndef EVOCURVE_SOLVER_MODES_MODE_MESSAGE_H
#define EVOCURVE_SOLVER_MODES_MODE_MESSAGE_H

#include "linalg/rows.h"

namespace evocurve {

// The precision that the data give beta.
struct MeanEvidence {
  Index size = 0;
  // Column j + k p is the diagonal of block (j, k), and adds to `gram`.
  Matrix diagonals = Matrix();
  Matrix gram = Matrix();  // its lower triangle, or empty for zero

  Matrix& full() {
    if (gram.rows() != size) gram.setZero(size, size);
    return gram;
  }
  // Adds the precision times beta, once `gram` has both its triangles.
  void weigh(const ConstBlock& beta, Block result) const;
};

struct ModeMessage {
  Vector diagonal;        // of J
  Matrix mean_diagonals;  // of B's blocks, a column for each term
  double sign = 1;
  Matrix root;       // U
  Matrix mean_root;  // W. The evidence about beta still lacks sign W W'.
  Matrix precision;  // J, if it is full
  // Then B, but at a leaf that has `terms` x it is x' (x) J, and is not stored.
  Matrix cross;
  Vector terms;

  // Of a branch with the variances v that it has crossed: (I + v J)^-1 for the
  // diagonal part or for a full J, and what that diagonal leaves of
  // log |I + v J|.
  Vector kept;
  Matrix gain;
  double log_det = 0;

  bool is_full() const { return precision.size() > 0; }
  bool is_diagonal() const { return !is_full() && root.size() == 0; }

  // No data.
  void reset(Index modes, Index term_count);
  // Makes a leaf's evidence about its curve that about u + sum_j x_j beta_j.
  void attach_mean(const Vector& x, MeanEvidence& mean);
  // Adds a child's message, from above its branch.
  void join(const ModeMessage& child, double decay, MeanEvidence& mean);
  // The same evidence about a curve whose modes decay each at their own rate.
  ModeMessage decayed(const Vector& decays) const;
  // After the last child.
  void complete();
  // The same evidence, about u less independent normal terms. False if that is
  // singular.
  bool cross_branch(const Vector& variances, MeanEvidence& mean);

  // The rest are for a message that has crossed a branch of these `variances`.
  // h from above the branch, given that from below.
  void pass(const Vector& variances, Block shift) const;
  // result = J * state + B * beta. `beta` has no rows if there is no mean. At
  // low rank, `seen` is left as U' * state + W' * beta.
  void pull(const ConstBlock& state, const ConstBlock& beta, Matrix& result,
            Matrix& seen, Fill fill = Fill::kAll) const;
  Matrix weigh(const ConstBlock& state) const;  // J * state
  // I - seen [U; W], where pull() has left `seen` for the posterior covariance.
  Matrix unexplained(const Matrix& seen) const;
  // moments -= B' * values.
  void take_cross(const ConstBlock& values, Block moments) const;
  // These add J, and the covariance of a `part` of the branch's change given
  // the data and its start. A result of one column stands for a diagonal.
  void add_precision(Block result) const;
  void add_change(const Vector& variances, const Vector& part,
                  Block result) const;

 private:
  void make_full(MeanEvidence& mean);
  void add_full(const ModeMessage& child, double decay, MeanEvidence& mean);
  bool cross_full(const Vector& variances, MeanEvidence& mean);
};

// Adds sum_j x_j times block j of `beta`, whose terms stand one under another.
void add_terms(const Vector& x, const ConstBlock& beta, Block result);

// A covariance of one column stands for a diagonal.
void add_to_diagonal(const Vector& values, Block covariance);

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_MODES_MODE_MESSAGE_H
