// The score of the block route. One pass away from the root gives the
// derivative with respect to every step's decay and v, and each leaf's R and F.
#include "engine/block_route.h"

#include <limits>

#include "engine/tree_pass.h"

namespace evocurve {
namespace {

class Gradient {
 public:
  Gradient(const BlockTree& tree, const Sample& sample,
           const Parameters& parameters, const Solution& solution)
      : tree_(tree),
        sample_(sample),
        parameters_(parameters),
        solution_(solution),
        steps_(tree.plan().size()),
        moved_(Matrix::Zero(sample.size(), kCoordinates)) {}

  void add_branch(int index, const Doubt& above, const Sway& sway) {
    const Matrix& share = solution_.share[index];
    const auto state = tree_.state_block(index);
    steps_[index].gained = (share.squaredNorm() - state.trace() +
                            tree_.decay(index) * inner(sway.state, state) +
                            sway.mean.squaredNorm()) /
                           2;
    if (index == 0) return;
    steps_[index].decay = inner(share, parent_mean(index)) -
                          sway.state.trace() - inner(sway.mean, above.leak);
  }

  void add_leaf(int index, const Doubt& above) {
    const int taxon = tree_.plan().steps()[index].row;
    const Group& group = sample_.groups[taxon];
    const auto alpha = solution_.alpha.middleRows(group.first, group.size());
    const Sway sway = tree_.sway_of(index, above);
    Matrix by_own = tree_.leaf_precision(taxon, sway);  // -2 d loglik / dR
    accumulate(-1, alpha, alpha.transpose(), by_own, Fill::kLower);
    mirror(by_own);
    Matrix by_loading = -sway.state.transpose();  // of decay * F'
    accumulate(1, parent_mean(index), alpha.transpose(), by_loading);
    accumulate(-1, above.leak, sway.mean.transpose(), by_loading);

    const Matrix features = columns_of(tree_.table().value, group.position);
    const Matrix slope = columns_of(tree_.table().slope, group.position);
    Covariance kernel = tree_.kernel_of(group);
    const double smooth = -inner(by_own, kernel.value) / 2;
    Adjoint& step = steps_[index] = {inner(features, by_loading), smooth, 0};
    total_[kSpecific2] += smooth;
    total_[kNoise2] -= by_own.trace() / 2;
    total_[kLogLambda] += tree_.decay(index) * inner(slope, by_loading);
    double inherited = tree_.gained(index);
    if (!tree_.exact()) {
      const Matrix pulled = times(features, by_own);
      step.prior = smooth + inner(pulled, features) / 2;
      step.gained -= step.prior;
      total_[kLogLambda] += tree_.inherited(index) * inner(pulled, slope);
      inherited = tree_.prior(index);
    }
    total_[kLogLambda] -= inherited * inner(by_own, kernel.slope) / 2;
    add_own_terms(group, by_own, kernel);
  }

  void complete(Order order, Score& score) {
    const TreePlan& plan = tree_.plan();
    for (int index = plan.size() - 1; index >= 0; --index) {
      Adjoint& step = steps_[index];
      const Transition& branch = plan.steps()[index].branch;
      step.gained += step.prior;
      if (index > 0) {
        const int above = plan.parent_of(index);
        step.decay += 2 * branch.decay * tree_.prior(above) * step.prior;
        steps_[above].prior += branch.decay * branch.decay * step.prior;
      }
      total_[kSigma2] += step.gained * branch.variance;
      total_[kLogMu] +=
          along(index, {branch.decay_slope, branch.variance_slope});
    }
    score.gradient.resize(kCoordinates +
                          (order == Order::kBranches ? plan.nodes() : 0));
    score.gradient.head(kCoordinates) = total_;
    for (int node = 0; kCoordinates + node < score.gradient.size(); ++node) {
      const int index = plan.step_of(node);
      score.gradient[kCoordinates + node] = along(index, plan.rates(index));
    }
    add_heritable_moves();
    score.information =
        times(moved_.transpose(), tree_.solve(moved_).alpha, 0.5);
    mirror(score.information);
  }

 private:
  // Derivatives of the log-likelihood.
  struct Adjoint {
    double decay = 0;
    double gained = 0;
    double prior = 0;
  };

  const Matrix& parent_mean(int index) const {
    return solution_.z[tree_.plan().parent_of(index)];
  }

