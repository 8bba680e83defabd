// The prior of the mean and the effects. With R a Matern 3/2 correlation along
// x whose length scale is the range, their covariances are
//
//   a R + Sigma   and   b R + Sigma.
//
// All effects share their size b, so that no result depends on how a factor is
// coded. Sigma gives an effect that nothing informs a band as wide as the
// taxa's spread. Where all curves are whole the prior's correlations between
// modes are dropped, which keeps the modes independent.
#ifndef EVOCURVE_LEARN_MEAN_PRIOR_H
#define EVOCURVE_LEARN_MEAN_PRIOR_H

#include "learn/terms.h"
#include "observe/modes.h"

namespace evocurve {

Matrix mean_correlation(const Layout& layout);  // R

// An explicit form of the mean: flat on the knots, or on these splines there.
struct FlatMean {
  Matrix splines;  // a row for each knot, or empty
};
MeanPrior flat_prior(const FlatMean& flat, const Layout& layout,
                     const ModeBasis& basis, Index terms);

// The priors' covariances in the modes. If the modes are independent, they and
// all that is made from them hold only their diagonals.
class MeanCovariances {
 public:
  MeanCovariances(const Layout& layout, const ModeBasis& basis,
                  bool independent);

  // A column for the mean, and one for an effect. `sizes` are a and b.
  Matrix variances(const Vector& sizes) const;
  // The first of the `terms` is the mean, if it is `constant`.
  MeanPrior prior(const Vector& sizes, Index terms, bool constant) const;

  // Twice the log-likelihood's derivative in each size is its `energy` less
  // what is `expected`. `moved` has R times each term's score.
  struct Score {
    Eigen::Array2d energy = Eigen::Array2d::Zero();
    Eigen::Array2d expected = Eigen::Array2d::Zero();
    Matrix moved;
  };
  // The tree has that prior, in its first modes.
  Score score(const ModeTree& tree, const MeanPrior& prior,
              bool constant) const;

 private:
  Matrix product(const Matrix& left, const Matrix& right) const {
    return independent_ ? Matrix(left.cwiseProduct(right)) : times(left, right);
  }
  Matrix covariance(double size) const;

  Matrix smooth_;
  Vector own_;
  bool independent_;
};

struct MeanSpread {
  // In each mode: a column for the mean, and one for an effect.
  Matrix variances;
  Vector sizes;  // a and b, or empty if only the variances are known
};

// The sizes maximise their log-normal prior times the marginal likelihood. That
// prior is left set in the tree, which has been pruned. `start` may be empty.
MeanSpread learn_mean_prior(ModeTree& tree, const Layout& layout,
                            const ModeBasis& basis, const Terms& terms,
                            const Vector& start);

// For a tree that has been pruned.
MeanPrior mean_prior(const MeanSpread& spread, const ModeTree& tree,
                     const Layout& layout, const ModeBasis& basis,
                     const Terms& terms);

}  // namespace evocurve

#endif  // EVOCURVE_LEARN_MEAN_PRIOR_H
