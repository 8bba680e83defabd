// Derivatives with respect to the branch lengths. Let u hold the loadings of
// the data on a node's h, and w their covariances with its parent's. Then
//
//   dK = d variance * u u' + d decay * (u w' + w u'),
//
// and one pass away from the root gives u' alpha and w' alpha for every branch.
#ifndef EVOCURVE_SOLVER_BRANCH_SCORE_H
#define EVOCURVE_SOLVER_BRANCH_SCORE_H

#include "linalg/factor.h"
#include "solver/tree_pass.h"

namespace evocurve {

// The vectors u and w of each step, as columns.
struct Exposures {
  Matrix own;
  Matrix parent;
};
Exposures exposures(const TreePlan& plan);
// The v with which dK = u v' + v u'.
Vector partner(const Exposures& exposed, int step, const Rates& rates);

class BranchScores {
 public:
  BranchScores(const TreePlan& plan, int panels)
      : plan_(plan),
        sums_(Matrix::Zero(Eigen::Index{kSums} * plan.size(), panels)) {}

  // After series.regress(). `signal` is zero in the lanes that hold no mode,
  // and each lane's log-likelihood counts by its `weight`.
  EVOCURVE_INLINE void add(int panel, Series<TreePass>& series,
                           const Lanes& signal, const Lanes& weight,
                           int removed_terms) {
    const Lanes counted = weight * signal;
    Eigen::Map<Matrix> sums(sums_.col(panel).data(), kSums, plan_.size());
    const auto add_shares = [&](const Step& /*step*/, int index,
                                const Lanes& square,
                                const Lanes& product) EVOCURVE_INLINED {
      sums(kSquare, index) += sum(counted * square);
      sums(kProduct, index) += sum(counted * product);
    };
    series.pass.share_products(series.residual(), add_shares);
    for (int term = 0; term < removed_terms; ++term)
      series.pass.share_products(series.basis(term), add_shares);
    series.pass.share_moments([&](const Step& /*step*/, int index,
                                  const Lanes& variance,
                                  const Lanes& covariance) EVOCURVE_INLINED {
      const Lanes seen = signal * variance;
      const double total = sum(weight * seen);
      sums(kSquare, index) -= total;
      sums(kProduct, index) -= sum(counted * covariance);
      sums(kSeen, index) = total;
      sums(kSeenSquared, index) = sum(weight * seen * seen);
    });
  }

  // Extends the gradient, and fills in `length_information`.
  void complete(Score& score) const;

 private:
  enum Sum : int { kSquare, kProduct, kSeen, kSeenSquared, kSums };

  const TreePlan& plan_;
  Matrix sums_;  // a column for each panel
};

// The most nodes for which a score holds the information in all the lengths.
inline constexpr int kMostJointNodes = 64;

// The expected information in the coordinates and the lengths together, for
// modes of variance `d` that log lambda moves by `slope`. It costs O(N^4).
Matrix joint_information(const TreePlan& plan, const Parameters& parameters,
                         const Matrix& contrasts, const Vector& d,
                         const Matrix& slope);

// Twice the information in each series' signal, and that which it shares with
// each coordinate.
struct SignalInformation {
  Vector own;
  Matrix shared;
};

// The same derivatives where the columns of Q diagonalise T = sigma^2 K +
// specific^2 I. A length moves Q' T Q by u v' + v u'. Costs O(N^3).
class RotatedBranches {
 public:
  RotatedBranches(const TreePlan& plan, const Parameters& parameters,
                  const Matrix& q);

  // From twice the gradient in the entries of Q' T Q.
  Vector gradient(const Matrix& pull) const;
  // Makes room in the gradient, and adds the lengths' information, bounded as
  // in SeriesScores::add_mixing(). Log mu moves Q' T Q by `slope`.
  void extend(const SignalInformation& information, Matrix slope,
              Score& score) const;

 private:
  Matrix u_;  // a row for each node
  Matrix v_;
};

}  // namespace evocurve

#endif  // EVOCURVE_SOLVER_BRANCH_SCORE_H