  double along(int index, const Rates& rates) const {
    return steps_[index].decay * rates.decay +
           steps_[index].gained * parameters_.sigma2 * rates.variance;
  }

  // The terms of s, the individuals and the noise. Overwrites `kernel`.
  void add_own_terms(const Group& group, const Matrix& by_own,
                     Covariance& kernel) {
    const auto alpha = solution_.alpha.middleRows(group.first, group.size());
    auto moved = moved_.middleRows(group.first, group.size());
    moved.col(kNoise2) = alpha;
    moved.col(kSpecific2) = times(kernel.value, alpha);
    group.weigh(parameters_.specific2, parameters_.within2, kernel.slope);
    total_[kLogLambda] -= inner(by_own, kernel.slope) / 2;
    moved.col(kLogLambda) = times(kernel.slope, alpha);
    if (group.individual.front() == kNone) return;
    group.weigh(0, 1, kernel.value);
    total_[kWithin2] -= inner(by_own, kernel.value) / 2;
    moved.col(kWithin2) = times(kernel.value, alpha);
  }

  // The information leaves out what the features miss.
  void add_heritable_moves() {
    const Index order = tree_.features().size();
    Matrix loads(2 * order, sample_.taxa());  // F' alpha above dF' alpha
    const auto both = [&](const Group& group) {
      Matrix result(2 * order, group.size());
      result << columns_of(tree_.table().value, group.position),
          columns_of(tree_.table().slope, group.position);
      return result;
    };
    for (int taxon = 0; taxon < sample_.taxa(); ++taxon) {
      const Group& group = sample_.groups[taxon];
      loads.col(taxon) = times(
          both(group), solution_.alpha.middleRows(group.first, group.size()));
    }
    const Covariance spread = spread_over_tree(loads);
    Matrix weights = Matrix::Zero(2 * order, kCoordinates);
    for (int taxon = 0; taxon < sample_.taxa(); ++taxon) {
      const Group& group = sample_.groups[taxon];
      const auto k = spread.value.col(taxon);
      weights.col(kSigma2).head(order) = k.head(order);
      weights.col(kLogMu).head(order) =
          parameters_.sigma2 * spread.slope.col(taxon).head(order);
      weights.col(kLogLambda) << parameters_.sigma2 * k.tail(order),
          parameters_.sigma2 * k.head(order);
      accumulate(1, both(group).transpose(), weights,
                 moved_.middleRows(group.first, group.size()));
    }
  }

  // loads * K and loads * dK.
  Covariance spread_over_tree(const Matrix& loads) const {
    const Panels columns(loads.transpose());
    Panels value(columns.rows(), columns.columns());
    Panels slope(columns.rows(), columns.columns());
    TreePass pass(tree_.plan());
    for (int panel = 0; panel < columns.count(); ++panel) {
      pass.apply(columns.panel(panel), value.panel(panel), slope.panel(panel));
    }
    return {value.matrix().transpose(), slope.matrix().transpose()};
  }

  const BlockTree& tree_;
  const Sample& sample_;
  const Parameters& parameters_;
  const Solution& solution_;
  std::vector<Adjoint> steps_;
  Vector total_ = Vector::Zero(kCoordinates);
  Matrix moved_;  // dV alpha, a column for each coordinate
};

}  // namespace

Score BlockRoute::score(const Parameters& parameters, Criterion criterion,
                        Order order) {
  if (!tree_.factor(parameters))
    return {-std::numeric_limits<double>::infinity()};
  const bool restricted = criterion == Criterion::kReml;
  const Solution solution = tree_.solve(sample().residual);
  Score score{sample().constant(criterion) -
              (tree_.log_det() + solution.quadratic) / 2};
  if (restricted) score.loglik -= tree_.design_factor().log_det() / 2;
  if (order == Order::kValue) return score;
  Gradient gradient(tree_, sample(), parameters, solution);
  tree_.descend(tree_.informing(), restricted,
                [&](int index, const Doubt& above, const Sway& sway,
                    const Doubt& /*own*/) {
                  if (tree_.plan().steps()[index].row == kNone) {
                    gradient.add_branch(index, above, sway);
                  } else {
                    gradient.add_leaf(index, above);
                  }
                });
  gradient.complete(order, score);
  return score;
}

}  // namespace evocurve
