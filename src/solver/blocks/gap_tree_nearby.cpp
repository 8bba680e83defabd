// A gap tree's mean at parameters near those that it has factorised, for the
// price of one solve. With C the covariance of the queried curves with the
// data, the mean is X beta + C alpha. To first order it changes by dC alpha,
// plus what would be predicted from the data -dV alpha.
#include "linalg/rows.h"
#include "solver/blocks/gap_tree.h"

namespace evocurve {
namespace {

// What M multiplies in a covariance times alpha, in the modes: a column for
// each curve of the data, and for each queried curve.
struct Weights {
  Matrix data;
  Matrix query;
};

// sigma^2 times the sum over the taxa of k_T(step, taxon) totals(taxon), a
// column for each step.
Matrix spread_to_steps(TreePlan plan, const Parameters& parameters,
                       const Matrix& totals) {
  plan.set_branches(parameters);
  Matrix result = Matrix::Zero(totals.rows(), plan.size());
  for (int index = plan.size() - 1; index > 0; --index) {
    const Step& step = plan.steps()[index];
    if (step.row != kNone) result.col(index) = totals.col(step.row);
    result.col(plan.parent_of(index)) += step.branch.decay * result.col(index);
  }
  for (int index = 0; index < plan.size(); ++index) {
    const Transition& branch = plan.steps()[index].branch;
    result.col(index) *= parameters.sigma2 * branch.variance;
    if (index > 0)
      result.col(index) += branch.decay * result.col(plan.parent_of(index));
  }
  return result;
}

Weights weights_at(const Parameters& parameters, const GapTree& tree,
                   const Solution& solution, const Query& query) {
  const Matrix totals = tree.taxon_totals(solution);
  const Matrix spread = spread_to_steps(tree.plan(), parameters, totals);
  const Stops stops(tree.plan(), query.nodes);
  Weights result{parameters.within2 * Eigen::Map<const Matrix>(
                                          solution.alpha.data(), tree.order(),
                                          tree.layout().values.cols()),
                 Matrix::Zero(tree.order(), query.size())};
  for (int index = 0; index < tree.plan().size(); ++index) {
    const int taxon = tree.taxon_at(index);
    const int target =
        query.layer == Layer::kMean ? kNone : stops.target[index];
    if (target != kNone) result.query.col(target) = spread.col(index);
    if (taxon == kNone) continue;
    if (target != kNone) {
      result.query.col(target) +=
          query.specific2(parameters) * totals.col(taxon);
    }
    const Range curves = tree.layout().curves[taxon];
    for (Index k = curves.first; k < curves.first + curves.size; ++k) {
      result.data.col(k) +=
          spread.col(index) + parameters.specific2 * totals.col(taxon);
    }
  }
  return result;
}

}  // namespace

// M and the weights are differenced apart: M is ill conditioned, and a
// difference of their products would be lost in its rounding.
bool GapTree::extrapolate(const Parameters& parameters, const Query& query,
                          const Solution& solution, Solution& moved,
                          Matrix& means) const {
  const Parameters& centre = this->parameters();
  const Weights before = weights_at(centre, *this, solution, query);
  const Weights after = weights_at(parameters, *this, solution, query);
  const Matrix& vectors = spectrum_.vectors;
  const Axis& measured = sample().axis;
  const auto kernel_change = [&](const Axis& axis) {
    return times(
        Matrix(structure().kernel->between(axis, measured, parameters.lambda) -
               kernel_between(axis, measured)),
        vectors);
  };
  Matrix change = scaled_rows(spectrum_.values, before.data - after.data);
  accumulate(1, features_at(query.axis),
             scaled_rows(features_, after.query - before.query), means);
  if (parameters.lambda != centre.lambda) {
    accumulate(-1, times(vectors.transpose(), kernel_change(measured)),
               after.data, change);
    accumulate(1, kernel_change(query.axis), after.query, means);
  }
  solve(Eigen::Map<Matrix>(change.data(), change.size(), 1) +
            (centre.noise2 - parameters.noise2) * solution.alpha,
        moved);
  moved.beta += solution.beta;
  for (int index = 0; index < plan().size(); ++index) {
    moved.z[index] += solution.z[index];
    moved.share[index] += solution.share[index];
  }
  return true;
}

}  // namespace evocurve
