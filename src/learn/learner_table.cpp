// The table that the tree's side is fitted to, and the mean that it lacks.
#include <algorithm>

#include "learn/learner.h"
#include "learn/mean_prior.h"
#include "learn/whitening.h"

namespace evocurve {

Table in_user_units(Table table, const Learned& learned) {
  const double unit = learned.unit;
  table.values *= unit;
  table.errors *= unit * unit;
  table.weights *= learned.traits;
  return table;
}

void Learner::set_columns(const Shrunk& shrunk, double error_share,
                          const Matrix& error) {
  const Scatter& scatter = shrunk.scatter;
  const ModeBasis& basis = learned().basis;
  const Vector width =
      stage_.layout.for_each_channel(stage_.layout.knots.widths());
  const Matrix filter = trusted_whitening(shrunk, error_share * error, width);
  const auto filtered = [&](const Matrix& covariance) {
    return filter.size() == 0
               ? covariance
               : times(times(filter, covariance), filter.transpose());
  };
  const Matrix loadings =
      filter.size() == 0 ? basis.loadings : times(filter, basis.loadings);
  const Vector signal = times(Matrix(loadings.cwiseAbs2()), basis.variances);
  const Vector errors = error_share * row_dots(loadings, loadings);
  const Matrix sum = filtered(scatter.sum);
  // The columns are scaled by what the contrasts show in them, so that sigma
  // means the same under any filter.
  const double seen =
      stage_.mean_variance(sum.diagonal() / scatter.count - errors);
  const double plain =
      variance_of(scatter.sum / scatter.count - error_share * error);
  const double gain =
      seen > 0 && plain > 0
          ? std::clamp(seen / plain / stage_.mean_variance(signal), 0.1, 10.0)
          : 1;
  const double spread =
      std::max(1 - learned().errors.noise2 - lesson_.within2.value -
                   readings_.mean_known(),
               0.05);
  learned().columns = {loadings, gain * basis.variances, spread};
  const Vector weight = (width.array() * signal.array() /
                         (signal + errors / std::max(plain, 0.01)).array())
                            .sqrt();
  const auto weighed = [&](const Matrix& covariance) {
    return Matrix(weight.asDiagonal() * covariance * weight.asDiagonal());
  };
  learned().traits = effective_traits(weighed(sum), scatter.count,
                                      weighed(filtered(shrunk.covariance)),
                                      attested_weight(shrunk));
}

void Learner::finish(const Matrix& smooth, Leaves leaves) {
  Learned& result = learned();
  const ModeBasis& basis = result.basis;
  const Parameters& reference = tree_.parameters;
  {
    ModeTree tree(plan_, leaves, terms_.design, basis.variances);
    if (!tree.prune(reference.sigma2,
                    Vector::Constant(leaves.size(), reference.specific2)))
      throw SingularCovariance();
    result.mean_variances =
        learn_mean_prior(tree, stage_.layout, basis, terms_, smooth);
    result.mean = times(tree.beta(), terms_.map.transpose());
  }
  const Matrix means = times(result.mean, syllabus_.design.transpose());
  result.average = means.rowwise().mean();
  leaves.subtract(means);
  lesson_.table = in_user_units(
      tabulate(readings_, stage_.layout, leaves, result.columns), result);
  TableLikelihood likelihood(structure_, syllabus_.node, terms_.design,
                             lesson_.table);
  lesson_.baseline -=
      fit_tree(likelihood, 0, unit2_, syllabus_.criterion).loglik;
  lesson_.noise2 = {unit2_ * result.errors.noise2, kernel_.noise_error};
  lesson_.within2.value *= unit2_;
  lesson_.heritable = unit2_ * tree_.heritable;
  lesson_.specific2 = unit2_ * reference.specific2;
  lesson_.mu = reference.mu;
}

}  // namespace evocurve
